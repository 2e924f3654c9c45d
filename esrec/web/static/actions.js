// What a reader changes on the server. Changes go one at a time, in the order that they were made.

import { apiOf } from "./api.js";
import { toast } from "./column.js";
import { inReadersWords } from "./messages.js";
import { session, tellOtherTabs } from "./session.js";
import { state, update } from "./state.js";

const NO_FEEDBACK = { saved: false, dismissed: false, rating: null };
const THANKS = { save: "Saved to your library.", dismiss: "Dismissed. You will see fewer like it.", rate: "Rated." };

let queue = Promise.resolve();

export const changesSaved = () => queue;

/**
 * Resolves to whether it worked. `change` is given the API of the reader who made it, who may have left by its turn.
 * `thanks` is a text, or makes one from the server's reply. `news` makes what the reader's other tabs are told.
 */
export function act(change, thanks, news = () => ({})) {
  const who = { ...session };
  const api = apiOf(who);
  const isStillHere = () => who.token === session.token && who.reader === session.reader;
  update({ pending: state.pending + 1 });
  queue = queue.then(async () => {
    try {
      const reply = await change(api);
      tellOtherTabs(who, news());
      if (isStillHere()) toast(typeof thanks === "function" ? thanks(reply) : thanks);
      const profile = state.erased ? null : await api.profile().catch(() => null);
      if (profile && isStillHere()) state.profile = profile;
      return true;
    } catch (failure) {
      toast(`That did not work. ${inReadersWords(failure).text}`);
      if (failure.status === 401 && isStillHere()) update({ failure, shown: null });
      return false;
    } finally {
      update({ pending: state.pending - 1 });
    }
  });
  return queue;
}

/** For what changes nothing on the server, such as a download. */
export const fetchFor = (job, thanks) => act(job, thanks, () => null);

/** `entry` is a hit or an entry of the library. */
export function feedbackOn(entry) {
  return state.feedback.get(entry.id) ?? ("rank" in entry ? entry.feedback : entry) ?? NO_FEEDBACK;
}

export function isPressed(feedback, { action, rating }) {
  return { save: feedback.saved, dismiss: feedback.dismissed, rate: feedback.rating === rating }[action];
}

const receiptName = ({ id }, { action, rating }) => JSON.stringify([id, action, rating]);

export const canBeRestored = (entry, event) => state.receipts.has(receiptName(entry, event));

/** The button changes at once. Then all show what the server makes of it, since one word may overrule another. */
export async function toggle(entry, event) {
  const { feedback, receipts } = state; // this reader's, whoever comes next
  const before = feedbackOn(entry);
  const undoing = isPressed(before, event);
  const marks = { saved: !undoing && event.action === "save", dismissed: !undoing && event.action === "dismiss" };
  const hoped = { ...before, ...(event.action === "rate" ? { rating: undoing ? null : event.rating } : marks) };
  let outcome = before;
  const send = async (api) => {
    const button = receiptName(entry, event);
    if (undoing) receipts.set(button, (await api.withdraw(entry.id, { action: event.action })).receipt);
    else if (receipts.has(button)) await api.restore(receipts.get(button));
    else await api.record({ article: entry.id, request: entry.request, ...event });
    if (!undoing) for (const name of receipts.keys()) if (JSON.parse(name)[0] === entry.id) receipts.delete(name);
    outcome = (await api.feedback(entry.id).catch(() => hoped)) ?? NO_FEEDBACK;
  };
  feedback.set(entry.id, hoped);
  await act(send, undoing ? "Undone." : THANKS[event.action], () => ({ article: entry.id, feedback: outcome }));
  if (feedback.get(entry.id) === hoped) feedback.set(entry.id, outcome); // unless a later press is on its way
  update();
}
