// Draws the page from the state.

import { drawAccount } from "./account.js";
import { card } from "./card.js";
import { byId, element } from "./dom.js";
import { showCards, showHeading, showNotice, showPager } from "./list.js";
import { counted, inReadersWords } from "./messages.js";
import { drawPanel } from "./panel.js";
import { addressOf, isFiltered, moved, viewOf } from "./place.js";
import { session } from "./session.js";
import { state } from "./state.js";

export function draw() {
  const { place, shown, failure, catalog } = state;
  const isSignedIn = Boolean(catalog) && failure?.status !== 401;
  const isCurrent = shown && addressOf(viewOf(shown.place)) === addressOf(viewOf(place));
  drawMasthead(isSignedIn);
  byId("panel").hidden = !isSignedIn || place.view === "library";
  byId("account").hidden = !isCurrent || place.view !== "library";
  byId("draft").hidden = !isSignedIn || place.view !== "draft";
  byId("main").ariaBusy = state.loading;
  byId("pending").hidden = !state.pending;
  drawFilterSign(place, isSignedIn);
  drawSpelling((isCurrent && shown.result) || {});
  if (isSignedIn) drawPanel(state);

  if (failure && !state.loading) drawFailure(failure);
  else if (!isCurrent) drawEmpty("Loading…");
  else if (shown.library) drawLibrary(shown);
  else if (shown.result) drawRanked(shown);
  else drawEmpty("Papers for your draft", "Paste an abstract to find related work, and what that work cites.");
}

function drawMasthead(isSignedIn) {
  const { place, views, profile } = state;
  for (const tab of byId("tabs").children) {
    const { view } = tab.dataset;
    tab.hidden = ["search", "related"].includes(view) && !views[view];
    tab.ariaCurrent = view === place.view ? "page" : null;
    tab.href = addressOf(moved(place, views[view] ?? { view }));
  }
  byId("library-size").textContent = profile?.articles || "";
  byId("reader-name").textContent = session.tokenReader ?? session.reader;
  Object.assign(byId("reader"), { hidden: !isSignedIn, disabled: Boolean(session.tokenReader) });
}

function drawFilterSign({ view, year_from, year_to, venue }, isSignedIn) {
  const years = year_from && year_to ? `${year_from} to ${year_to}` : year_from ? `from ${year_from}` : `until ${year_to}`;
  byId("filtered").hidden = !isSignedIn || view === "library" || !isFiltered(state.place);
  byId("filtered-by").textContent = `Only ${[(year_from || year_to) && years, venue].filter(Boolean).join(", in ")}.`;
}

function drawSpelling({ suggestion, respelled }) {
  const link = element("a", { href: addressOf({ ...state.place, query: suggestion, page: 1 }) }, suggestion);
  const words = respelled ? ["Nothing matches as typed, so these are for ", link, "."] : ["Did you mean ", link, "?"];
  byId("spelling").replaceChildren(...(suggestion ? words : []));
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

function drawLibrary({ library, feed, lastPage }) {
  const { articles } = state.profile;
  showHeading("Your library", articles ? `${counted(articles, "article")} that shape your lists.` : "");
  drawAccount(state.profile, feed);
  showCards(library.entries.map(card));
  showPager(state.place.page, lastPage);
  if (!library.articles) showNotice("Nothing here yet", "Save, rate or dismiss articles, or import a bibliography.");
}

function drawRanked({ place, result, article, lastPage }) {
  const heading = {
    "for-you": "For you",
    new: "New for you",
    search: `Results for “${place.query}”`,
    related: `Related to “${article?.title ?? place.like}”`,
    draft: "Papers for your draft",
  }[place.view];
  if (!result.hits.length) {
    const wider = "Try a wider range of years, or all venues.";
    const unknownDoi = result.notes.find((note) => note.includes("has the DOI"));
    showHeading(heading);
    const advice = place.view === "new" ? "You have seen all that has arrived lately." : "Try a search with other words.";
    showNotice("No articles found", isFiltered(place) ? wider : (unknownDoi ?? advice));
    return;
  }
  const lead = `The closest ${counted(result.candidates, "article")}, ranked by what matters to you.`;
  const warning = result.partial ? " Part of the catalogue did not answer, so some may be missing." : "";
  const leads = { "for-you": basisInWords(result), new: `From the latest week of arrivals. ${basisInWords(result)}` };
  showHeading(heading, (leads[place.view] ?? lead) + warning);
  showCards(result.hits.map(card));
  showPager(state.place.page, lastPage);
}

/** The server writes of "the reader", and this is said to them. */
function basisInWords({ basis, notes }) {
  const { articles, stated_interests } = state.profile;
  const shown = notes.filter((note) => /^(The interest|The good matches|Nothing new)/.test(note));
  const known = [basis.includes("history") && `the ${counted(articles, "article")} in your library`];
  known.push(basis.includes("interests") && stated_interests.length && "your interests");
  const advice = articles ? "Nothing unread is like your library yet." : "Save or rate a few, and this list becomes your own.";
  const lead = known.some(Boolean) ? `Based on ${known.filter(Boolean).join(" and ")}.` : `The catalogue's leading articles. ${advice}`;
  return [lead, ...shown].join(" ");
}
