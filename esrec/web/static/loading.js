// Fetches what the current place needs. A newer place cancels an older one, so nothing waits behind a slow request.

import { changesSaved } from "./actions.js";
import { ApiError, api } from "./api.js";
import { LibraryList, RankedList } from "./lists.js";
import { requestOf } from "./place.js";
import { session, takeTokenFromOtherTabs } from "./session.js";
import { currentList, forgetTheirData, go, state, update } from "./state.js";

const MADE_OF_FEEDBACK = ["for-you", "new", "library"];

let underWay = new AbortController();

export async function load(scroll = null) {
  underWay.abort();
  const { signal } = (underWay = new AbortController());
  const { place } = state;
  update({ loading: true });
  try {
    const catalog = state.catalog ?? (await signIn(signal));
    if (signal.aborted) return;
    state.catalog = catalog; // even if the list fails, so that the controls that can mend it are shown
    session.tokenReader = catalog.token_reader;
    if (MADE_OF_FEEDBACK.includes(place.view)) await changesSaved();
    const known = state.profile ?? (await api.profile(signal));
    if (signal.aborted) return; // or its list would be kept as that of the newer place
    const shown = await contentOf(place, catalog, known, signal);
    if (signal.aborted) return;
    if (place.page > shown.lastPage) {
      go({ ...place, page: shown.lastPage }, { replace: true, sameList: true });
      return;
    }
    update({ profile: state.profile ?? known, shown: { place, ...shown }, failure: null, loading: false });
    if (scroll !== null) scrollTo(0, scroll);
  } catch (failure) {
    if (!signal.aborted) update({ failure, shown: null, loading: false });
    if (!(failure instanceof ApiError) && !signal.aborted) throw failure;
  }
}

export function loadAfresh() {
  forgetTheirData();
  state.shown = null;
  load();
}

async function signIn(signal) {
  try {
    return await api.catalog(signal);
  } catch (error) {
    if (error.status === 401 && !session.token && (await takeTokenFromOtherTabs())) return api.catalog(signal);
    throw error;
  }
}

async function contentOf(place, catalog, profile, signal) {
  if (place.view === "library") {
    const list = currentList(() => new LibraryList(place));
    const [page, feed, projects] = await Promise.all([list.page(place.page, signal), api.feed(signal), api.projects(signal)]);
    return { ...page, feed, projects };
  }
  if (place.view === "draft" && !place.text) return { lastPage: 1 };
  const isStated = place.weights || profile.weights_source === "stated";
  const list = currentList(() => new RankedList(requestOf(place, isStated ? catalog.v : null), catalog.t, profile.topics));
  const liked = place.view === "related" ? api.article(place.like, signal) : null;
  const [result, article] = await Promise.all([list.page(place.page, signal), liked]);
  return { list, result, article, lastPage: list.lastPage };
}
