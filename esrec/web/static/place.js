// Where the reader is. All of it is in the address, so that it survives Back and a reload, and can be shared.

const VIEWS = ["for-you", "new", "search", "related", "draft", "library"];
const DEFAULTS = { view: "for-you", page: 1 };
export const KEPT_VIEWS = ["search", "related", "draft"]; // their tabs lead back to where the reader was
const OF_THE_VIEW = ["view", "query", "like", "text", "as_typed", "project", "find"];
export const FILTERS = ["year_from", "year_to", "venue", "type"];
const OF_THE_RANKING = ["weights", "v", ...FILTERS];

export function placeOf(hash) {
  const given = new URLSearchParams(hash.slice(1));
  const place = Object.fromEntries([...OF_THE_VIEW, ...OF_THE_RANKING].map((key) => [key, given.get(key) ?? ""]));
  if (!VIEWS.includes(place.view)) place.view = DEFAULTS.view;
  return { ...place, page: Math.min(Math.max(parseInt(given.get("page")) || 1, 1), 1000) };
}

export function addressOf(place) {
  const isDefault = ([key, value]) => !value || value === DEFAULTS[key];
  return `#${new URLSearchParams(Object.entries(place).filter((entry) => !isDefault(entry)))}`;
}

/** Another view, with the same weights and filters. */
export function moved(place, view) {
  return { ...placeOf(""), ...Object.fromEntries(OF_THE_RANKING.map((key) => [key, place[key]])), ...view };
}

export const viewOf = (place) => Object.fromEntries(OF_THE_VIEW.map((key) => [key, place[key]]));
export const unfiltered = (place) => ({ ...place, ...Object.fromEntries(FILTERS.map((key) => [key, ""])) });
export const isFiltered = (place) => FILTERS.some((key) => place[key]);

export const byAuthor = (name) => `author:"${name.replaceAll(/["“”„]/g, "")}"`;
export const authorOf = ({ view, query }) => (view === "search" ? /^author:"([^"]+)"$/.exec(query)?.[1] : undefined);

/** The body of a request for its list, without the page. `statedV` goes with weights that someone has stated. */
export function requestOf({ view, query, like, text, as_typed, project, weights, v, year_from, year_to, venue, type }, statedV) {
  const asked = { new: { new: true }, search: { query, as_typed: Boolean(as_typed) }, related: { like: [like] }, draft: { text } }[view];
  const years = { year_from: Number(year_from) || null, year_to: Number(year_to) || null };
  const ranking = { weights: weights || null, v: v ? Number(v) : statedV };
  return { ...asked, ...years, ...ranking, library: project || null, venue: venue ? [venue] : [], type: type ? [type] : [] };
}
