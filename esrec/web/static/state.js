// All that the page knows, and the only ways to change it. Whatever is shown is drawn from this.

import { KEPT_VIEWS, addressOf, placeOf } from "./place.js";

const REMEMBERED_LISTS = 20;

const ofTheirData = () => ({
  profile: null,
  lists: new Map(), // by the id in a history entry, so that Back finds the same list
  feedback: new Map(), // given since the lists were fetched, by article
  receipts: new Map(), // with which an undone save or rating comes back whole, by article and button
});

const ofOneReader = () => ({
  ...ofTheirData(),
  catalog: null,
  visits: {}, // the latest search, related articles and draft, which their tabs go back to: { place, list, scroll }
  importReport: null,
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

/** For when the reader's library has changed as a whole, so that nothing on show can be trusted. */
export function forgetTheirData() {
  Object.assign(state, ofTheirData());
}

/** With `sameList`, only the page differs. With `replace`, Back skips where the reader was. */
export function go(place, { replace = false, sameList = false } = {}) {
  const visit = state.visits[place.view];
  const isReturn = place.view !== state.place.view && visit && addressOf(visit.place) === addressOf(place);
  const list = isReturn ? visit.list : sameList ? history.state?.list : null;
  rememberScroll();
  const isSame = addressOf(place) === addressOf(state.place);
  history[replace || isSame ? "replaceState" : "pushState"]({ list }, "", addressOf(place));
  arrive({ scroll: isReturn ? visit.scroll : 0 });
}

/** Takes the place from the address. `scroll` is where to be once the list is there. */
export function arrive({ scroll = history.state?.scroll ?? 0 } = {}) {
  if (!history.state?.list) history.replaceState({ list: Math.random().toString(36) }, "");
  const place = (state.place = placeOf(location.hash));
  if (KEPT_VIEWS.includes(place.view)) state.visits[place.view] = { place, list: history.state.list, scroll };
  listeners.move.forEach((listener) => listener(scroll));
}

export function rememberScroll() {
  if (history.state) history.replaceState({ ...history.state, scroll: scrollY }, "");
  const visit = state.visits[state.place.view];
  if (visit?.place === state.place) visit.scroll = scrollY;
}

/** The list of this history entry, made if need be. */
export function currentList(make) {
  const { lists } = state;
  if (!lists.has(history.state.list)) lists.set(history.state.list, make());
  if (lists.size > REMEMBERED_LISTS) lists.delete(lists.keys().next().value);
  return lists.get(history.state.list);
}

/** Changes the ranking or the filters, which begins the list again from its top. */
export const change = (changes) => go({ ...state.place, ...changes, page: 1 }, { replace: true });
