"""Read authors, keywords, affiliations, references and ISSNs, from a list or from one cell."""

import math
import re
from typing import Any

from esrec.formats.values.notation import BLANKS, Notation, Unreadable
from esrec.formats.values.text import is_plain, one_line, plain, without_markup
from esrec.types.identity import doi_in

_SEPARATOR = re.compile(r"[;；|\n]")
_COMMA = re.compile("[,，、]")
_AND = re.compile(r",?\s(?:and|&)\s")
_CJK_NAMES = re.compile(r"[\u3400-\u9fff·]{2,}+(?:[,，、\s]++[\u3400-\u9fff·]{2,}+)++[,，、]?")
_INITIALS = re.compile(r"(?:[^\W\d][.\s-]*){1,4}")
_SUFFIX = re.compile(r"(?:[JS]r|II|III|IV|2nd|3rd)\.?")
_AUTHOR_NOTE = re.compile(r"^and |\s?\(\d{5,}\)|\s?\[[\d,]+\]|,? et al\.?$| 0\d{3}$|(?<=[\u3400-\u9fff])[\d,*]+$")
_NOBODY = frozenset({"others", "et al.", "et al", "[Anonymous]", "[No author name available]"})
_AFFILIATION_AUTHORS = re.compile(r"(?:^|(?<=[;\n]))\s?\[[^\[\]]*\]")  # Web of Science's "[Rao, K; Lind, S] Univ"
_AFFILIATION_NOTE = re.compile(r"^\d\d?[.．](?=\D)|(?<=[\u3400-\u9fff])!.*")  # CNKI's numbering and job titles
_IN_BRACKETS = re.compile(r"\(((?:[^()]++|\([^()]*+\))*+)\)")
_REFERENCE_SEPARATOR = re.compile(r";(?!2-[\w#](?!\w))|\|")  # an old Wiley DOI ends in ";2-X"
_BARE_DOIS = re.compile(r"(?:10\.\d{4,9}/[a-z\d._()/:-]++(?<=[a-z\d]) )*+")
_ISSN = re.compile(r"(?<![\d-])(\d{4})[-–\s]?(\d{3}[\dX])(?![\d-])")


