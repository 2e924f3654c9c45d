"""Says in words what an article has to do with a reader's library and stated interests."""

from collections.abc import Mapping
from itertools import islice

from esrec.context import Context
from esrec.criteria.closeness import ToReader
from esrec.criteria.criterion import Reasons
from esrec.ranking.candidates import Candidates
from esrec.types.article import Article
from esrec.types.profile import Learned
from esrec.types.text import MAIN_TERMS, word_for

SHOWN_WORDS, LEAST_WORDS = 3, 2
PAST_TENSE = {"save": "saved", "rate": "rated", "download": "downloaded", "view": "viewed"}


def topic_reasons(context: Context, candidates: Candidates, near: ToReader | None) -> Reasons:
    by_words: dict[int, list[str]] = {}  # two criteria may ask

    def reasons(row: int, articles: Mapping[str, Article]) -> list[str]:
        id, nearest = candidates.ids[row], near.nearest[row] if near else None
        if nearest in context.vectors.stated:
            return [f"Close to your interest “{nearest}”"]
        verdict = context.profile.history.get(nearest) if nearest and nearest != id else None
        if verdict and (title := articles.get(verdict.article, {}).get("title")):
            return [f"Close to “{title}”, which you {PAST_TENSE[verdict.action]}"]
        if row not in by_words:
            by_words[row] = _by_words(context.profile.learned, articles[id])
        return by_words[row]

    return reasons


def _by_words(learned: Learned, article: Article) -> list[str]:
    text = " ".join([article.get("title", ""), article.get("abstract", ""), *article.get("keywords", ())]).lower()
    for interest in learned.interests:
        likely = (stem for stem in islice(interest.terms, MAIN_TERMS) if stem[:-1] in text)
        shared = list(islice(filter(None, (word_for(stem, text) for stem in likely)), SHOWN_WORDS))
        if interest.stated and len(shared) >= min(LEAST_WORDS, len(interest.terms)):
            return [f"Matches your interest “{interest.stated}”"]
        if len(shared) >= LEAST_WORDS:
            return [f"Shares words with your library: {', '.join(shared)}"]
    return []
