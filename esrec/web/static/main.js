// Ties the page together. The view lives in the address's fragment, which browsers never send to a server.

import { connectAccount } from "./account.js";
import { api, chooseReader, session, takeTokenFromAddress } from "./api.js";
import { ask, byId } from "./dom.js";
import { clearList, showBusy, showHeading, showNotice, toast } from "./list.js";
import { buildPanel, chooseWeights, chosenWeights } from "./panel.js";
import { VIEWS } from "./views.js";

const THANKS = { save: "Saved to your library.", dismiss: "Dismissed. You will see fewer like it.", rate: "Rated." };

let place, catalog, profile;
let page = 1;
let kept = {}; // the list on show, so that saving a search result does not move it from under the pointer
let loading = false;
let outdated = false;

function navigate() {
  if (takeTokenFromAddress()) catalog = profile = null;
  place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!Object.hasOwn(VIEWS, place.view)) place.view = "for-you";
  for (const tab of byId("tabs").children) {
    const current = tab.dataset.view === place.view;
    tab.ariaCurrent = current ? "page" : null;
    if (current) Object.assign(tab, { hidden: false, href: location.hash || "#" });
  }
  if (place.query) byId("query").value = place.query;
  clearList();
  showHeading("Loading…");
  scrollTo(0, 0);
  showPage(1);
}

function showPage(number) {
  page = number;
  kept = {};
  refresh();
}

/** One request at a time, then another if anything changed meanwhile, so a dragged slider never builds a queue. */
async function refresh() {
  outdated = true;
  if (loading) return;
  loading = true;
  showBusy(true);
  while (outdated) {
    outdated = false;
    const asked = place;
    const show = await load().catch((error) => () => showFailure(error));
    if (asked === place) show();
  }
  loading = false;
  showBusy(false);
}

async function load() {
  if (!catalog) {
    catalog = await api.catalog();
    buildPanel(catalog, () => showPage(1));
    session.tokenReader = catalog.token_reader;
    showReader();
  }
  const onFeedback = (event) => act(api.record(event), THANKS[event.action]);
  profile ??= api.profile();
  const context = { page, kept, profile: await profile, onFeedback };
  const show = await VIEWS[place.view](place, context);
  return () => {
    byId("panel").hidden = place.view === "library";
    byId("account").hidden = place.view !== "library";
    byId("library-size").textContent = context.profile.articles || "";
    show();
  };
}

async function act(change, thanks) {
  try {
    await change;
  } catch (error) {
    toast(`That did not work. ${error.message}`);
    return;
  }
  toast(thanks);
  profile = null;
  refresh();
}

function showFailure({ status, message }) {
  profile = null;
  if (status === 401) {
    showHeading("Please sign in");
    byId("panel").hidden = byId("account").hidden = byId("reader").hidden = true;
    const title = session.token ? "Your session has ended" : "You are not signed in";
    showNotice(title, "Open this page from your library's site.");
  } else if (status >= 400 && status < 500) {
    showHeading("No list to show");
    showNotice("Something needs changing", message);
  } else {
    showHeading("No list to show");
    showNotice("The catalogue is not answering", message, true);
  }
}

function showReader() {
  byId("reader-name").textContent = session.tokenReader ?? session.reader;
  Object.assign(byId("reader"), { hidden: false, disabled: Boolean(session.tokenReader) });
}

function turnPage(step) {
  byId("heading").focus();
  showPage(page + step);
}

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const query = byId("query").value.trim();
  if (query) location.hash = new URLSearchParams({ view: "search", query });
});
byId("reader").addEventListener("click", async () => {
  byId("new-reader").value = session.reader;
  if (!(await ask(byId("reader-dialog")))) return;
  chooseReader(byId("new-reader").value.trim());
  showReader();
  profile = null;
  chooseWeights(null);
});
byId("keep-weights").addEventListener("click", () => {
  const stored = api.setProfile({ weights: chosenWeights() }).then(() => chooseWeights(null));
  act(stored, "These are now your default weights.");
});
byId("skip").addEventListener("click", () => byId("heading").focus());
byId("retry").addEventListener("click", refresh);
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
const wide = matchMedia("(min-width: 56rem)");
const foldToFit = () => document.querySelectorAll("aside > details").forEach((fold) => (fold.open = wide.matches));
wide.addEventListener("change", foldToFit);
foldToFit();
connectAccount(act);
addEventListener("hashchange", navigate);
navigate();
