"""Turn HTML, JATS and LaTeX into plain text.

Only known tags are removed, so that a real `<` survives. Exports are rarely valid LaTeX (`%`, `&` and `$` appear
unescaped), so it is never parsed as a whole: each command is replaced where it stands.
"""

import html
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

_BLOCK_TAGS = "p|br|div|sec|title|h[1-6]|li|ul|ol|list|list-item|label|abstract|abstracttext|table|tr|td|blockquote"
_INLINE_TAGS = (
    "a|b|i|u|em|strong|span|font|small|sub|sup|inf|sc|scp|tt|code|img|italic|bold|underline|monospace|roman|uri|url"
    "|ext-link|xref|named-content|styled-content|fixed-case|formula|inline-formula|disp-formula|tex|tex-math"
    "|alternatives|inline-graphic|email|math|m[inos]|mrow|mtext|msu[bp]|msubsup|mfrac"
)
_ATTRIBUTES = r"""(?:\s+[\w:.-]+\s?=\s?(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))*+\s*/?>"""
_BREAK = re.compile(rf"</?(?:\w+:)?(?:{_BLOCK_TAGS}){_ATTRIBUTES}", re.IGNORECASE)
_TAG = re.compile(rf"</?(?:(?:jats|mml|ns\d):[\w-]+|{_INLINE_TAGS}){_ATTRIBUTES}|<!\[CDATA\[|\]\]>", re.IGNORECASE)
_MATHML = re.compile(r"<((?:\w+:)?math)\b[^<>]*>((?:[^<]++|<(?!/?\1\b))*+)</\1>")
_ANNOTATION = re.compile(r"<((?:\w+:)?annotation(?:-xml)?)\b[^<>]*>(?:[^<]++|<(?!/?\1\b))*+</\1>")
_TEX_BESIDE_MATHML = re.compile(
    r"<(?:\w+:)?tex-math\b[^<>]*>(?:<!\[CDATA\[)?[^<]*+</(?:\w+:)?tex-math>\s*+(?=<(?:\w+:)?math\b)"
    r"|(?<=math>)\s*+<(?:\w+:)?tex-math\b[^<>]*>(?:<!\[CDATA\[)?[^<]*+</(?:\w+:)?tex-math>"
)
_FORMULA_WRAPPER = re.compile(r"</?(?:\w+:)?(?:inline-formula|alternatives)\b[^<>]*>")
_ITALIC = re.compile(r"<((?:jats:)?(?:i|em|italic))>([^<]{3,200})</\1>")
_WORD_BEFORE = re.compile(r"(?:\b(?:[a-z]{2}|[A-Za-z][a-z]{2,})|\w[,:;])\Z")
_WORD_AFTER = re.compile(r"[a-z]{2}|[A-Z][a-z]{2}")
_EXPORTER_MARK = re.compile(r"<<ETX>>|<>\s*\Z|\A\s*<正>")  # IEEE's end of text; CNKI's "from the body"
_IEEE_SYMBOL = re.compile(r"/s(?:pl ([A-Za-z]{2,20})|u[bp] ([^/ ]{1,20}))/")  # "/spl alpha/" and "m/sup 2/"
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,30});")
_EMAIL = re.compile(
    r"(?:\b(?:e-?mail(?: address)?|electronic address)\s?:\s?|mailto:)?[<(]?"
    r"(?:\{[\w.,|+\s-]{1,200}\}|(?<![\w.+-])[\w.+-]++)@(?:[\w-]{1,63}\.){1,8}[a-z]{2,24}\b[>)]?\.?",
    re.IGNORECASE | re.ASCII,
)
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ud800-\udfff]")
_HEADING = re.compile(r"\s*(?:abstract|summary|摘\s?要)(?:[ \t]*[:：\n—]|\.\s)\s*", re.IGNORECASE)


def is_plain(text: str) -> bool:
    """Tell whether text needs no cleaning. Most does not, and this is far quicker than a regular expression."""
    if "<" in text or "&" in text or "\\" in text or "@" in text or "$" in text or "  " in text:
        return False
    if not text.isascii() and not unicodedata.is_normalized("NFC", text):
        return False
    return text.isprintable() and not ("/" in text and _IEEE_SYMBOL.search(text))


