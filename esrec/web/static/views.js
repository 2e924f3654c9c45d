// Draws the page from the state.

import { drawAccount } from "./account.js";
import { card } from "./card.js";
import { showCards, showHeading, showNotice, showPager } from "./column.js";
import { byId, element, redraw } from "./dom.js";
import { drawFilters, filtersInWords } from "./filters.js";
import { counted, grouped, inReadersWords } from "./messages.js";
import { addressOf, authorOf, isFiltered, moved, viewOf } from "./place.js";
import { session } from "./session.js";
import { state } from "./state.js";
import { drawFollow } from "./steering.js";
import { drawWeights } from "./weights.js";

export function draw() {
  const { place, shown, failure, catalog, profile } = state;
  const isSignedIn = Boolean(catalog) && failure?.status !== 401;
  const isLibrary = place.view === "library";
  const isCurrent = Boolean(shown && profile) && addressOf(viewOf(shown.place)) === addressOf(viewOf(place));
  drawMasthead(isSignedIn);
  byId("panel").hidden = !isSignedIn || isLibrary;
  byId("account").hidden = byId("shelf").hidden = !isSignedIn || !isLibrary;
  byId("draft").hidden = !isSignedIn || place.view !== "draft";
  byId("export-list").hidden = !(isCurrent && shown.result?.hits.length);
  byId("main").ariaBusy = state.loading;
  byId("pending").hidden = !state.pending;
  byId("filtered").hidden = !isSignedIn || isLibrary || !isFiltered(place);
  byId("filtered-by").textContent = filtersInWords(place);
  redraw(byId("remarks"), ...(isCurrent && shown.result ? remarksOn(shown) : []));
  drawFollow(state);
  if (isSignedIn) {
    drawWeights(state);
    drawFilters(state);
  }

  if (failure && !state.loading) drawFailure(failure);
  else if (!isCurrent) drawEmpty("Loading…");
  else if (shown.library) drawLibrary(shown);
  else if (shown.result) drawRanked(shown);
  else drawEmpty("Papers for your draft", "Paste an abstract to find related work, and what that work cites.");
}

function drawMasthead(isSignedIn) {
  const { place, visits, profile } = state;
  for (const tab of byId("tabs").children) {
    const { view } = tab.dataset;
    tab.hidden = ["search", "related"].includes(view) && !visits[view];
    tab.ariaCurrent = view === place.view ? "page" : null;
    tab.href = addressOf(visits[view]?.place ?? moved(place, { view }));
  }
  byId("library-size").textContent = profile?.articles ? grouped(profile.articles) : "";
  byId("reader-name").textContent = session.tokenReader ?? session.reader;
  Object.assign(byId("reader"), { hidden: !isSignedIn, disabled: Boolean(session.tokenReader) });
}

/** Says where the list is not quite what was asked for. */
function remarksOn({ place, result }) {
  const link = (text, changes) => element("a", { href: addressOf({ ...place, ...changes, page: 1 }) }, text);
  const asTyped = link("Search as typed", { as_typed: "1" });
  const suggested = link(result.suggestion, { query: result.suggestion, as_typed: "" });
  const { longest_text } = state.catalog;
  const remarks = [
    result.suggestion && (result.respelled ? ["These are the results for ", suggested, ". ", asTyped] : ["Did you mean ", suggested, "?"]),
    result.relaxed && ["Nothing has all that you asked for, so these are the closest. ", link("Search strictly", { as_typed: "1" })],
    result.malformed && ["The brackets and operators do not fit together, so they were read as words."],
    result.unknown_syntax && [`“${result.unknown_syntax}” was read as plain words. Tips has the syntax that works here.`],
    place.text.length > longest_text && [`Only the first ${grouped(longest_text)} characters of your draft were compared.`],
    result.partial && ["Part of the catalogue did not answer, so some articles may be missing."],
    ...result.unmatched_interests.map((interest) => [`Nothing unread matches your interest “${interest}”.`]),
  ];
  return remarks.filter(Boolean).map((parts) => element("p", { class: "remark" }, ...parts));
}

