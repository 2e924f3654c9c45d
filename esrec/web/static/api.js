// Calls the server as a reader.

import { session } from "./session.js";

export class ApiError extends Error {
  constructor(message, status = 0, field = "") {
    super(message);
    Object.assign(this, { status, field });
  }
}

export const api = apiOf(session);

/** `who` is the session, or a copy of it, which stays that reader's whoever comes next. */
export function apiOf(who) {
  const asReader = (fields = {}) => (who.tokenReader ? fields : { ...fields, user: who.reader });
  const send = (...request) => call(who.token, ...request);
  const json = (...request) => send(...request).then((response) => (response.status === 204 ? null : response.json()));
  return {
    catalog: (signal) => json("GET", "catalog", { signal }),
    article: (article, signal) => json("GET", "article", { query: { article }, signal }),
    rank: (request, signal) => json("POST", "rank", { body: asReader(request), signal }),
    record: (event) => json("POST", "feedback", { body: asReader(event) }),
    withdraw: (article, only) => json("DELETE", "feedback", { query: asReader({ article, ...only }) }),
    restore: (receipt) => json("POST", "feedback/restore", { body: asReader({ receipt }) }),
    feedback: (article) => json("GET", "feedback", { query: asReader({ article }) }),
    profile: (signal) => json("GET", "profile", { query: asReader(), signal }),
    setProfile: (change) => json("PATCH", "profile", { body: asReader(change) }),
    deleteProfile: () => json("DELETE", "profile", { query: asReader() }),
    feed: (signal) => json("GET", "profile/feed", { query: asReader(), signal }),
    projects: (signal) => json("GET", "libraries", { query: asReader(), signal }),
    library: (asked, signal) => json("GET", "library", { query: asReader(asked), signal }),
    importLibrary: (file) => json("POST", "library/import", { query: asReader({ library: file.name }), file }),
    exportLibrary: async (asked) => (await send("GET", "library/export", { query: asReader(asked) })).blob(),
    exportArticles: async (articles, format) => (await send("POST", "articles/export", { body: { articles, format } })).blob(),
    exportProfile: async () => (await send("GET", "profile/export", { query: asReader() })).blob(),
  };
}

async function call(token, method, path, { query = {}, body, file, signal } = {}) {
  const url = new URL(`v1/${path}`, location.href);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const headers = { "Content-Type": file ? "application/octet-stream" : "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(url, { method, headers, signal, body: file ?? JSON.stringify(body) }).catch(() => {
    throw new ApiError("The server cannot be reached. Check your connection.");
  });
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({}));
  throw new ApiError(failure.error ?? `The server answered ${response.status}.`, response.status, failure.field);
}
