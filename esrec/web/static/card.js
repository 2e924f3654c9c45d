// One article in a list. All that comes from the catalogue is text, and only web addresses become links.

import { canBeRestored, feedbackOn, isPressed, toggle } from "./actions.js";
import { element } from "./dom.js";
import { evidence, movement, standings } from "./explanation.js";
import { cite } from "./exporting.js";
import { grouped, topicInWords } from "./messages.js";
import { addressOf, byAuthor, moved, unfiltered } from "./place.js";
import { state } from "./state.js";
import { muteTopic, removeFromProject, saveToProject } from "./steering.js";

const SHOWN_AUTHORS = 4;
const BEFORE_A_MATCH = 60; // characters
const EXCERPT = 200;
const RATINGS = { 1: "Poor", 2: "Fair", 3: "Good" };
const NOTICES = {
  retracted: "Retracted",
  retraction: "Retraction notice",
  correction: "Correction notice",
  concern: "Expression of concern",
  "front matter": "Front matter",
  "peer review": "Peer review report",
  supplement: "Supplementary material",
};

/**
 * `entry` is a hit or an entry of the library, and `topics` are the reader's as they were when the list was made.
 * A card with the same `data-look` need not be drawn again.
 */
export function card(entry, topics = []) {
  const article = entry.article ?? entry.own_entry ?? { title: entry.id };
  const isHit = "rank" in entry;
  const feedback = feedbackOn(entry);
  const related = addressOf(moved(state.place, { view: "related", like: entry.id }));
  const { id, rank, q, s, highlights = {} } = entry;
  const look = JSON.stringify([id, rank, q, s, highlights, feedback, related, state.place.project, state.receipts.size]);
  const disliked = feedback.dismissed || feedback.rating === 1;
  const more = isHit ? "Abstract and ranking" : article.abstract && "Abstract";
  return element(
    "li",
    { class: `card${isHit ? " hit" : ""}${disliked ? " disliked" : ""}`, "data-id": id, "data-look": look },
    isHit && element("div", { class: "place" }, element("b", {}, rank), movement(entry)),
    description(article, entry),
    isHit && standings(entry),
    element("div", { class: "actions" }, ...verdicts(entry, feedback), entry.article && links(entry, related, topics)),
    more &&
      element(
        "details",
        {},
        element("summary", { "data-control": "more" }, more),
        article.abstract && element("p", { dir: "auto" }, ...marked(article.abstract, highlights.abstract)),
        isHit && evidence(entry),
      ),
  );
}

function description(article, { article: inCatalogue, reasons = [], highlights = {}, exact_match, title_language }) {
  const { title = "Untitled", abstract, authors = [], venue, year, citations, notice, versions = [], other_titles = [] } = article;
  const version = (id) => element("a", { href: searchFor(id) }, "Another version");
  const facts = [year, citations && `Cited ${grouped(citations)}`, ...versions.map(version), !inCatalogue && "Not in the catalogue"].filter(Boolean);
  const markedTitle = marked(title, highlights.title);
  return element(
    "div",
    { class: "description" },
    exact_match && element("p", { class: "exact" }, "Exact match"),
    notice && element("p", { class: "marked" }, NOTICES[notice] ?? notice),
    element("h2", { dir: "auto", lang: title_language }, ...(linkTo(article, "title", ...markedTitle) ?? markedTitle)),
    other_titles.length > 0 && element("p", { class: "translation", dir: "auto" }, other_titles[0]),
    element("p", { class: "byline", dir: "auto" }, ...byline(authors)),
    element("p", { class: "source" }, venue && element("i", {}, venue), ...facts.map((fact) => element("span", {}, fact))),
    highlights.abstract && element("p", { class: "excerpt", dir: "auto" }, ...excerpt(abstract, highlights.abstract)),
    reasons.length > 0 && element("ul", { class: "reasons" }, ...reasons.map((reason) => element("li", {}, reason))),
  );
}