function drawEmpty(heading, summary) {
  showHeading(heading, summary);
  showCards([]);
  showPager(1, 1);
}

function drawFailure(failure) {
  const { heading, title, text, canRetry } = inReadersWords(failure);
  showHeading(heading);
  showNotice(state.erased ? "Your data is erased, and your session has ended" : title, text, canRetry);
}

function drawLibrary({ place, library, feed, projects, lastPage }) {
  const { articles } = state.profile;
  const whole = articles ? `${counted(articles, "article")} that shape your lists.` : "";
  const summary = place.find ? `${counted(library.articles, "article")} found.` : place.project ? `${counted(library.articles, "article")}.` : whole;
  showHeading(place.project ? `Project “${place.project}”` : "Your library", summary);
  drawAccount(state.profile, feed);
  drawProjects(projects, place);
  showCards(library.entries.map((entry) => card(entry)));
  showPager(state.place.page, lastPage);
  if (library.articles) return;
  if (place.find) showNotice("No articles found", "Try fewer words, or the beginnings of words.");
  else showNotice("Nothing here yet", "Save, rate or dismiss articles, or import a bibliography.");
}

function drawProjects(projects, place) {
  const options = Object.entries(projects).map(([name, size]) => element("option", { value: name }, `${name} (${grouped(size)})`));
  redraw(byId("project"), element("option", { value: "" }, "Whole library"), ...options);
  byId("project").value = place.project;
  byId("project").hidden = !options.length;
  byId("project-list").hidden = !place.project;
  byId("project-list").href = addressOf(moved(place, { project: place.project }));
}

function drawRanked({ place, result, article, list, lastPage }) {
  const heading = {
    "for-you": place.project ? `For your project “${place.project}”` : "For you",
    new: "New for you",
    search: authorOf(place) ? `Articles by ${authorOf(place)}` : `Results for “${place.query}”`,
    related: `Related to “${article?.title ?? place.like}”`,
    draft: "Papers for your draft",
  }[place.view];
  if (!result.hits.length) {
    showHeading(heading);
    showNotice("No articles found", adviceOn(place, result));
    return;
  }
  showHeading(heading, summaryOf(place, result));
  showCards(result.hits.map((hit) => card(hit, place.project ? [] : list.topics)));
  showPager(state.place.page, lastPage);
}

function adviceOn(place, { identifier }) {
  if (isFiltered(place)) return "Try a wider range of years, or all venues.";
  if (identifier) return `The catalogue has no article ${identifier}.`;
  return place.view === "new" ? "You have seen all that has arrived lately." : "Try a search with other words.";
}

function summaryOf({ view }, result) {
  const { total, candidates, good_matches } = result;
  if (view === "for-you") return basisOf(result);
  if (view === "new") {
    const good = good_matches ? `The good matches end after hit ${good_matches}.` : "None suits you well, so these are only the closest.";
    return `From the latest week of arrivals. ${basisOf(result)} ${good_matches !== null && good_matches < candidates ? good : ""}`.trim();
  }
  if (view !== "search") return `The closest ${counted(candidates, "article")}, ranked by what matters to you.`;
  return `${counted(total, "article")} found${total > candidates ? `. Here are the best ${grouped(candidates)}` : ""}, ranked by what matters to you.`;
}

function basisOf({ based_on }) {
  const { articles } = state.profile;
  const words = { history: `the ${counted(articles, "article")} in your library`, library: "this project", interests: "your interests" };
  const known = based_on.filter((part) => part in words).map((part) => words[part]);
  const advice = articles ? "Nothing unread is like your library yet." : "Save or rate a few, and this list becomes your own.";
  return known.length ? `Based on ${known.join(" and ")}.` : `The catalogue's leading articles. ${advice}`;
}
