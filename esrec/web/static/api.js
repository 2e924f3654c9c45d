// Calls the server as the current reader: the one in a portal's token, or else the name chosen here.

export const session = {
  token: sessionStorage.getItem("esrec-token"),
  tokenReader: null, // as the server reads the token
  reader: localStorage.getItem("esrec-reader") ?? "guest",
};

export class ApiError extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** A portal links to `#token=...`. Browsers never send that part, and it leaves the address bar at once. */
export function takeTokenFromAddress() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (!fragment.has("token")) return false;
  session.token = fragment.get("token");
  sessionStorage.setItem("esrec-token", session.token);
  fragment.delete("token");
  history.replaceState(null, "", `#${fragment}`);
  return true;
}

export function chooseReader(name) {
  session.reader = name;
  localStorage.setItem("esrec-reader", name);
}

export const api = {
  catalog: () => call("GET", "catalog"),
  article: (article) => call("GET", "article", { query: { article } }),
  rank: (request) => call("POST", "rank", { body: asReader(request) }),
  record: (event) => call("POST", "feedback", { body: asReader(event) }),
  profile: () => call("GET", "profile", { query: asReader() }),
  setProfile: (change) => call("PATCH", "profile", { body: asReader(change) }),
  exportProfile: () => call("GET", "profile/export", { query: asReader() }),
  deleteProfile: () => call("DELETE", "profile", { query: asReader() }),
  feed: () => call("GET", "profile/feed", { query: asReader() }),
};

const asReader = (fields = {}) => (session.tokenReader ? fields : { ...fields, user: session.reader });

async function call(method, path, { query = {}, body } = {}) {
  const url = new URL(`v1/${path}`, location.href);
  url.search = new URLSearchParams(query);
  const headers = { "Content-Type": "application/json" };
  if (session.token) headers.Authorization = `Bearer ${session.token}`;
  const response = await fetch(url, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new ApiError("The server cannot be reached. Check your connection.");
  });
  const reply = await response.json().catch(() => null);
  if (!response.ok) throw new ApiError(reply?.error ?? `The server answered ${response.status}.`, response.status);
  return reply;
}
