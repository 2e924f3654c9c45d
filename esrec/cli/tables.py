"""Results as tables for the terminal."""

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Table
from rich.text import Text

from esrec.types.article import LABELS, Article
from esrec.types.result import Feedback, Hit, Result, Score

ROOM_FOR_ARTICLE = 70  # with less, the criteria go below it
SOURCES = {
    "request": "as asked",
    "stated": "set by the reader",
    "learned": "learned from the reader's history",
    "tuned": "the catalogue's, from esrec tune",
    "settings": "from the settings",
    "default": "esrec's defaults",
}


def weights_line(weights: dict[str, float], source: str) -> str:
    return f"Weights ({SOURCES[source]}): " + ", ".join(f"{name} {w:.2f}" for name, w in weights.items() if w)


def byline(article: Article) -> str:
    authors = article.get("authors", [])
    parts = [
        authors[0] + " et al." * (len(authors) > 1) if authors else "",
        str(article.get("year", "")),
        f"cited {article['citations']:,}" if "citations" in article else "",
    ]
    return " · ".join(filter(None, parts))


def feedback_in_words(feedback: Feedback) -> str:
    said = [
        "saved" * feedback.saved,
        "dismissed" * feedback.dismissed,
        f"rated {feedback.rating}" * bool(feedback.rating),
    ]
    return ", ".join(filter(None, said)) or f"{feedback.action}ed"


def print_result(screen: Console, result: Result, explain: bool) -> None:
    if result.hits:
        names = [name for name, weight in result.weights.items() if weight]
        in_columns = screen.width >= ROOM_FOR_ARTICLE + sum(len(name) + 2 for name in names)
        table = Table(box=SIMPLE_HEAD, padding=(0, 1, 0, 0), show_edge=False)
        table.add_column("#", justify="right")
        table.add_column("Article", overflow="fold")
        for heading in ("Q", "was", *(names if in_columns else ())):
            table.add_column(heading, justify="right", no_wrap=True)
        for hit in result.hits:
            description, values = _description(hit, explain), [_value(hit.criteria[name], hit.r) for name in names]
            if not in_columns:
                labelled = (
                    Text.assemble((f"{name} ", "dim"), value) for name, value in zip(names, values, strict=True)
                )
                description, values = Text.assemble(description, "\n", Text("  ").join(labelled)), []
            was = str(hit.content_rank) if "similarity" in result.weights else ""
            table.add_row(str(hit.rank), description, f"{hit.q:.2f}", was, *values)
        screen.print(table)
        screen.print()
        screen.print(f"Based on {result.basis}; {result.candidates} candidates; v = {result.v:g}.")
        screen.print(weights_line(result.weights, result.weights_source))
        screen.print(
            "Q: lower is better. was: rank by content alone. Criteria run from 0 to 1; "
            "* marks an article's largest regret, and ? an estimate.",
            style="dim",
        )
    for note in result.notes:
        screen.print(note, style="yellow")


def _value(score: Score, worst: float) -> Text:
    weakest = 0 < score.regret == worst
    return Text(f"{'?' * score.missing}{'*' * weakest}{score.value:.2f}", style="yellow" if weakest else "")


def _description(hit: Hit, explain: bool) -> Text:
    notice = hit.article.get("notice")
    mark = f"[{LABELS.get(notice, notice)}] " if notice else ""
    text = Text.assemble((mark, "bold red"), (hit.title, "bold"), " (exact match)" * hit.exact_match)
    facts = [byline(hit.article), hit.id, feedback_in_words(hit.feedback) if hit.feedback else ""]
    facts += [f"also as {', '.join(hit.article['versions'])}"] if "versions" in hit.article else []
    text.append(f"\n{' · '.join(filter(None, facts))}", style="dim")
    for reason in hit.reasons:
        text.append(f"\n{reason}", style="green")
    for name, score in hit.criteria.items() if explain else ():
        raw = ", ".join(f"{key} {_raw(value)}" for key, value in score.indicators.items())
        text.append(f"\n{name}: regret {score.regret:.3f} ({raw})", style="cyan")
    return text


def _raw(value: object) -> str:
    if isinstance(value, list):
        return "/".join(value)
    if isinstance(value, float):
        return f"{value:.3g}"
    return "unknown" if value is None else str(value)
