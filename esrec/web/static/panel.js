// The presets, sliders and filters. It holds what the reader has chosen for this visit.

import { SOURCES, colourOf, hintOf, inWords, labelOf, percent } from "./criteria.js";
import { byId, element } from "./dom.js";

const STEPS = 100;
const PRESET_LABELS = { content: "Content only" };
const filters = byId("filters");
const sliders = new Map();

// A preset's name, the sliders' values, or null for the reader's own weights.
let chosen = null;
let onChange;

export function buildPanel(catalog, listener) {
  onChange = listener;
  byId("presets").replaceChildren(...Object.keys(catalog.presets).map(presetButton));
  byId("sliders").replaceChildren(...catalog.criteria.map(slider));
  [filters.year_from.placeholder = "", filters.year_to.placeholder = ""] = catalog.years;
  filters.venue.length = 1;
  filters.venue.append(...catalog.venues.toSorted().map((venue) => new Option(venue, venue)));
  filters.venue.disabled = !catalog.venues.length;
}

export function chooseWeights(weights) {
  chosen = weights;
  onChange();
}

export const chosenWeights = () => chosen;

export function chosenFilters() {
  const { year_from, year_to, venue } = Object.fromEntries(new FormData(filters));
  return { year_from: Number(year_from) || null, year_to: Number(year_to) || null, venue: venue ? [venue] : [] };
}

export const isFiltered = () => [...new FormData(filters).values()].some(Boolean);

/** Shows the weights as the server used them. Sliders that the reader has placed stay where they are. */
export function showWeights({ weights, weights_source }) {
  const placedByReader = chosen !== null && typeof chosen === "object";
  for (const [name, { input, output }] of sliders) {
    const weight = weights[name] ?? 0;
    if (!placedByReader) {
      input.min = name === "recentness" || weight < 0 ? -STEPS : 0;
      input.value = weight * STEPS;
      paint(input);
    }
    output.textContent = name in weights ? percent(weight) : Number(input.value) ? "no data" : "not used";
    input.ariaValueText = output.textContent;
  }
  for (const button of byId("presets").children) button.ariaPressed = button.value === chosen;
  byId("weights-source").textContent = SOURCES[weights_source];
  byId("weight-actions").hidden = chosen === null;
  filters.querySelector("[type=reset]").hidden = !isFiltered();
}

function presetButton(name) {
  const label = PRESET_LABELS[name] ?? inWords(name);
  return element("button", { value: name, on: { click: () => chooseWeights(name === chosen ? null : name) } }, label);
}

function slider(name) {
  const id = `weight-${name}`;
  const input = element("input", { id, type: "range", max: STEPS, value: 0, on: { input: moved } });
  const output = element("span", { class: "figure" });
  sliders.set(name, { input, output });
  return element(
    "div",
    { class: "slider", vars: { colour: colourOf(name) } },
    element("label", { for: id }, labelOf(name)),
    output,
    input,
    element("small", {}, hintOf(name)),
  );
}

function moved({ target }) {
  paint(target);
  const weights = Object.fromEntries([...sliders].map(([name, { input }]) => [name, Number(input.value)]));
  chooseWeights(Object.values(weights).some(Boolean) ? weights : { similarity: 1 });
}

/** Fills the track from zero to the thumb. */
function paint(input) {
  const place = (value) => (value - input.min) / (input.max - input.min);
  input.style.setProperty("--from", place(Math.min(0, input.value)));
  input.style.setProperty("--to", place(Math.max(0, input.value)));
}

filters.addEventListener("change", () => filters.reportValidity() && onChange());
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("reset", () => setTimeout(onChange)); // the fields are cleared after the event
byId("reset-weights").addEventListener("click", () => chooseWeights(null));
