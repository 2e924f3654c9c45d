// Connects the page: the address leads to loading, and the state to drawing.

import { ask, byId } from "./dom.js";
import { load } from "./loading.js";
import { clearFilters, fillFilters } from "./panel.js";
import { moved, placeOf } from "./place.js";
import { chooseReader, session, takeTokenFromAddress } from "./session.js";
import { arrive, forgetReader, go, onChange, onMove, rememberScroll, state } from "./state.js";
import { draw } from "./views.js";

function followAddress() {
  if (takeTokenFromAddress()) startAfresh();
  arrive();
}

function startAfresh() {
  forgetReader();
  for (const id of ["query", "draft-text", "new-interest"]) byId(id).value = "";
  byId("import-report").replaceChildren();
}

function fillForms({ query, text, ...place }) {
  if (query) byId("query").value = query;
  if (text) byId("draft-text").value = text;
  fillFilters(place);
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
byId("retry").addEventListener("click", () => load());
byId("unfilter").addEventListener("click", () => {
  byId("heading").focus();
  clearFilters();
});
for (const button of document.querySelectorAll("[data-step]")) {
  button.addEventListener("click", () => turnPage(Number(button.dataset.step)));
}

const wide = matchMedia("(min-width: 56rem)");
const foldToFit = () => document.querySelectorAll("aside > details").forEach((fold) => (fold.open = wide.matches));
wide.addEventListener("change", foldToFit);
foldToFit();

history.scrollRestoration = "manual"; // the list comes later than the browser would restore it
addEventListener("scrollend", rememberScroll);
addEventListener("popstate", followAddress);
onChange(draw);
onMove((scroll) => {
  fillForms(state.place);
  load(scroll);
});
followAddress();
