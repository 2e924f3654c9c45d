// Calls the server as the current reader.

import { session } from "./session.js";

export class ApiError extends Error {
  constructor(message, status = 0, field = "") {
    super(message);
    Object.assign(this, { status, field });
  }
}

export const api = {
  catalog: (signal) => json("GET", "catalog", { signal }),
  article: (article, signal) => json("GET", "article", { query: { article }, signal }),
  rank: (request, signal) => json("POST", "rank", { body: asReader(request), signal }),
  record: (event) => json("POST", "feedback", { body: asReader(event) }),
  withdraw: (article, action) => json("DELETE", "feedback", { query: asReader({ article, ...(action && { action }) }) }),
  profile: (signal) => json("GET", "profile", { query: asReader(), signal }),
  setProfile: (change) => json("PATCH", "profile", { body: asReader(change) }),
  deleteProfile: () => json("DELETE", "profile", { query: asReader() }),
  feed: (signal) => json("GET", "profile/feed", { query: asReader(), signal }),
  library: (page, k, signal) => json("GET", "library", { query: asReader({ page, k }), signal }),
  importLibrary: (file) => json("POST", "library/import", { query: asReader({ library: file.name }), file }),
  exportLibrary: async (format) => (await call("GET", "library/export", { query: asReader({ format }) })).blob(),
  exportProfile: async () => (await call("GET", "profile/export", { query: asReader() })).blob(),
};

const asReader = (fields = {}) => (session.tokenReader ? fields : { ...fields, user: session.reader });

async function json(...request) {
  const response = await call(...request);
  return response.status === 204 ? null : response.json();
}

async function call(method, path, { query = {}, body, file, signal } = {}) {
  const url = new URL(`v1/${path}`, location.href);
  url.search = new URLSearchParams(query);
  const headers = { "Content-Type": file ? "application/octet-stream" : "application/json" };
  if (session.token) headers.Authorization = `Bearer ${session.token}`;
  const response = await fetch(url, { method, headers, signal, body: file ?? JSON.stringify(body) }).catch(() => {
    throw new ApiError("The server cannot be reached. Check your connection.");
  });
  if (response.ok) return response;
  const failure = await response.json().catch(() => ({}));
  throw new ApiError(failure.error ?? `The server answered ${response.status}.`, response.status, failure.field);
}
