// The four views. Each fetches what it needs and returns a function that shows it, so a late reply can be dropped.

import { showAccount } from "./account.js";
import { api } from "./api.js";
import { card } from "./card.js";
import { showCards, showHeading, showNotice, showPager } from "./list.js";
import { chosenFilters, chosenWeights, isFiltered, showWeights } from "./panel.js";

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const VIEWS = {
  "for-you": (place, context) => {
    const { articles, stated_interests } = context.profile;
    const basis = [articles && `the ${counted(articles, "article")} in your library`];
    basis.push(stated_interests.length && "your interests");
    const summary = basis.some(Boolean)
      ? `Based on ${basis.filter(Boolean).join(" and ")}.`
      : "The catalogue's leading articles. Save or rate a few, and this list becomes your own.";
    return ranked({}, { ...context, kept: {} }, "For you", summary);
  },

  search: ({ query }, context) => ranked({ query }, context, `Results for “${query}”`),

  related: async ({ like }, context) => {
    const { title = like } = await api.article(like);
    return ranked({ like: [like] }, context, `Related to “${title}”`);
  },

  library: async (place, { profile, onFeedback }) => {
    const feed = await api.feed();
    const { library, articles } = profile;
    return () => {
      const latest = library.length < articles ? ` The latest ${library.length} are shown.` : "";
      showHeading("Your library", articles ? `${counted(articles, "article")} that shape your lists.${latest}` : "");
      showAccount(profile, feed);
      showCards(library.map((entry) => card(entry, entry, onFeedback)));
      if (!articles) showNotice("Nothing here yet", "Articles that you save, rate or dismiss appear here.");
    };
  },
};

async function ranked(request, { page, kept, profile, onFeedback }, heading, summary) {
  kept.result ??= await api.rank({ ...request, ...chosenFilters(), weights: chosenWeights(), page });
  const { result } = kept;
  const { hits, candidates } = result;
  return () => {
    showWeights(result);
    if (!hits.length) {
      const advice = isFiltered() ? "Try a wider range of years, or all venues." : "Try a search with other words.";
      showHeading(heading);
      showNotice("No articles found", advice);
      return;
    }
    const verdicts = new Map(profile.library.map((entry) => [entry.id, entry]));
    const warning = result.partial ? " Part of the catalogue did not answer, so some may be missing." : "";
    const lead = summary ?? `The closest ${counted(candidates, "article")}, ranked by what matters to you.`;
    showHeading(heading, lead + warning);
    showCards(hits.map((hit) => card(hit, verdicts.get(hit.id) ?? hit.feedback, onFeedback)));
    showPager(page, hits.at(-1).rank < candidates);
  };
}
