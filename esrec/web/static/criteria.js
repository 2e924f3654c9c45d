// The criteria in a reader's words, and the bars that show them.

import { element } from "./dom.js";

const STANDARD = {
  similarity: { label: "Relevance", hint: "How closely the words and their meaning match" },
  authority: { label: "Authority", hint: "Citations, who they come from, and the venue" },
  popularity: { label: "Popularity", hint: "Downloads and readers" },
  recentness: { label: "Recency", reversed: "Age", hint: "Left for older work, right for newer" },
  interest: { label: "Your interests", hint: "Close to your library, by topic and author" },
  coread: { label: "Read together", hint: "Held by readers with similar libraries" },
  links: { label: "Citation links", hint: "Cites, or is cited by, what you like" },
  cocited: { label: "Cited together", hint: "Cited along with what you like, or by close matches" },
  shared_references: { label: "Shared references", hint: "Cites the same work as what you like" },
};

export const SOURCES = {
  request: "Adjusted by you, for this address.",
  stated: "The weights that you made your default.",
  learned: "Learned from what you save and rate.",
  tuned: "Fitted to this catalogue's readers. They adapt as you save and rate.",
  settings: "This catalogue's defaults. They adapt as you save and rate.",
  default: "The defaults. They adapt as you save and rate.",
};

export const inWords = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const percent = (share) => `${Math.round(share * 100)}%`.replace("-", "−");
export const hintOf = (name) => STANDARD[name]?.hint;
export const colourOf = (name) => `var(--${Object.hasOwn(STANDARD, name) ? name : "other"})`;

export function labelOf(name, weight = 0) {
  const { label = inWords(name), reversed = `Low ${label.toLowerCase()}` } = STANDARD[name] ?? {};
  return weight < 0 ? reversed : label;
}

/** `share` is from 0 to 1, and `figure` is what stands beside it. An `estimated` bar is hatched. */
export function bar(name, weight, share, figure, estimated = false) {
  return element(
    "li",
    { class: estimated ? "bar estimated" : "bar", vars: { colour: colourOf(name), share } },
    element("span", {}, labelOf(name, weight)),
    element("span", { class: "track" }, element("span", { class: "unseen" }, estimated ? "estimated" : percent(share))),
    element("span", { class: "figure" }, figure),
  );
}