def plain(text: str) -> str:
    return text.strip() if is_plain(text) else one_line(without_markup(text))


def plain_abstract(text: str) -> str:
    if "#" in text:
        text = text.replace("(#br)", "\n")  # CNKI's line break
    tidy = is_plain(text)
    if not tidy:
        text = without_markup(text)
    if heading := _HEADING.match(text):
        text = text[heading.end() :]
    return text.strip() if tidy else one_line(text)


def without_markup(text: str) -> str:
    """Remove entities, tags, LaTeX and e-mail addresses, but keep the line breaks."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: _character(entity[1]), text)
    if "<" in text:
        text = _EXPORTER_MARK.sub("", _TAG.sub("", _BREAK.sub("\n", _without_mathml(_ITALIC.sub(_italic, text)))))
    if "/s" in text:
        text = _IEEE_SYMBOL.sub(lambda mark: mark[2] or symbol_for(mark[1]) or mark[0], text)
    if "\\" in text or "$" in text:
        text = _without_latex(text)
    if "@" in text:
        text = _EMAIL.sub("", text)
    return text


def _without_mathml(text: str) -> str:
    """Give each formula once, as its characters. Publishers often add the same in TeX."""
    if "math" not in text:
        return text
    return _MATHML.sub(_mathml, _TEX_BESIDE_MATHML.sub("", _FORMULA_WRAPPER.sub("", text)))


def _mathml(formula: re.Match[str]) -> str:
    with_roots = re.sub(r"<(?:\w+:)?msqrt\b", "√<msqrt", _ANNOTATION.sub("", formula[2]))
    between_tags = re.split(r"</?[A-Za-z][^<>]*>", with_roots)
    return _set_apart("".join(map(str.strip, between_tags)), formula)


def _italic(span: re.Match[str]) -> str:
    """Set italics apart if they are whole words, unlike the first part of "transactivation"."""
    before, after = _around(span)
    is_name = span[2][0].isupper() and len(span[2]) > 3
    is_between_letters = before[-1:].isalpha() and after[:1].isalpha()
    return _set_apart(span[2], span) if " " in span[2] or is_name or is_between_letters else span[2]


def _set_apart(content: str, markup: re.Match[str]) -> str:
    """Put back the spaces around markup, which Crossref drops. If either side has its space, none was dropped."""
    before, after = _around(markup)
    if before[-1:].isspace() or after[:1].isspace():
        return content
    return " " * bool(_WORD_BEFORE.search(before)) + content + " " * bool(_WORD_AFTER.match(after))


def _around(match: re.Match[str], width: int = 40) -> tuple[str, str]:
    start, end = match.span()
    return match.string[max(start - width, 0) : start], match.string[end : end + width]


def one_line(text: str) -> str:
    visible = text if text.isprintable() else _INVISIBLE.sub("", text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def _character(name: str) -> str:
    entity = f"&{name};"
    character = html.unescape(entity)
    return character if len(character) <= 2 else entity  # unescape would read "&notes;" as "¬es;"


_TOKEN = re.compile(
    r"""\\(?P<escaped>[%&_#${}])
    | (?P<accent>\\(?:["'`^~=.]|[cvuHkrdb](?=[\s{]))\s?(?:\{(?:\\[ij]|[A-Za-z])\}|\\[ij]\b\s?|[A-Za-z]))
    | \\(?P<command>text(?:backslash|less|greater)|[A-Za-z]+)(?P<after>\{\}|\s|(?=\{))?
    | (?P<space>\\[\\,;:\s])
    | (?P<silent>\\[-/!()\[\]@]|[{}])""",
    re.VERBOSE,
)
_MATH = re.compile(r"(?<!\\)\$\$?([^$]{1,500})(?<!\\)\$\$?(?!\d)")
_FORMULA = re.compile(r"\$[^$]{0,80}[\^_]\{[^$]{1,80}\$|\\\(.{1,200}\\\)")
_FRACTION = re.compile(r"\\[dt]?frac\s?\{([^{}]*)\}\{([^{}]*)\}")
_LINK = re.compile(r"\\href\{[^{}]*\}")
_TIE = re.compile(r"(?<=[\w.,])~(?=[\w\\])")
_STYLE = re.compile(
    r"em|it|bf|rm|sc|tt|sf|sl|cal|relax|noindent|limits|Bbb|left|right|[bB]igg?|(?:it|sc|up|sl)shape|bfseries|(?:script|display)style"
    r"|emph|url|mbox|ensuremath|operatorname|boldsymbol|underline|text(?:it|bf|sc|tt|rm|sf|sl|su[bp]\w+)?|math[a-z]+"
)
_SYMBOLS = {
    "textbackslash": "\\",
    "textasciitilde": "~",
    "textasciicircum": "^",
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "textunderscore": "_",
    "textquotesingle": "'",
    "textquotedbl": '"',
    "textbraceleft": "{",
    "textbraceright": "}",
    "lt": "<",
    "gt": ">",
    "par": " ",
    "LaTeX": "LaTeX",
    "TeX": "TeX",
}
_LIGATURES = (("---", "—"), ("--", "–"), ("``", "“"), ("''", "”"))


def from_bibtex(text: str) -> str:
    """Convert a BibTeX value, in which braces, ties and dashes are LaTeX too."""
    for typed, meant in _LIGATURES:
        text = text.replace(typed, meant)
    return _convert(_TIE.sub(" ", text) if "~" in text else text)


def _without_latex(text: str) -> str:
    """Convert LaTeX only if the text has a real command, so that `C:\\data` and `{1, 2}` survive."""
    if _FORMULA.search(text):
        return _convert(text)
    for token in _TOKEN.finditer(text):
        command = token["command"] or ""
        is_known = _STYLE.fullmatch(command) or (len(command) > 1 and symbol_for(command))
        if token["escaped"] or token["accent"] or is_known:
            return _convert(text)
    return text


def _convert(text: str) -> str:
    if "$" in text:
        text = _MATH.sub(_formula, text)
    if "\\" not in text:
        return text.replace("{", "").replace("}", "")
    return _TOKEN.sub(_replacement, _FRACTION.sub(r"\1/\2", _LINK.sub("", text)))


def _formula(match: re.Match[str]) -> str:
    between_prices = match[1] != match[1].strip() and not any(sign in match[1] for sign in "\\^_=")
    return match[0] if between_prices else match[1]


def _replacement(token: re.Match[str]) -> str:
    if token["accent"]:
        return _rendered(token["accent"].replace("\\i", "i").replace("\\j", "j").strip())
    if not (command := token["command"]):
        return token["escaped"] or (" " if token["space"] else "")
    if _STYLE.fullmatch(command):
        return ""
    if symbol := symbol_for(command):
        is_letter_in_word = len(command) <= 2 and unicodedata.name(symbol[0], "").startswith("LATIN")
        return symbol + " " if (token["after"] or "").isspace() and not is_letter_in_word else symbol
    return "" if token["after"] == "" else token[0]  # an unknown command gives way to its argument


def symbol_for(command: str) -> str:
    """Return a command's symbol, such as α for alpha, or "" if it is not a symbol."""
    return _SYMBOLS.get(command) or _rendered("\\" + command)


@lru_cache(maxsize=4096)
def _rendered(latex: str) -> str:
    """Render one symbol or accented letter. A command that is unknown or needs arguments gives ""."""
    try:
        text = unicodedata.normalize("NFC", _converter().latex_to_text(latex))
    except Exception:  # pylatexenc fails in many ways on a command without its arguments
        return ""
    return text.strip() if len(text) <= 3 or "\\" + text == latex else ""


@cache
def _converter() -> Any:
    import logging

    from pylatexenc.latex2text import LatexNodes2Text

    logging.getLogger("pylatexenc").addHandler(logging.NullHandler())
    return LatexNodes2Text()
