// Beside the library: the reader's weights, interests, feed and data.

import { api } from "./api.js";
import { SOURCES, bar } from "./criteria.js";
import { ask, byId, element } from "./dom.js";

const SHOWN_TERMS = 5;

/** `act` runs a change, tells the reader how it went, and refreshes the page. */
export function connectAccount(act) {
  byId("forget-weights").addEventListener("click", () => act(api.setProfile({ weights: {} }), "Weights reset."));
  byId("export").addEventListener("click", () => act(api.exportProfile().then(download), "Downloaded."));
  byId("erase").addEventListener("click", async () => {
    if (await ask(byId("erase-dialog"))) act(api.deleteProfile(), "Your data is erased.");
  });
  byId("interests").addEventListener("submit", (event) => {
    event.preventDefault();
    const interests = byId("interest-lines").value.split("\n").filter(Boolean);
    act(api.setProfile({ interests }), "Interests saved.");
  });
}

export function showAccount(profile, feed) {
  const weights = Object.entries(profile.weights).filter(([, weight]) => weight);
  const terms = profile.terms.map((interest) => interest.slice(0, SHOWN_TERMS).join(", ")).join("; ");
  byId("own-weights").replaceChildren(...weights.map(([name, weight]) => bar(name, weight, Math.abs(weight))));
  byId("own-source").textContent = SOURCES[profile.weights_source];
  byId("forget-weights").hidden = profile.weights_source !== "stated";
  byId("interest-lines").value = profile.stated_interests.join("\n");
  byId("learned-terms").textContent = terms && `Words in use: ${terms}.`;
  byId("feed").href = `.${feed.path}`;
}

function download(data) {
  const href = URL.createObjectURL(new Blob([JSON.stringify(data, null, 2)], { type: "application/json" }));
  element("a", { href, download: "esrec-profile.json" }).click();
  URL.revokeObjectURL(href);
}
