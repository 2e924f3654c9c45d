// The presets and sliders. What they are set to is part of the place.

import { act } from "./actions.js";
import { SOURCES, colourOf, hintOf, inWords, labelOf, percent } from "./criteria.js";
import { byId, element } from "./dom.js";
import { addressOf, viewOf } from "./place.js";
import { change, state } from "./state.js";

const STEPS = 100;
const SHOWN_SLIDERS = 4;
const SETTLE_MS = 120; // so that a dragged slider asks once
const PRESET_LABELS = { content: "Content only" };
const sliders = new Map();

let builtFor, arrangedFor, settling;
let touch = null; // { input, before, isScrolling } while a finger is on a slider

export function drawWeights({ catalog, place, shown }) {
  if (builtFor !== catalog) build(catalog);
  for (const button of byId("presets").children) button.ariaPressed = button.value === place.weights;
  byId("weight-actions").hidden = !place.weights;
  byId("keep-weights").hidden = Boolean(state.failure);
  if (!shown?.result || shown.place !== place || settling || touch) return;
  const view = addressOf(viewOf(place));
  if (arrangedFor !== view) arrange(shown.result.weights); // once for a list, so that no slider moves away while in use
  arrangedFor = view;
  setSliders(shown.result, place);
}

function build(catalog) {
  [builtFor, arrangedFor] = [catalog, null];
  byId("presets").replaceChildren(...Object.keys(catalog.presets).map(presetButton));
  sliders.clear();
  for (const name of catalog.criteria) sliders.set(name, slider(name));
  arrange({});
}

/** Shows the criteria that weigh most in this list, and folds the rest away. */
function arrange(weights) {
  const importance = (name) => (name in weights ? Math.abs(weights[name]) : -1);
  const main = [...sliders.keys()].toSorted((one, other) => importance(other) - importance(one)).slice(0, SHOWN_SLIDERS);
  const rows = (isMain) => [...sliders].filter(([name]) => main.includes(name) === isMain).map(([, { row }]) => row);
  byId("sliders").replaceChildren(...rows(true));
  byId("more-sliders").replaceChildren(...rows(false));
  byId("more-criteria").hidden = sliders.size <= SHOWN_SLIDERS;
}

/**
 * Defaults stand as they were used, so that moving one slider changes nothing else. Stated weights stand as they were
 * stated. So do those of a new reader's list, which has no relevance to measure yet.
 */
function setSliders({ weights, wanted_weights, weights_source }, place) {
  const isStated = ["request", "stated"].includes(weights_source);
  const shares = isStated || !("similarity" in weights) ? wanted_weights : weights;
  const placed = place.weights.includes("=") && new URLSearchParams(place.weights.replaceAll(",", "&"));
  for (const [name, { input, output }] of sliders) {
    const position = placed ? Number(placed.get(name)) : (shares[name] ?? 0) * STEPS;
    input.min = name === "recentness" || position < 0 ? -STEPS : 0;
    input.value = position;
    paint(input);
    output.textContent = weights[name] ? percent((isStated ? shares : weights)[name]) : position ? "no data yet" : "off";
    input.ariaValueText = output.textContent;
  }
  byId("weights-source").textContent = SOURCES[weights_source];
}

function presetButton(name) {
  const choose = () => change({ weights: name === state.place.weights ? "" : name, v: "" });
  return element("button", { value: name, on: { click: choose } }, PRESET_LABELS[name] ?? inWords(name));
}

function slider(name) {
  const id = `weight-${name}`;
  const on = { input: slid, pointerdown: touched, pointercancel: scrolled, touchend: released, touchcancel: released };
  const input = element("input", { id, type: "range", max: STEPS, value: 0, "aria-description": hintOf(name), on });
  const output = element("span", { class: "figure" });
  const label = element("label", { for: id }, labelOf(name));
  const row = element("div", { class: "slider", title: hintOf(name), vars: { colour: colourOf(name) } }, label, output, input);
  paint(input);
  return { input, output, row };
}

function slid({ target }) {
  if (touch?.isScrolling) target.value = touch.before;
  paint(target);
  if (!touch) askSoon();
}

// A finger that lands on a slider may be there to scroll, which the browser says only once it has moved.
function touched({ target, pointerType }) {
  if (pointerType === "touch") touch = { input: target, before: target.value, isScrolling: false };
}

function scrolled(event) {
  if (!touch) return;
  touch.isScrolling = true;
  slid(event);
}

function released() {
  setTimeout(() => {
    if (touch && touch.input.value !== touch.before) askSoon();
    touch = null;
  }); // after any value that the browser sets as the finger lifts
}

function askSoon() {
  clearTimeout(settling);
  settling = setTimeout(() => {
    settling = null;
    const weighted = [...sliders].filter(([, { input }]) => Number(input.value));
    const weights = weighted.map(([name, { input }]) => `${name}=${input.value}`).join(",") || "content";
    const v = state.shown?.result?.v ?? state.catalog.v; // as tuned, or the order would change for another reason too
    change({ weights, v: v === state.catalog.v ? "" : String(v) });
  }, SETTLE_MS);
}

/** Fills the track from zero to the thumb. */
function paint(input) {
  const along = (value) => (value - input.min) / (input.max - input.min);
  input.style.setProperty("--from", along(Math.min(0, input.value)));
  input.style.setProperty("--to", along(Math.max(0, input.value)));
}

/** The button that was pressed goes away, so the focus needs a new home. */
function resetWeights() {
  byId("weights-heading").focus();
  change({ weights: "", v: "" });
}

byId("reset-weights").addEventListener("click", resetWeights);
byId("keep-weights").addEventListener("click", async () => {
  const { weights } = state.place;
  const kept = await act((api) => api.setProfile({ weights }), "These are now your default weights.");
  if (kept && state.place.weights === weights) resetWeights();
});