def text_of(value: Any) -> str:
    """Return a JSON value as text. A list gives its first item, and an object gives its name or date."""
    while isinstance(value, list | tuple):
        value = value[0] if value else None
    if isinstance(value, dict):
        return _name_of(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    is_blank = value is None or (isinstance(value, float) and math.isnan(value))
    return "" if is_blank else str(value)


def _name_of(thing: dict[str, Any]) -> str:
    texts = {key: value for key, value in thing.items() if isinstance(value, str) and value}
    if parts := thing.get("date-parts"):
        first = parts[0] if isinstance(parts, list) and isinstance(parts[0], list) else []
        return "-".join(str(part) for part in first if isinstance(part, int | str))
    if family := texts.get("family") or texts.get("last") or texts.get("lastName") or texts.get("last_name"):
        given = texts.get("given") or texts.get("first") or texts.get("firstName") or texts.get("first_name")
        family = f"{texts.get('non-dropping-particle', '')} {family}".strip()
        return f"{family}, {given}" if given else family
    for key in ("name", "display_name", "literal", "raw", "DOI", "doi", "unstructured", "article-title", "title"):
        if key in texts:
            return texts[key]
    return texts.get("given") or texts.get("value") or texts.get("id") or ""


def _is_tidy(value: Any) -> bool:
    """Tell whether this is a list of texts that need no cleaning, as in most JSON."""
    try:
        joined = " ".join(value) if type(value) is list else ""
    except TypeError:
        return False
    return bool(joined) and joined[0] != " " != joined[-1] and ";" not in joined and is_plain(joined)


def _texts(value: Any) -> list[str]:
    if isinstance(value, bool):
        raise Unreadable("is not a list")
    if isinstance(value, str) and (quoted := re.fullmatch(r"""\[(['"].*['"]|)\]""", value)):  # written by pandas
        value = re.split(r"""['"], ?['"]""", quoted[1][1:-1])
    return [text_of(item) for item in value] if isinstance(value, list | tuple | set) else [text_of(value)]


def _items(texts: list[str]) -> list[str]:
    items = (one_line(item) for text in texts for item in _SEPARATOR.split(without_markup(text)))
    return [item for item in items if item not in BLANKS]


def read_keywords(value: Any, notation: Notation) -> list[str]:
    if _is_tidy(value):
        return list(dict.fromkeys(value))
    keywords = _items(_texts(value))
    if len(keywords) == 1 and isinstance(value, str) and notation.commas_separate and not value.endswith(";"):
        keywords = _items(_COMMA.split(keywords[0]))
    return list(dict.fromkeys(keywords))


def read_subject_headings(value: Any) -> list[str]:
    """Read MeSH terms, without their stars and qualifiers."""
    return list(dict.fromkeys(filter(None, (item.partition("/")[0].strip("* ") for item in _items(_texts(value))))))


def read_affiliations(value: Any, notation: Notation) -> list[str]:
    if _is_tidy(value) and not value[0].startswith("["):
        return list(dict.fromkeys(value))
    items = _items([_AFFILIATION_AUTHORS.sub("", text) for text in _texts(value)])
    return list(dict.fromkeys(filter(None, (_AFFILIATION_NOTE.sub("", item).strip(" ,") for item in items))))


def read_author_addresses(value: Any) -> list[str]:
    """Read affiliations as Dimensions writes them: "Rao, Kiran (Institute A; Institute B); Lind, Sara ()"."""
    text = text_of(value)
    return list(dict.fromkeys(_items(_IN_BRACKETS.findall(text) if text.endswith(")") else [text])))


def read_authors(value: Any, notation: Notation) -> list[str]:
    if _is_tidy(value) and len(set(value) - _NOBODY) == len(value):
        return list(value)
    names = [_AUTHOR_NOTE.sub("", item).strip(" ,") for item in _items(_texts(value))]
    if len(names) == 1 and isinstance(value, str) and not (value.endswith(";") and " " in value):
        parts = _AND.split(names[0])
        parts = parts if all(" " in part for part in parts) else names  # "Food and Drug Administration"
        names = [name for part in parts for name in _split_at_commas(part, notation)]
    names = [name for name in names if name and name not in _NOBODY]
    distinct = list(dict.fromkeys(names))
    # IEEE's RIS lists everyone twice, but two of a paper's authors may well be "Wang, Y."
    return distinct if len(distinct) * 2 <= len(names) else names


def _split_at_commas(text: str, notation: Notation) -> list[str]:
    """Split a list of authors at the commas that separate people.

    Commas separate people in "Lind S., Rao K.", parts of a name in "Lind, S.", and both in "Lind, S., Rao, K.".
    """
    if _CJK_NAMES.fullmatch(text):
        return re.findall(r"[^,，、\s]+", text)
    parts: list[str] = []
    for part in filter(None, map(str.strip, _COMMA.split(text))):
        if parts and _SUFFIX.fullmatch(part) and len(parts[-1]) < 100:
            parts[-1] += f" {part}"
        else:
            parts.append(part)
    if len(parts) < 2:
        return parts
    whole = [" " in part and not _are_initials(part) for part in parts]
    with_initials = [_are_initials(part.rpartition(" ")[2]) for part in parts]
    if all(whole) and all(with_initials):
        return parts if "." in parts[0] else [part.rstrip(".") for part in parts]  # PubMed ends with a full stop
    if len(parts) == 2:
        two_people = all(whole) and notation.commas_separate and not with_initials[1] and not text[0].islower()
        return parts if two_people else [text]
    if len(parts) % 2 == 0 and sum(whole) < len(parts) - 1:
        return [f"{family}, {given}" for family, given in zip(parts[::2], parts[1::2], strict=True)]
    return parts if sum(whole) * 2 > len(parts) else _attach_initials(parts, text)


def _are_initials(text: str) -> bool:
    return text.isupper() and _INITIALS.fullmatch(text) is not None


def _attach_initials(parts: list[str], text: str) -> list[str]:
    """Join initials to the name before them, in a list where a group or a one-word name upsets the pairs."""
    if len(parts) == 3 and not _are_initials(parts[1]):
        return [text]
    names: list[str] = []
    for part in parts:
        if names and "," not in names[-1] and _are_initials(part):
            names[-1] += f", {part}"
        else:
            names.append(part)
    return names


def read_references(value: Any, notation: Notation) -> list[str]:
    if _is_tidy(value) and ("10." not in (joined := " ".join(value)) or _BARE_DOIS.fullmatch(joined + " ")):
        return list(value)
    texts = _texts(value)
    if isinstance(value, str) and len(texts) == 1:
        text = without_markup(texts[0]).strip()
        texts = text.split("\n") if "\n" in text else _REFERENCE_SEPARATOR.split(text)
        if len(texts) == 1 and notation.commas_separate and " " not in text.replace(", ", ","):
            texts = text.split(",")
    references = (doi_in(text) or plain(text.strip("; ")) for text in texts)
    return list(dict.fromkeys(reference for reference in references if reference not in BLANKS))


def read_texts(value: Any, notation: Notation) -> list[str]:
    """Read whole texts, such as a title in other languages."""
    return list(dict.fromkeys(text for text in map(plain, _texts(value)) if text not in BLANKS))


def read_issns(value: Any, notation: Notation | None = None) -> list[str]:
    """Read the ISSNs in a value, ignoring anything else, such as an ISBN."""
    texts = (text.zfill(8) if text.isdigit() and len(text) > 4 else text for text in _texts(value))  # Excel drops zeros
    return list(dict.fromkeys(f"{start}-{end}" for start, end in _ISSN.findall(";".join(texts).upper())))
