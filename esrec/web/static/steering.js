// How a reader steers their lists from within one: projects, muted topics and followed authors.

import { act } from "./actions.js";
import { api } from "./api.js";
import { ask, byId } from "./dom.js";
import { loadAfresh } from "./loading.js";
import { topicInWords } from "./messages.js";
import { authorOf, byAuthor } from "./place.js";
import { go, state } from "./state.js";

const everything = () => ({ isWhole: true });

export async function saveToProject(entry) {
  const offer = (projects) => byId("project-names").replaceChildren(...Object.keys(projects).map((name) => new Option(name)));
  offer({});
  api.projects().then(offer, () => {}); // a name can be typed without them
  if (!(await ask(byId("project-dialog")))) return;
  const library = byId("project-name").value.trim();
  const { feedback } = state;
  const save = async (api) => {
    await api.record({ article: entry.id, request: entry.request, library });
    feedback.set(entry.id, await api.feedback(entry.id));
  };
  const saved = await act(save, `Saved to “${library}”.`, () => ({ article: entry.id, feedback: feedback.get(entry.id) }));
  if (saved && state.place.view === "library") loadAfresh();
}

/** An article that was saved only there stays in the library. */
export async function removeFromProject(entry) {
  const { place, shown } = state;
  const remove = async (api) => {
    await api.withdraw(entry.id, { library: place.project });
    if (entry.saved && !(await api.feedback(entry.id))) await api.record({ article: entry.id });
  };
  if (!(await act(remove, `Taken out of “${place.project}”.`, everything)) || state.place !== place) return;
  if (shown.projects[place.project] > 1) loadAfresh();
  else go({ ...place, project: "", page: 1 }, { replace: true });
}

/** Topics are numbered anew whenever the reader is learned again, so a list keeps those that it was made from. */
export async function muteTopic(topic) {
  const mute = async (api) => {
    const shared = ({ words }) => words.filter((word) => topic.words.includes(word)).length;
    const [same] = (await api.profile()).topics.filter((other) => !other.stated && shared(other)).toSorted((a, b) => shared(b) - shared(a));
    if (same) await api.setProfile({ mute_topics: [same.number] });
  };
  if (await act(mute, `Muted “${topicInWords(topic)}”. Your library can bring it back.`)) loadAfresh();
}

export function drawFollow({ place, profile }) {
  const author = profile && authorOf(place);
  byId("follow").hidden = !author;
  if (!author) return;
  const isFollowed = profile.stated_interests.includes(byAuthor(author));
  byId("follow").ariaPressed = isFollowed;
  byId("follow").textContent = isFollowed ? "Following" : "Follow this author";
}

byId("follow").addEventListener("click", () => {
  const interest = [byAuthor(authorOf(state.place))];
  if (byId("follow").ariaPressed === "true") act((api) => api.setProfile({ remove_interests: interest }), "No longer followed.");
  else act((api) => api.setProfile({ add_interests: interest }), "Their articles will come in your lists and your feed.");
});
