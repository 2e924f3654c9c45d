// Connects the page: the address leads to loading, and the state to drawing.

import { api } from "./api.js";
import { ask, byId } from "./dom.js";
import { clearFilters, fillFilters } from "./filters.js";
import { load, loadAfresh } from "./loading.js";
import { moved, placeOf } from "./place.js";
import { chooseReader, onNews, session, takeTokenFromAddress } from "./session.js";
import { arrive, forgetReader, go, onChange, onMove, rememberScroll, state, update } from "./state.js";
import { draw } from "./views.js";

const TEXT_FIELDS = { query: "query", text: "draft-text", find: "library-query" };
let filled = {};

function followAddress() {
  if (takeTokenFromAddress()) startAfresh();
  arrive();
}

function startAfresh() {
  forgetReader();
  for (const id of [...Object.values(TEXT_FIELDS), "new-interest"]) byId(id).value = "";
  filled = {};
}

/** A field changes only when the address has another text for it, so that what the reader is typing stays. */
function fillForms(place) {
  for (const [key, id] of Object.entries(TEXT_FIELDS)) {
    const isItsView = place[key] || (key === "find" && place.view === "library");
    if (isItsView && place[key] !== (filled[key] ?? "")) filled[key] = byId(id).value = place[key];
  }
  fillFilters(place);
}

/** Follows what the reader has changed in another tab. A list on show keeps its order if it can. */
async function followNews({ article, feedback, isWhole, isErased }) {
  if (isErased) state.importReport = null;
  if (isWhole || isErased || state.place.view === "library") {
    loadAfresh();
    return;
  }
  if (article) state.feedback.set(article, feedback);
  update({ profile: await api.profile().catch(() => state.profile) });
}

function turnPage(step) {
  const page = Math.min(Math.max(state.place.page + step, 1), state.shown?.lastPage ?? 1);
  byId("heading").focus({ preventScroll: true });
  go({ ...state.place, page }, { sameList: true });
}

function onSubmit(id, view) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    go(moved(state.place, view()));
  });
}

onSubmit("search", () => ({ view: "search", query: byId("query").value.trim() }));
onSubmit("draft", () => ({ view: "draft", text: byId("draft-text").value.trim() }));
onSubmit("shelf", () => ({ view: "library", project: byId("project").value, find: byId("library-query").value.trim() }));
byId("project").addEventListener("change", () => byId("shelf").requestSubmit());
byId("tips").addEventListener("click", () => ask(byId("tips-dialog")));
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (byId("main").contains(link)) byId("heading").focus({ preventScroll: true });
  go(placeOf(link.hash));
});
byId("reader").addEventListener("click", async () => {
  byId("new-reader").value = session.reader;
  if (!(await ask(byId("reader-dialog")))) return;
  chooseReader(byId("new-reader").value.trim());
  startAfresh();
  go(placeOf(""));
});
byId("skip").addEventListener("click", () => byId("heading").focus());
byId("retry").addEventListener("click", () => {
  byId("heading").focus();
  load();
});
byId("unfilter").addEventListener("click", () => {
  byId("heading").focus();
  clearFilters();
});
for (const button of document.querySelectorAll("[data-step]")) {
  button.addEventListener("click", () => turnPage(Number(button.dataset.step)));
}

const wide = matchMedia("(min-width: 56rem)");
function foldToFit() {
  for (const fold of document.querySelectorAll("aside > details")) {
    fold.name = wide.matches ? "" : "aside"; // on a phone, one is open at a time
    fold.open = wide.matches;
  }
}
wide.addEventListener("change", foldToFit);
foldToFit();

history.scrollRestoration = "manual"; // the list comes later than the browser would restore it
addEventListener("scrollend", rememberScroll);
addEventListener("popstate", followAddress);
onChange(draw);
onNews(followNews);
onMove((scroll) => {
  fillForms(state.place);
  load(scroll);
});
followAddress();
