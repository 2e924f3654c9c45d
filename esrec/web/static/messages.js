// Puts things in words for a reader: counts, topics, and what went wrong with what they can do about it.

import { session } from "./session.js";

const BY_FIELD = {
  year_from: "The first year is after the last. Swap them, or clear one.",
  interests: "You can state up to 10 short interests. Remove one to add another.",
  like: "This article is not in the catalogue any more. Try a search.",
  article: "This article is not in the catalogue any more. Try a search.",
  weights: "The weights in this address are not this catalogue's. Press Reset.",
  query: "Type a shorter search, with fewer brackets and stars. For a long text, use Draft.",
  text: "A draft may have 100,000 characters. Its title and abstract are enough.",
  library: "This project has no articles any more. Choose another in your library.",
};

export function inReadersWords({ status, field, message }) {
  if (status === 401) {
    const title = session.token ? "Your session has ended" : "You are not signed in";
    return { heading: "Please sign in", title, text: "Open this page from your library's site." };
  }
  const heading = "No list to show";
  if (status === 413) return { heading, title: "That is too large", text: "Use a smaller file or a shorter text." };
  if (status >= 400 && status < 500) {
    return { heading, title: "Something needs changing", text: BY_FIELD[field] ?? message };
  }
  const text = status ? "Try again in a moment. If it goes on, tell your library." : message;
  return { heading, title: "The catalogue is not answering", text, canRetry: true };
}

export const grouped = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
export const topicInWords = ({ stated, words }) => stated || words.slice(0, 5).join(", ");
