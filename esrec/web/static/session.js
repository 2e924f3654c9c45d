// Who is reading: the reader of a portal's token, or else the name chosen here.

const ANSWER_MS = 150;
const otherTabs = new BroadcastChannel("esrec");
let lastUsed = Date.now();

export const session = {
  token: sessionStorage.getItem("esrec-token"),
  tokenReader: null, // as the server reads the token
  reader: localStorage.getItem("esrec-reader") ?? "guest",
};

/** A portal links to `#token=...`. Browsers never send that part, and it leaves the address bar at once. */
export function takeTokenFromAddress() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  if (!fragment.has("token")) return false;
  keepToken(fragment.get("token"));
  fragment.delete("token");
  history.replaceState(null, "", `#${fragment}`);
  return true;
}

/** A new tab asks the open ones, so that the token is never stored where it would outlive them. */
export async function takeTokenFromOtherTabs() {
  const offers = [];
  const collect = ({ data }) => data.token && offers.push(data);
  otherTabs.addEventListener("message", collect);
  otherTabs.postMessage({ wanted: true });
  await new Promise((resolve) => setTimeout(resolve, ANSWER_MS));
  otherTabs.removeEventListener("message", collect);
  const [latest] = offers.sort((one, other) => other.lastUsed - one.lastUsed);
  if (latest) keepToken(latest.token);
  return Boolean(latest);
}

/** Tells this reader's other tabs that something of theirs has changed. */
export function tellOtherTabs(who, news) {
  otherTabs.postMessage({ reader: who.tokenReader ?? who.reader, news });
}

export function onNews(listener) {
  otherTabs.addEventListener("message", ({ data }) => {
    if (data.news && data.reader === (session.tokenReader ?? session.reader)) listener(data.news);
  });
}

export function chooseReader(name) {
  session.reader = name;
  localStorage.setItem("esrec-reader", name);
}

function keepToken(token) {
  Object.assign(session, { token, tokenReader: null });
  sessionStorage.setItem("esrec-token", token);
}

otherTabs.addEventListener("message", ({ data }) => {
  if (data.wanted && session.token) otherTabs.postMessage({ token: session.token, lastUsed });
});
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (lastUsed = Date.now()));
