// All that the page knows, and the only ways to change it. Whatever is shown is drawn from this.

import { addressOf, placeOf } from "./place.js";

const REMEMBERED_LISTS = 20;

const ofOneReader = () => ({
  catalog: null,
  profile: null,
  lists: new Map(), // by the id in a history entry, so that Back finds the same list
  views: {}, // the latest search and related articles, for their tabs
  feedback: new Map(), // given since the lists were fetched, by article
  erased: false,
});

export const state = {
  place: placeOf(location.hash),
  shown: null, // what the main column holds: { place, ... }
  failure: null,
  loading: false,
  pending: 0, // changes on their way to the server
  ...ofOneReader(),
};

const listeners = { move: [], change: [] };
export const onMove = (listener) => listeners.move.push(listener);
export const onChange = (listener) => listeners.change.push(listener);

export function update(changes = {}) {
  Object.assign(state, changes);
  listeners.change.forEach((listener) => listener());
}

export function forgetReader() {
  update({ ...ofOneReader(), shown: null, failure: null });
}

/** With `sameList`, only the page differs. With `replace`, Back skips where the reader was. */
export function go(place, { replace = false, sameList = false } = {}) {
  const list = sameList ? history.state?.list : null;
  rememberScroll();
  const isSame = addressOf(place) === addressOf(state.place);
  history[replace || isSame ? "replaceState" : "pushState"]({ list }, "", addressOf(place));
  arrive({ scroll: replace ? null : 0 });
}

/** Takes the place from the address. `scroll` is where to be once the list is there, if it matters. */
export function arrive({ scroll = history.state?.scroll ?? 0 } = {}) {
  if (!history.state?.list) history.replaceState({ list: Math.random().toString(36) }, "");
  state.place = placeOf(location.hash);
  listeners.move.forEach((listener) => listener(scroll));
}

export function rememberScroll() {
  if (history.state) history.replaceState({ ...history.state, scroll: scrollY }, "");
}

/** The list of this history entry, made if need be. */
export function currentList(make) {
  const { lists } = state;
  if (!lists.has(history.state.list)) lists.set(history.state.list, make());
  if (lists.size > REMEMBERED_LISTS) lists.delete(lists.keys().next().value);
  return lists.get(history.state.list);
}
