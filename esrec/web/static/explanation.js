// Why a hit ranks where it does.

import { bar, inWords, labelOf, percent } from "./criteria.js";
import { element } from "./dom.js";

const weighted = (hit) => Object.entries(hit.criteria).filter(([, score]) => score.weight);
const hasContentOrder = (hit) => "similarity" in hit.criteria; // a new reader's list has none

const SHOWN_BARS = 4;
const compact = new Intl.NumberFormat("en", { notation: "compact" });
const amount = (count, noun) => count > 0 && `${compact.format(count)} ${noun}${count === 1 ? "" : "s"}`;

// A bar stands beside a plain fact. A share such as "Authority 0%" would read as a verdict on the article.
const FACTS = {
  authority: ({ citations }) => (citations === 0 ? "not cited yet" : amount(citations, "citation")),
  popularity: ({ downloads, views, readers }) => amount(downloads, "download") || amount(views, "view") || amount(readers, "reader"),
  recentness: ({ date }) => date?.slice(0, 4),
};

/** Draws a bar for each of the criteria that weigh most. */
export function standings(hit) {
  const heaviest = weighted(hit).toSorted(([, one], [, other]) => Math.abs(other.weight) - Math.abs(one.weight)).slice(0, SHOWN_BARS);
  const shown = weighted(hit).filter(([name]) => heaviest.some(([other]) => other === name));
  const bars = shown.map(([name, { weight, value, indicators }]) => {
    const unknown = Object.values(indicators).every((indicator) => indicator === null);
    return bar(name, weight, weight < 0 ? 1 - value : value, FACTS[name]?.(indicators), unknown);
  });
  return element("ul", { class: "bars", "aria-label": "How it scores" }, ...bars);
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
