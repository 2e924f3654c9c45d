"""What is printed after articles have been loaded, and the embedding that follows."""

import reprlib
from collections.abc import Collection

from esrec.cli.common import print_problems, progress_bar
from esrec.cli.terminal import say
from esrec.recommender import Recommender
from esrec.types.report import Difference, IndexReport
from esrec.types.text import counted

_SHORT = reprlib.Repr()
_SHORT.maxstring = 80


def sum_up(
    recommender: Recommender,
    report: IndexReport,
    ids: Collection[str] | None,
    changes: bool = False,
    catch_up: bool = False,
) -> None:
    """The summary comes before the embedding, which is slow and may be stopped."""
    _print_files(report)
    for difference in report.changes if changes else ():
        say(f"{difference.id}: {difference_in_words(difference)}")
    _print_counts(report, recommender.settings.index)
    print_problems(report)
    if recommender.has_model():
        embed_and_say(recommender, ids, catch_up)
    if report.dropped:
        raise SystemExit(1)


def embed_and_say(recommender: Recommender, ids: Collection[str] | None, catch_up: bool = False) -> None:
    try:
        with progress_bar() as progress:
            report = recommender.embed(ids, progress, catch_up=catch_up)
    except KeyboardInterrupt:
        say("Stopped. All articles are searchable, and `esrec embed` goes on from here.", err=True)
        raise
    foreign = f"; {report.foreign:,} in other languages go by their words" if report.foreign else ""
    waiting = f" Run `esrec embed` for {report.waiting:,} more." if report.waiting else ""
    say(f"Embedded {counted(report.embedded, 'article')}{foreign}.{waiting}")


def difference_in_words(difference: Difference) -> str:
    before, after = ("nothing" if value is None else _SHORT.repr(value) for value in difference[2:])
    return f"{difference.field}: {before} -> {after}"


def _print_files(report: IndexReport) -> None:
    for file in report.files:
        say(f"{file.path} ({file.format})")
        for field, columns in file.columns.items():
            say(f"  {field:<14}<- {', '.join(columns)}")
        if file.unused:
            more = f", and {len(file.unused) - 12} more" if len(file.unused) > 12 else ""
            say(f"  Not used (see --map): {', '.join(file.unused[:12])}{more}")
    for kind, share in report.matched.items():
        say(f"The {kind} table matches {share:.1%} of the articles.")
    if report.unmatched_venues:
        say("Commonest unmatched venues:")
        for venue, count in report.unmatched_venues:
            say(f"  {count:>7,}  {venue}")


def _print_counts(report: IndexReport, name: str) -> None:
    if report.changed_fields:
        say(f"Changed: {', '.join(f'{field} in {count:,}' for field, count in report.changed_fields.most_common())}.")
    if report.deleted:
        say(f"Deleted {counted(report.deleted, 'article')} that the source has withdrawn.")
    if report.kept_out:
        say(f"Kept out {counted(report.kept_out, 'record')} of removed articles: see `esrec edits`.")
    say(
        f"Added {report.added:,}, updated {report.updated:,}, unchanged {report.unchanged:,}, "
        f"left out {report.dropped:,}. '{name}' holds {counted(report.total, 'article')}."
    )
