"""Convert profiles to and from documents. Keys are written out, so that renaming a field changes nothing stored."""

import struct
import time
import zlib
from base64 import b64decode, b64encode

import numpy as np

from esrec.config import FORMAT
from esrec.engine.migrations import format_1_profile
from esrec.engine.replies import binary_values, hits_of
from esrec.ranking.coreading import Neighbour
from esrec.types.article import Json
from esrec.types.history import ROW, History
from esrec.types.profile import Fit, Learned, Profile, Provenance, ReaderModel, Topic, Tuned
from esrec.types.vectors import SparseVector

COUNTED_FOR_OTHERS = 500  # of one reader's articles, in co-reading and popularity
_NEIGHBOUR_HEAD = struct.Struct("<fH")  # the day of the latest event, and the number of articles


def profile_document(profile: Profile) -> Json:
    """Make a profile's document. Long lists are packed into one string each, which the engine need not take apart."""
    history = profile.history
    stored = {
        "user": "" if profile.is_blank and not profile.erasing else profile.user,
        "stated_weights": profile.stated_weights,
        "stated_interests": profile.stated_interests,
        "access": profile.access,
        "erased": profile.erased,
        "erasing": profile.erasing,
        "event_ids": "\n".join(profile.event_ids),
        "articles": "\n".join(history.articles),
        "verdicts": _text(zlib.compress(history.rows.tobytes(), 1)),
        "learned": _learned_document(profile.learned),
        "provenance": list(profile.provenance),
    }
    searched = {"saved": time.time(), "erased": profile.erased, "erasing": profile.erasing, "awaited": profile.awaited}
    return {"format": FORMAT, "profile": stored, **searched, **_for_neighbours(history)}


def profile_from(document: Json, user: str) -> Profile:
    """Read a profile of any format. What an earlier format learned is left out, and is learned again from the rest."""
    stored = document["profile"]
    if "format" not in document:
        return format_1_profile(stored)
    is_current = "learned" in stored
    return Profile(
        user=user,
        stated_weights=stored["stated_weights"],
        stated_interests=stored["stated_interests"],
        access=stored["access"],
        erased=float(stored["erased"]),
        erasing=stored.get("erasing", False),
        event_ids=_lines(stored["event_ids"]),
        history=History(_lines(stored["articles"]), np.frombuffer(zlib.decompress(b64decode(stored["verdicts"])), ROW)),
        awaited=document["awaited"],
        learned=_learned_from(stored["learned"]) if is_current else Learned(),
        provenance=Provenance(*stored["provenance"][:3]) if is_current else Provenance(),
    )


def tuned_document(tuned: Tuned) -> Json:
    others = {scenario: {"weights": fit.weights, "v": fit.v} for scenario, fit in tuned.fits.items()}
    for_readers = others.pop("reader", {"weights": {}, "v": 0.5})
    return {"defaults": {**for_readers, "gain": tuned.gain, "others": others}}


def tuned_from(document: Json) -> Tuned:
    stored = document["defaults"]
    fits = {"reader": stored, **stored.get("others", {})}
    return Tuned({name: Fit(fit["weights"], fit["v"]) for name, fit in fits.items() if fit["weights"]}, stored["gain"])


def neighbours_in(reply: Json) -> list[Neighbour]:
    neighbours = []
    for packed in binary_values(hits_of(reply), "shelf"):
        day, size = _NEIGHBOUR_HEAD.unpack_from(packed)
        names = _NEIGHBOUR_HEAD.size + size
        neighbours.append(Neighbour(packed[names:].decode().split("\n"), packed[_NEIGHBOUR_HEAD.size : names], day))
    return neighbours


def _for_neighbours(history: History) -> Json:
    """Make the fields that others' co-reading uses. `shelf` is one doc value, which is far faster than a source."""
    if not (shown := history.heaviest(COUNTED_FOR_OTHERS)):
        return {}
    weights = np.ceil(np.array(list(shown.values())) * 255).astype(np.uint8).tobytes()
    packed = _NEIGHBOUR_HEAD.pack(history.last_day, len(shown)) + weights + "\n".join(shown).encode()
    by_year = [f"{year:04} {article}" for year, article in history.heaviest_by_year(COUNTED_FOR_OTHERS)]
    return {"shelf": b64encode(packed).decode(), "library": list(shown), "by_year": by_year}


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []


def _learned_document(learned: Learned) -> Json:
    model = learned.model
    return {
        "model": {
            "terms": _vector_text(model.terms),
            "authors": _vector_text(model.authors),
            "dense": _text(model.dense),
        },
        "topics": [
            {"share": share, "words": words, "centre": _text(centre), "stated": stated, "label": label}
            for share, words, centre, stated, label in learned.topics
        ],
        "disliked_words": learned.disliked_words,
        "weights": learned.weights,
        "trust": learned.trust,
        "preferences": learned.preferences,
        "cited": learned.cited,
        "citers": learned.citers,
        "dois": learned.dois,
        "authors": learned.authors,
        "exemplars": learned.exemplars,
    }


def _learned_from(stored: Json) -> Learned:
    model = stored["model"]
    return Learned(
        model=ReaderModel(_vector_from(model["terms"]), _vector_from(model["authors"]), b64decode(model["dense"])),
        topics=[
            Topic(topic["share"], topic["words"], b64decode(topic["centre"]), topic["stated"], tuple(topic["label"]))
            for topic in stored["topics"]
        ],
        disliked_words=stored["disliked_words"],
        weights=stored["weights"],
        trust=stored["trust"],
        preferences=stored["preferences"],
        cited=stored["cited"],
        citers=stored["citers"],
        dois=stored["dois"],
        authors=stored["authors"],
        exemplars=stored["exemplars"],
    )


def _vector_text(vector: SparseVector) -> str:
    return _text(vector.keys.astype("<u4").tobytes() + vector.weights.astype("<f4").tobytes())


def _vector_from(text: str) -> SparseVector:
    keys, weights = np.frombuffer(b64decode(text), "<u4").reshape(2, -1)
    return SparseVector(keys, weights.view("<f4"))


def _text(data: bytes) -> str:
    return b64encode(data).decode()
