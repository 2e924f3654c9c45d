"""LaTeX as plain text.

Exports are rarely valid LaTeX: `%`, `&` and `$` appear unescaped. So the text is never parsed as a whole;
each command is replaced where it stands.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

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
    """A BibTeX value, in which braces, ties and dashes are LaTeX too."""
    for typed, meant in _LIGATURES:
        text = text.replace(typed, meant)
    return _convert(_TIE.sub(" ", text) if "~" in text else text)


def without_latex(text: str) -> str:
    """Any other text: changed only if it has a real command, so that `C:\\data` and `{1, 2}` survive."""
    if _FORMULA.search(text):
        return _convert(text)
    for token in _TOKEN.finditer(text):
        command = token["command"] or ""
        if (
            token["escaped"]
            or token["accent"]
            or _STYLE.fullmatch(command)
            or (len(command) > 1 and symbol_for(command))
        ):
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
    """Such as α for alpha; nothing if the command is not a symbol."""
    return _SYMBOLS.get(command) or _rendered("\\" + command)


@lru_cache(maxsize=4096)
def _rendered(latex: str) -> str:
    """One symbol or accented letter; nothing for a command that is unknown or needs arguments."""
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
