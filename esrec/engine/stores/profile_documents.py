"""A profile as it is stored. Keys are written out, so that renaming a field in the code changes nothing stored."""

import struct
import zlib
from base64 import b64decode, b64encode

import numpy as np

from esrec.config import FORMAT
from esrec.engine.migrations import format_1_profile
from esrec.engine.replies import binary_values, hits_of
from esrec.ranking.coreading import Neighbour
from esrec.types.article import Json
from esrec.types.history import ROW, History
from esrec.types.profile import Fit, Interest, Learned, Profile, Provenance, Tuned

COUNTED_FOR_OTHERS = 500  # of one reader's articles, in co-reading and popularity
_NEIGHBOUR_HEAD = struct.Struct("<fH")  # the day of the latest event, and the number of articles


def profile_document(profile: Profile) -> Json:
    """Long lists are packed into one string each, which the engine need not take apart."""
    learned, history = profile.learned, profile.history
    stored = {
        "user": "" if profile.is_blank else profile.user,
        "stated_weights": profile.stated_weights,
        "stated_interests": profile.stated_interests,
        "access": profile.access,
        "erased": profile.erased,
        "event_ids": "\n".join(profile.event_ids),
        "articles": "\n".join(history.articles),
        "verdicts": b64encode(zlib.compress(history.rows.tobytes(), 1)).decode(),
        "interests": [
            {"share": interest.share, "terms": interest.terms, "stated": interest.stated}
            for interest in learned.interests
        ],
        "dislikes": learned.dislikes,
        "weights": learned.weights,
        "preferences": learned.preferences,
        "cited": learned.cited,
        "citers": learned.citers,
        "dois": learned.dois,
        "authors": learned.authors,
        "words": learned.words,
        "provenance": [profile.provenance.setup, profile.provenance.catalog, profile.provenance.articles],
    }
    return {"format": FORMAT, "profile": stored, "awaited": profile.awaited, **_for_neighbours(history)}


def profile_from(document: Json, user: str) -> Profile:
    stored = document["profile"]
    if "format" not in document:
        return format_1_profile(stored)
    learned = Learned(
        interests=[
            Interest(interest["share"], interest["terms"], interest["stated"]) for interest in stored["interests"]
        ],
        dislikes=stored["dislikes"],
        weights=stored["weights"],
        preferences=stored["preferences"],
        cited=stored["cited"],
        citers=stored["citers"],
        dois=stored["dois"],
        authors=stored["authors"],
        words=stored["words"],
    )
    return Profile(
        user=user,
        stated_weights=stored["stated_weights"],
        stated_interests=stored["stated_interests"],
        access=stored["access"],
        erased=stored["erased"],
        event_ids=_lines(stored["event_ids"]),
        history=History(_lines(stored["articles"]), np.frombuffer(zlib.decompress(b64decode(stored["verdicts"])), ROW)),
        awaited=document["awaited"],
        learned=learned,
        provenance=Provenance(*stored["provenance"][:3]),
    )


def tuned_document(tuned: Tuned) -> Json:
    others = {use: {"weights": fit.weights, "v": fit.v} for use, fit in tuned.others.items()}
    return {"defaults": {"weights": tuned.weights, "v": tuned.v, "gain": tuned.gain, "others": others}}


def tuned_from(document: Json) -> Tuned:
    stored = document["defaults"]
    others = {use: Fit(fit["weights"], fit["v"]) for use, fit in stored.get("others", {}).items()}
    return Tuned(stored["weights"], stored["v"], stored["gain"], others)


def neighbours_in(reply: Json) -> list[Neighbour]:
    neighbours = []
    for packed in binary_values(hits_of(reply), "shelf"):
        day, size = _NEIGHBOUR_HEAD.unpack_from(packed)
        names = _NEIGHBOUR_HEAD.size + size
        neighbours.append(Neighbour(packed[names:].decode().split("\n"), packed[_NEIGHBOUR_HEAD.size : names], day))
    return neighbours


def _for_neighbours(history: History) -> Json:
    """`shelf` is one binary doc value: a hundred of them come back far faster than a hundred sources."""
    if not (shown := history.heaviest(COUNTED_FOR_OTHERS)):
        return {}
    weights = np.ceil(np.array(list(shown.values())) * 255).astype(np.uint8).tobytes()
    packed = _NEIGHBOUR_HEAD.pack(history.last_day, len(shown)) + weights + "\n".join(shown).encode()
    by_year = [f"{year:04} {article}" for year, article in history.heaviest_by_year(COUNTED_FOR_OTHERS)]
    return {"shelf": b64encode(packed).decode(), "library": list(shown), "by_year": by_year}


def _lines(text: str) -> list[str]:
    return text.split("\n") if text else []