const searchFor = (query) => addressOf(moved(unfiltered(state.place), { view: "search", query }));

function byline(authors) {
  const shown = authors.length > SHOWN_AUTHORS + 1 ? authors.slice(0, SHOWN_AUTHORS) : authors;
  const separator = shown.some((name) => name.includes(",")) ? "; " : ", ";
  const names = shown.flatMap((name) => [separator, element("a", { href: searchFor(byAuthor(name)) }, name)]).slice(1);
  return shown === authors ? names : [...names, ` and ${authors.length - SHOWN_AUTHORS} others`];
}

/** The server counts in characters, of which some are two of JavaScript's. */
function marked(text, spans = [], from = 0, to = Infinity) {
  const characters = Array.from(text);
  const part = (start, end) => characters.slice(start, end).join("");
  const within = spans.filter(([start, end]) => start >= from && end <= to);
  const parts = within.flatMap(([start, end], place) => [part(within[place - 1]?.[1] ?? from, start), element("mark", {}, part(start, end))]);
  return [...parts, part(within.at(-1)?.[1] ?? from, to)];
}

/** Shows the abstract from just before its first match. */
function excerpt(abstract, spans) {
  const characters = Array.from(abstract);
  const [[first]] = spans;
  const space = characters.indexOf(" ", first - BEFORE_A_MATCH);
  const from = first <= BEFORE_A_MATCH ? 0 : space >= 0 && space < first ? space + 1 : first;
  const lastSpace = characters.lastIndexOf(" ", from + EXCERPT);
  const to = from + EXCERPT < characters.length && lastSpace > first ? lastSpace : from + EXCERPT;
  return [from > 0 && "…", ...marked(abstract, spans, from, to), to < characters.length && "…"];
}

function linkTo({ doi, url = "" }, control, ...content) {
  const href = doi ? `https://doi.org/${encodeURIComponent(doi).replaceAll("%2F", "/")}` : url;
  if (!/^https?:\/\//i.test(href)) return null;
  return [element("a", { href, target: "_blank", rel: "noopener", "data-control": control }, ...content)];
}

function verdicts(entry, feedback) {
  const button = (text, event, title) => {
    const pressed = isPressed(feedback, event);
    const disabled = !entry.article && !pressed && !canBeRestored(entry, event); // the catalogue lacks it
    const attributes = { "aria-pressed": String(pressed), title, disabled, "data-control": `${event.action}${event.rating ?? ""}` };
    return element("button", { ...attributes, on: { click: () => toggle(entry, event) } }, text);
  };
  const ratings = Object.entries(RATINGS).map(([rating, word]) => button(word, { action: "rate", rating: Number(rating) }));
  return [
    button(feedback.saved ? "Saved" : "Save", { action: "save" }, "Keep it, and see more like it"),
    button(feedback.dismissed ? "Dismissed" : "Dismiss", { action: "dismiss" }, "See fewer like it"),
    element("span", { class: "rating", role: "group", "aria-label": "How well it suits you" }, element("span", {}, "For me"), ...ratings),
  ];
}

function links(entry, related, topics) {
  const button = (text, click, title) => element("button", { class: "quiet", title, "data-control": text, on: { click } }, text);
  const topic = topics.find(({ number, stated }) => number === entry.topic && !stated);
  const isInProject = state.place.view === "library" && state.place.project;
  return element(
    "span",
    { class: "links" },
    element("a", { href: related, "data-control": "related" }, "Related"),
    button("Cite", () => cite(entry)),
    isInProject ? button("Remove from project", () => removeFromProject(entry)) : button("Add to project", () => saveToProject(entry)),
    topic && button("Mute topic", () => muteTopic(topic), `Show no more on ${topicInWords(topic)}`),
    ...(linkTo(entry.article, "source", entry.article.doi ? "DOI" : "Source") ?? []),
  );
}
