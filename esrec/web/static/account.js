// Beside the library: the reader's weights, interests, bibliography, feed and data.

import { act, fetchFor } from "./actions.js";
import { SOURCES, bar, percent } from "./criteria.js";
import { ask, byId, copy, download, element, redraw } from "./dom.js";
import { SUFFIXES } from "./exporting.js";
import { toast } from "./column.js";
import { loadAfresh } from "./loading.js";
import { counted, grouped, topicInWords } from "./messages.js";
import { placeOf } from "./place.js";
import { session } from "./session.js";
import { forgetReader, go, state } from "./state.js";


export function drawAccount(profile, feed) {
  const weights = Object.entries(ownWeights(profile)).filter(([, weight]) => weight);
  const learned = profile.topics.filter(({ stated, share }) => !stated && share);
  redraw(byId("own-weights"), ...weights.map(([name, weight]) => bar(name, weight, Math.abs(weight), percent(Math.abs(weight)))));
  byId("own-source").textContent = SOURCES[profile.weights_source];
  byId("forget-weights").hidden = profile.weights_source !== "stated";
  redraw(byId("stated"), ...profile.stated_interests.map(interest));
  redraw(byId("learned"), ...learned.map(topic));
  redraw(byId("import-report"), ...(state.importReport ? importFolds(state.importReport) : []));
  byId("feed").value = new URL(`.${feed.path}`, location.href).href;
}

/** Stated weights are shown as they were stated, as on the sliders, even where a list has no data for one. */
function ownWeights({ weights, weights_source, stated_weights }) {
  if (weights_source !== "stated") return weights;
  const total = Object.values(stated_weights).reduce((sum, weight) => sum + Math.abs(weight), 0);
  return Object.fromEntries(Object.entries(stated_weights).map(([name, weight]) => [name, weight / total]));
}

function interest(text) {
  return removable(text, "Remove", { remove_interests: [text] }, "Interest removed.");
}

function topic(learned) {
  return removable(topicInWords(learned), "Switch off", { mute_topics: [learned.number] }, "Topic switched off.");
}

function removable(text, verb, change, done) {
  const click = () => {
    byId("new-interest").focus();
    act((api) => api.setProfile(change), done);
  };
  const button = element("button", { type: "button", "aria-label": `${verb} ${text}`, value: JSON.stringify(change), on: { click } }, verb);
  return element("li", {}, element("span", { dir: "auto" }, text), button);
}

function importFolds({ unmatched, unindexed, problems, dropped }) {
  const fold = (count, label, items) => {
    const more = count > items.length && element("li", {}, `and ${grouped(count - items.length)} more`);
    const list = element("ul", {}, ...items.map((item) => element("li", { dir: "auto" }, item)), more);
    return count > 0 && element("details", {}, element("summary", {}, `${grouped(count)} ${label}`), list);
  };
  return [fold(unindexed, "not in the catalogue yet", unmatched), fold(dropped, "left out", problems)];
}

function noteImport(report) {
  state.importReport = report;
  return `Saved ${counted(report.added, "new article")}${report.repeated ? `; ${grouped(report.repeated)} were saved already` : ""}.`;
}

byId("forget-weights").addEventListener("click", () => {
  byId("new-interest").focus();
  act((api) => api.setProfile({ weights: {} }), "Weights reset.");
});
byId("interests").addEventListener("submit", async (event) => {
  event.preventDefault();
  const field = byId("new-interest");
  const text = field.value;
  const added = await act((api) => api.setProfile({ add_interests: [text] }), "Interest added.");
  if (added && field.value === text) field.value = "";
});
byId("import").addEventListener("change", async ({ target }) => {
  const [file] = target.files;
  if (file && (await act((api) => api.importLibrary(file), noteImport, () => ({ isWhole: true })))) loadAfresh();
  target.value = "";
});
for (const button of byId("export-library").children) {
  const save = async (api) => download(`library.${SUFFIXES[button.value]}`, await api.exportLibrary({ format: button.value, library: state.place.project }));
  button.addEventListener("click", () => fetchFor(save, "Downloaded."));
}
byId("copy-feed").addEventListener("click", async () => {
  byId("feed").select();
  toast((await copy(byId("feed").value)) ? "Copied." : "The address is selected: copy it from there.");
});
byId("export").addEventListener("click", () => {
  fetchFor(async (api) => download("esrec-profile.json", await api.exportProfile()), "Downloaded.");
});
byId("erase").addEventListener("click", async () => {
  if (!(await ask(byId("erase-dialog")))) return;
  const erase = async (api) => {
    await api.deleteProfile();
    forgetReader();
    state.erased = Boolean(session.tokenReader); // erasing has ended the token too
  };
  if (await act(erase, "Your data is erased.", () => ({ isErased: true }))) go(placeOf("#view=library"));
});
