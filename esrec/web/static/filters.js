// The filters, with the number of a search's matches that each would leave. What they are set to is part of the place.

import { inWords } from "./criteria.js";
import { byId, element, redraw } from "./dom.js";
import { grouped } from "./messages.js";
import { isFiltered, unfiltered } from "./place.js";
import { change, state } from "./state.js";

const FIELDS = ["year_from", "year_to", "venue"];
const SHOWN_VALUES = 4;
const SPANS = [2, 5, 10]; // of the latest years
const form = byId("filters");

let builtFor;
let filledFrom = {};

export const clearFilters = () => change(unfiltered(state.place));

export function drawFilters({ catalog, place, shown }) {
  if (builtFor !== catalog) build(catalog);
  byId("clear-filters").hidden = byId("filtered-sign").hidden = !isFiltered(place);
  if (state.loading && place.view === "search") return; // the counts stay until the next ones come
  const { year = {}, venue = {}, type = {} } = (place.view === "search" && shown?.result?.facets) || {};
  byId("any-venue").hidden = Object.keys(venue).length > 0 || !catalog.venues.length;
  redraw(byId("facets"), latestYears(year, catalog), facet("venue", venue), facet("type", type));
}

/** A field whose filter has not changed is left alone while it has the focus: the reader may be typing in it. */
export function fillFilters(place) {
  const isListed = [...form.venue.options].some((option) => option.value === place.venue);
  if (!isListed) form.venue.append(new Option(place.venue, place.venue));
  for (const key of FIELDS) {
    const isBeingEdited = form[key] === document.activeElement && place[key] === filledFrom[key];
    if (!isBeingEdited) form[key].value = place[key];
  }
  filledFrom = place;
}

export function filtersInWords({ year_from, year_to, venue, type }) {
  const years = year_from && year_to ? `${year_from} to ${year_to}` : year_from ? `from ${year_from}` : year_to && `until ${year_to}`;
  return `Only ${[years, venue && `in ${venue}`, type && `of the type ${type}`].filter(Boolean).join(", ")}.`;
}

function build(catalog) {
  builtFor = catalog;
  [form.year_from.placeholder = "", form.year_to.placeholder = ""] = catalog.years;
  form.venue.length = 1;
  form.venue.append(...catalog.venues.toSorted().map((venue) => new Option(venue, venue)));
  fillFilters(state.place);
}

function latestYears(counts, catalog) {
  const since = (first) => Object.entries(counts).reduce((sum, [year, count]) => sum + (year >= first ? count : 0), 0);
  const firsts = SPANS.map((span) => catalog.years[1] - span + 1).filter(since);
  const choices = firsts.map((first) => choice("year_from", String(first), `Since ${first}`, since(first)));
  return choices.length > 0 && element("div", { class: "facet", role: "group", "aria-label": "Latest years" }, ...choices);
}

function facet(key, counts) {
  const commonest = Object.entries(counts).toSorted(([, one], [, other]) => other - one);
  const choices = commonest.map(([value, count]) => choice(key, value, key === "type" ? inWords(value) : value, count));
  const rest = choices.slice(SHOWN_VALUES);
  const fold = rest.length > 0 && element("details", { class: "more" }, element("summary", {}, `${rest.length} more`), ...rest);
  const heading = element("h3", {}, inWords(key));
  return choices.length > 0 && element("div", { class: "facet" }, heading, ...choices.slice(0, SHOWN_VALUES), fold);
}

function choice(key, value, label, count) {
  const isChosen = state.place[key] === value;
  const on = { click: () => change({ [key]: isChosen ? "" : value }) };
  const attributes = { type: "button", title: label, "aria-pressed": String(isChosen), "data-control": `${key} ${value}`, on };
  return element("button", attributes, element("span", { dir: "auto" }, label), element("span", { class: "figure" }, grouped(count)));
}

form.addEventListener("change", () => form.reportValidity() && change(Object.fromEntries(new FormData(form))));
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear-filters").addEventListener("click", () => {
  form.year_from.focus();
  clearFilters();
});
