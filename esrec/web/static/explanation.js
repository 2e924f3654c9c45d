// Why a hit ranks where it does.

import { bar, inWords, labelOf, percent } from "./criteria.js";
import { element } from "./dom.js";

const weighted = (hit) => Object.entries(hit.criteria).filter(([, score]) => score.weight);
const hasContentOrder = (hit) => "similarity" in hit.criteria; // a new reader's list has none

/** A full bar is the best of the candidates on that criterion, and an empty one the worst. */
export function standings(hit) {
  const bars = weighted(hit).map(([name, { weight, regret, indicators }]) => {
    const unknown = Object.values(indicators).every((value) => value === null);
    return bar(name, weight, 1 - regret / Math.abs(weight), unknown);
  });
  return element("ul", { class: "bars", "aria-label": "Standing among the candidates" }, ...bars);
}

export function movement(hit) {
  if (!hasContentOrder(hit)) return null;
  const moved = hit.content_rank - hit.rank;
  const [direction, sign] = moved > 0 ? ["up", "▲"] : moved < 0 ? ["down", "▼"] : ["same", "="];
  const words = moved ? `${inWords(direction)} ${Math.abs(moved)} from content order` : "Same as in content order";
  return element(
    "span",
    { class: `moved ${direction}`, title: words },
    element("span", { "aria-hidden": "true" }, `${sign} ${Math.abs(moved) || ""}`),
    element("span", { class: "unseen" }, words),
  );
}

export function evidence(hit) {
  const rows = weighted(hit).flatMap(([name, { weight, indicators }]) => [
    element("dt", {}, `${labelOf(name, weight)}, ${percent(Math.abs(weight))} of the ranking`),
    element("dd", {}, Object.entries(indicators).map(indicatorInWords).join(" · ")),
  ]);
  const byContent = [element("dt", {}, "By content alone"), element("dd", {}, `Number ${hit.content_rank}`)];
  return element("dl", { class: "evidence" }, ...rows, ...(hasContentOrder(hit) ? byContent : []));
}

function indicatorInWords([name, value]) {
  const shown = typeof value === "number" ? value.toLocaleString("en", { maximumFractionDigits: 2 }) : value;
  return `${name === "pagerank" ? "PageRank" : inWords(name)} ${shown ?? "unknown"}`;
}
