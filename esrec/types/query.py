"""Parse a query as scholars type it, into the words to rank by and the condition that every hit must meet.

Bare words only rank, unless the query has an operator. Phrases, fields, `word*` and `-word` always bind, except in
prose, where a quote or a dash is mostly there in passing.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from esrec.types.scripts import chinese_forms, narrowed

if TYPE_CHECKING:
    from lark import Lark, Token

MOST_DEPTH = 8
MOST_TRUNCATED = 30
PROSE_WORDS = 7  # bare ones, with no operator among them

GRAMMAR = r"""
?any_of: all_of (_OR all_of)*
?all_of: signed (_AND? signed)*
?signed: operand | (_NOT | _MINUS) operand -> negated
?operand: value | FIELD value -> in_field | NAME -> name | YEARS -> years
?value: WORD -> word | TRUNCATED -> truncated | PHRASE -> phrase | _OPEN any_of _CLOSE

_OR.5: /OR(?![^\s()"“])/
_AND.5: /AND(?![^\s()"“])/
_NOT.5: /NOT(?![^\s()"“])/
YEARS.4: /(?i:year):\s*(\d{4}(-|–|\.\.)?(\d{4})?|(-|\.\.|[<>]=?)\d{4})(?![^\s)])/
NAME.4: /(?i:author):\s*/ (CAPITALISED (PARTICLE* / +/ CAPITALISED)~1..3 | /[a-z]+/ (/ +/ (CAPITALISED | SMALL))~1..3)
FIELD.3: /(?i:author|title|venue):\s*(?=["“„「]?[\w(])/
_MINUS.3: /-(?=["“„「(]|[^\W\d])/
PHRASE.2: /["“„「][^"“”„「」]+["“”」]/
TRUNCATED.2: /[^\W_]{3,}\*(?![^\s)])/
WORD: /[^\s()]+/
_OPEN: "("
_CLOSE: ")"
CAPITALISED: /(?!(AND|OR|NOT)\b)[A-ZÀ-ÞĀ-ſ][\w.,'’-]*(?![^\s)])/
SMALL: /[a-z][\w.,'’-]*(?![^\s)])/
PARTICLE: / +[a-z]{1,3}(?= )/
%ignore /\s+/
"""

_SYNTAX = re.compile(r"""["“„「:*]|(?<![^\s(])-|\b(?:AND|OR|NOT)\b""")
_HYPHEN = re.compile(r"(?<=\w)[-‐‑](?=\w)")
_YEARS = re.compile(r"(?P<first>\d{4})?\s*(?P<sign>-|–|\.\.|:|[<>]=?)?\s*(?P<last>\d{4})?")
_OF_OTHER_DATABASES = re.compile(
    r"""
    \b(?i:au|ti|ab|kw|so|py|ts|abstract|keywords?|subject|journal)[:=](?=\S)  # a field
    | \bTITLE-ABS(?:-KEY)?(?=\() | \[(?i:tiab|ti|au|mesh|mh)\]                 # as Scopus and PubMed write one
    | \b(?:(?:NEAR|PRE|W)/|ADJ)\d+                                            # nearness
    | \b[a-z]+\?[a-z]+\b(?!=)                                                 # a wildcard for one letter
    | (?<=["”)*][ ])not(?=[ ]) | (?<=[ ])not(?=[ ]["“(])                      # an operator in lower case
    """,
    re.VERBOSE,
)
_OPERATORS, _BRACKETS = ("_AND", "_OR", "_NOT"), {"_OPEN": 1, "_CLOSE": -1}
_OF_A_TITLE = frozenset(("OF", "THE", "IN", "FOR", "ON", "IS", "ARE", "TO", "WITH", "AN"))


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    field: str = ""  # author, title, venue or year. With none, it is sought in all that an article says
    is_phrase: bool = False
    is_truncated: bool = False

    @property
    def is_open_name(self) -> bool:
        """Tell whether this is a name with no quotes, so that its later words may be no part of it."""
        return self.field == "author" and not self.is_phrase and " " in self.text

    @property
    def is_content(self) -> bool:
        return self.field in ("", "title")


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"


Condition: TypeAlias = Term | AllOf | AnyOf | Not


class ParsedQuery(NamedTuple):
    words: str = ""  # that hits are ranked by
    conditions: tuple[Condition, ...] = ()  # that all hits meet
    is_boolean: bool = False
    is_malformed: bool = False  # its operators and brackets do not fit together, so they were read as words
    over_limit: str = ""  # why it is refused, if it is

    @property
    def wanted(self) -> list[Term]:
        """Return the terms of the conditions, apart from those that are ruled out."""
        return [term for condition in self.conditions for term in _wanted_in(condition)]

    @property
    def truncated_words(self) -> list[str]:
        """Return the wanted starts of words, such as "visuali" for `visuali*`, but not those of authors or venues."""
        return [term.text for term in self.wanted if term.is_truncated and term.is_content]

    @property
    def needs_its_words(self) -> bool:
        """Tell whether a hit must have one of the words. Otherwise the conditions alone say what is found."""
        return not (self.is_boolean or any(term.is_truncated or term.is_open_name for term in self.wanted))

    @property
    def is_strict(self) -> bool:
        """Tell whether a condition says what a hit must be about, and not just who wrote it, where or when."""
        return any(term.is_content for term in self.wanted)

    @property
    def only_mutes(self) -> bool:
        return bool(self.conditions) and not (self.words or self.wanted)

    @property
    def unwanted_words(self) -> list[str]:
        ruled_out = (condition.part for condition in self.conditions if isinstance(condition, Not))
        return [term.text for part in ruled_out for term in _wanted_in(part) if not term.field]

    def relaxed(self) -> "ParsedQuery":
        """Return the query with its phrases and operators as plain words. Filters and what is ruled out stay."""
        kept = (one for one in self.conditions if not any(term.is_content for term in _wanted_in(one)))
        return self._replace(conditions=tuple(kept), is_boolean=False)


@lru_cache(maxsize=1024)
def parse_query(text: str) -> ParsedQuery:
    """Parse a query. This never raises, because stored interests are parsed too."""
    text = " ".join(unicodedata.normalize("NFC", narrowed(text)).split())
    if not _SYNTAX.search(text):
        return ParsedQuery(text)
    tokens = list(_parser().lex(text))
    if _is_prose(tokens):
        return _loose(_as_prose(tokens))
    if not _is_boolean(tokens):
        return _loose(tokens)
    if max(accumulate(_BRACKETS.get(token.type, 0) for token in tokens)) > MOST_DEPTH:
        return ParsedQuery(text, over_limit=f"Brackets may be nested at most {MOST_DEPTH} deep.")
    if (parts := _parts(tokens)) is None:
        return _loose(tokens)._replace(is_malformed=True)
    return _query_of(parts, parts)._replace(is_boolean=True)


def unknown_syntax_in(text: str) -> str | None:
    """Return the first part of a query that other databases would take for syntax, and that here is just words."""
    found = _OF_OTHER_DATABASES.search(text)
    return found[0] if found else None


def years_in(text: str) -> tuple[int | None, int | None] | None:
    """Read the first and the last year of a span such as 2019, 2015-2020, 2015-, -2000 or >2015."""
    if not (span := _YEARS.fullmatch(text.strip())) or not (span["first"] or span["last"]):
        return None
    first, last = (int(year) if year else None for year in (span["first"], span["last"]))
    if last and not first:
        return {">": (last + 1, None), ">=": (last, None), "<": (None, last - 1)}.get(span["sign"], (None, last))
    return first, last if span["sign"] else first


def spellings(words: str) -> list[str]:
    """Return the words as typed, without their hyphens, and in each way of writing Chinese."""
    return list(dict.fromkeys([words, _HYPHEN.sub("", words), *chinese_forms(words)]))


def _is_prose(tokens: Sequence["Token"]) -> bool:
    runs = (run for _, run in groupby(tokens, lambda token: token.type in _OPERATORS))
    return any(sum(token.type == "WORD" for token in run) >= PROSE_WORDS for run in runs)


def _is_boolean(tokens: Sequence["Token"]) -> bool:
    """Tell whether the query has an operator, or a sign before a bracket. A title in capitals has neither."""
    if "".join(tokens).isupper() and not _OF_A_TITLE.isdisjoint(tokens):
        return False
    kinds = [token.type for token in tokens]
    groups = (kind in ("FIELD", "_MINUS") and after == "_OPEN" for kind, after in pairwise(kinds))
    return any(kind in _OPERATORS for kind in kinds) or any(groups)


def _as_prose(tokens: Sequence["Token"]) -> list["Token"]:
    """Make words of all but the fields, and of all that is ruled out but at the very end."""
    end = len(tokens)
    while end > 2 and tokens[end - 2].type == "_MINUS":
        end -= 2
    plain = []
    for place, token in enumerate(tokens[:end]):
        is_in_passing = token.type in ("PHRASE", "TRUNCATED") and not (place and tokens[place - 1].type == "FIELD")
        rules_out_a_field = token.type == "_MINUS" and tokens[place + 1].type in ("FIELD", "NAME", "YEARS")
        if is_in_passing:
            plain.append(token.update("WORD", token.strip('"“”„「」*')))
        elif token.type != "_MINUS" or rules_out_a_field:
            plain.append(token)
    return [*plain, *tokens[end:]]


def _loose(tokens: Sequence["Token"]) -> ParsedQuery:
    """Parse a query in which operators and brackets mean nothing, and bare words only rank."""
    flat = [token.update("WORD") if token.type in _OPERATORS else token for token in tokens]
    parts = _parts([token for token in flat if token.type not in _BRACKETS])
    if parts is None:
        return ParsedQuery(" ".join(tokens))
    return _query_of(parts, [part for part in parts if not (isinstance(part, Term) and part == Term(part.text))])


def _query_of(parts: Sequence[Condition], binding: Sequence[Condition]) -> ParsedQuery:
    words = " ".join(filter(None, (_words_of(term) for part in parts for term in _wanted_in(part))))
    if sum(term.is_truncated for part in binding for term in _terms_in(part)) > MOST_TRUNCATED:
        return ParsedQuery(words, over_limit=f"At most {MOST_TRUNCATED} words may end in *.")
    return ParsedQuery(words, tuple(binding))


def _words_of(term: Term) -> str:
    if term.is_open_name:
        return term.text.partition(" ")[2]
    return term.text if term.is_content and not term.is_truncated else ""


def _wanted_in(condition: Condition, is_wanted: bool = True) -> Iterator[Term]:
    if isinstance(condition, Not):
        yield from _wanted_in(condition.part, not is_wanted)
    elif not isinstance(condition, Term):
        yield from (term for part in condition.parts for term in _wanted_in(part, is_wanted))
    elif is_wanted:
        yield condition


def _terms_in(condition: Condition) -> list[Term]:
    return [*_wanted_in(condition), *_wanted_in(condition, is_wanted=False)]


def _parts(tokens: Sequence["Token"]) -> tuple[Condition, ...] | None:
    """Return the conditions that the tokens join by AND, or None if they do not parse."""
    from lark import UnexpectedInput

    parser: Any = _parser().parse_interactive()
    try:
        for token in tokens:
            parser.feed_token(token)
        whole: Condition = parser.feed_eof()
    except UnexpectedInput:
        return None
    return whole.parts if isinstance(whole, AllOf) else (whole,)


def _in_field(field: str, condition: Condition) -> Condition:
    if isinstance(condition, Term):
        return replace(condition, field=condition.field or field)
    if isinstance(condition, Not):
        return Not(_in_field(field, condition.part))
    return replace(condition, parts=tuple(_in_field(field, part) for part in condition.parts))


@cache
def _parser() -> "Lark":
    from lark import Lark, Transformer  # slow to import, and most queries are just words

    class Conditions(Transformer[Any, Condition]):
        def any_of(self, parts: list[Condition]) -> Condition:
            return AnyOf(tuple(parts))

        def all_of(self, parts: list[Condition]) -> Condition:
            return AllOf(tuple(parts))

        def negated(self, parts: list[Condition]) -> Condition:
            return Not(parts[0])

        def in_field(self, parts: list[Any]) -> Condition:
            return _in_field(parts[0].partition(":")[0].lower(), parts[1])

        def name(self, tokens: list[str]) -> Condition:
            return Term(tokens[0].partition(":")[2].strip(), "author")

        def years(self, tokens: list[str]) -> Condition:
            return Term(tokens[0].partition(":")[2].strip(), "year")

        def word(self, tokens: list[str]) -> Condition:
            return Term(str(tokens[0]))

        def truncated(self, tokens: list[str]) -> Condition:
            return Term(tokens[0][:-1], is_truncated=True)

        def phrase(self, tokens: list[str]) -> Condition:
            return Term(tokens[0][1:-1], is_phrase=True)

    return Lark(GRAMMAR, start="any_of", parser="lalr", lexer="basic", transformer=Conditions())
