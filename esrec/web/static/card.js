// One article in a list. All that comes from the catalogue is text, and only web addresses become links.

import { element } from "./dom.js";
import { evidence, movement, standings } from "./explanation.js";

const SHOWN_AUTHORS = 4;
const RATINGS = { 1: "poor", 2: "fair", 3: "good" };

/** `entry` is a hit or an entry of the library. `verdict` is what the reader last said of it. */
export function card(entry, verdict, onFeedback) {
  const article = entry.article ?? { title: entry.title || entry.id, venue: "Not in the catalogue" };
  const isHit = "rank" in entry;
  const disliked = verdict?.action === "dismiss" || verdict?.rating === 1;
  const more = isHit ? "Abstract and ranking" : article.abstract && "Abstract";
  return element(
    "li",
    { class: `card${isHit ? " hit" : ""}${disliked ? " disliked" : ""}`, "data-id": entry.id },
    isHit && element("div", { class: "place" }, element("b", {}, entry.rank), movement(entry)),
    description(article, entry.reasons),
    isHit && standings(entry),
    entry.article && actions(entry, verdict, onFeedback),
    more &&
      element(
        "details",
        {},
        element("summary", { "data-control": "more" }, more),
        article.abstract && element("p", {}, article.abstract),
        isHit && evidence(entry),
      ),
  );
}

function description(article, reasons = []) {
  const { title = "Untitled", authors = [], venue, year, citations } = article;
  const others = authors.length - SHOWN_AUTHORS;
  const byline = others > 1 ? `${authors.slice(0, SHOWN_AUTHORS).join(", ")} and ${others} others` : authors.join(", ");
  const facts = [year, citations && `Cited ${citations.toLocaleString("en")}`].filter(Boolean);
  return element(
    "div",
    { class: "description" },
    element("h2", { dir: "auto" }, linkTo(article, title, "title") ?? title),
    element("p", { dir: "auto" }, byline),
    element("p", { class: "source" }, venue && element("i", {}, venue), ...facts.map((f) => element("span", {}, f))),
    reasons.length > 0 && element("ul", { class: "reasons" }, ...reasons.map((reason) => element("li", {}, reason))),
  );
}

function linkTo({ doi, url = "" }, text, control) {
  const href = doi ? `https://doi.org/${encodeURIComponent(doi).replaceAll("%2F", "/")}` : url;
  if (!/^https?:\/\//i.test(href)) return null;
  return element("a", { href, target: "_blank", rel: "noopener", "data-control": control }, text);
}

function actions({ id, article }, verdict, onFeedback) {
  const button = (text, event, label) => {
    const said = { save: verdict?.saved, dismiss: verdict?.dismissed, rate: event.rating === verdict?.rating };
    const pressed = Boolean(said[event.action]);
    const control = `${event.action}${event.rating ?? ""}`;
    const attributes = { "aria-pressed": String(pressed), "aria-label": label, title: label, "data-control": control };
    return element("button", { ...attributes, on: { click: () => onFeedback({ article: id, ...event }) } }, text);
  };
  const ratings = Object.entries(RATINGS).map(([rating, word]) =>
    button(rating, { action: "rate", rating: Number(rating) }, `Rate ${rating}: ${word}`),
  );
  const related = `#${new URLSearchParams({ view: "related", like: id })}`;
  const caption = element("span", {}, "Rate");
  return element(
    "div",
    { class: "actions" },
    button(verdict?.saved ? "Saved" : "Save", { action: "save" }),
    button(verdict?.dismissed ? "Dismissed" : "Dismiss", { action: "dismiss" }),
    element("span", { class: "rating", role: "group", "aria-label": "Rating" }, caption, ...ratings),
    element(
      "span",
      { class: "links" },
      element("a", { href: related, "data-control": "related" }, "Related"),
      linkTo(article, article.doi ? "DOI" : "Source", "source"),
    ),
  );
}
