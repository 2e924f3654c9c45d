"""Report on an experiment: tally its clicks, decide which ranking wins, and plot the result."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import log
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from esrec.types.article import Json
from esrec.types.experiment import TEAMS, Experiment, Impression, Ranker

NEGLIGIBLE = 0.03  # from an even share
POSITIONS = 20
RISK = 0.05
PRIOR = 4  # wins and as many losses. It favours the moderate differences that rankings have
SHARES = np.linspace(0, 1, 2001)[1:-1]


class Position(NamedTuple):
    position: int
    team: str
    shown: int
    clicks: int
    click_through: float


@dataclass(frozen=True)
class ExperimentReport:
    name: str
    control: Ranker
    treatment: Ranker
    started: str
    stopped: str | None
    readers: int
    lists: int
    clicks: dict[str, int]
    wins: dict[str, int]  # readers who preferred each ranking, and ties
    list_wins: dict[str, int]
    positions: list[Position]
    share: float | None  # the treatment's, of the readers with a preference
    interval: tuple[float, float]  # 95%, at any time
    winner: Literal["control", "treatment"] | None
    verdict: str


def report_of(experiment: Experiment, tally: Json) -> ExperimentReport:
    wins, losses = tally["wins"]["treatment"], tally["wins"]["control"]
    interval = share_interval(wins, losses)
    return ExperimentReport(
        name=experiment.name,
        control=experiment.control,
        treatment=experiment.treatment,
        started=experiment.started,
        stopped=experiment.stopped,
        readers=tally["readers"],
        lists=tally["lists"],
        clicks=tally["clicks"],
        wins=tally["wins"],
        list_wins=tally["list_wins"],
        positions=[Position(**row, click_through=row["clicks"] / row["shown"]) for row in tally["positions"]],
        share=wins / (wins + losses) if wins + losses else None,
        interval=interval,
        winner=winner_of(interval),
        verdict=_verdict(tally, interval),
    )


def _verdict(tally: Json, interval: tuple[float, float]) -> str:
    wins, (low, high) = tally["wins"], interval
    decided = wins["control"] + wins["treatment"]
    if winner := winner_of(interval):
        return f"The {winner} wins: {wins[winner]:,} of the {decided:,} readers with a preference chose its articles."
    if not tally["lists"]:
        return "It is too early to say: no list has been shown. Only requests with a reader and no weights take part."
    if not any(tally["clicks"].values()):
        return "It is too early to say: no click has been recorded. Check that feedback names its list's request."
    if max(0.5 - low, high - 0.5) <= NEGLIGIBLE:
        return "Neither wins: readers split evenly, and any difference is too small to matter."
    return f"It is too early to say: {wins['treatment']:,} of {decided:,} chose the treatment, which could be chance."


def tally(impressions: Iterable[Impression], clicks: Iterable[tuple[str, str | None, str]]) -> Json:
    """Count the wins. A list goes to the team with more clicks, and a reader to the team that won more of theirs."""
    clicked = defaultdict(set)
    for request, user, article in clicks:
        clicked[request, user].add(article)
    lead_of = Counter[tuple[str | None, str | None]]()  # the treatment's, by reader
    lists, shown, chosen = Counter[int](), Counter[tuple[int, int]](), Counter[tuple[int, int]]()
    for impression in impressions:
        places = list(enumerate(impression.teams, impression.first_position))
        own = clicked.get((impression.request, impression.user), ())
        hits = [place for id, place in zip(impression.ids, places, strict=True) if id in own]
        shown.update(places)
        chosen.update(hits)
        won = _sign(sum(1 if team else -1 for _, team in hits))
        lists[won] += 1
        lead_of[impression.user, impression.visitor] += won
    readers = Counter(map(_sign, lead_of.values()))
    return {
        "readers": len(lead_of),
        "lists": lists.total(),
        "clicks": {name: sum(n for (_, by), n in chosen.items() if by == team) for team, name in enumerate(TEAMS)},
        "wins": {"control": readers[-1], "treatment": readers[1], "ties": readers[0]},
        "list_wins": {"control": lists[-1], "treatment": lists[1], "ties": lists[0]},
        "positions": [
            {"position": position, "team": TEAMS[team], "shown": count, "clicks": chosen[position, team]}
            for (position, team), count in sorted(shown.items())
            if position <= POSITIONS
        ],
    }


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


def share_interval(wins: int, losses: int) -> tuple[float, float]:
    """Return a 95% interval for the treatment's share of the wins, valid however often it is looked at."""
    from scipy.special import betaln  # slow to import

    bet = betaln(PRIOR + wins, PRIOR + losses) - betaln(PRIOR, PRIOR)
    likelihood = wins * np.log(SHARES) + losses * np.log1p(-SHARES)
    is_plausible = bet - likelihood < log(1 / RISK)
    is_plausible[likelihood.argmax()] = True
    low, high = SHARES[is_plausible][[0, -1]].tolist()
    return round(low, 4), round(high, 4)


def winner_of(interval: tuple[float, float]) -> Literal["control", "treatment"] | None:
    low, high = interval
    if low <= 0.5 <= high:
        return None
    return "treatment" if low > 0.5 else "control"


def draw_report(report: ExperimentReport, path: Path) -> None:
    """Plot the readers' preference and the click-through by position. This alone needs the `plots` extra."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator, PercentFormatter

    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(f"{report.name}. {report.verdict}", parse_math=False, fontsize="medium")
    preference, by_position = figure.subplots(1, 2)

    preference.axvline(0.5, color="grey", linestyle=":")
    preference.hlines(0, *report.interval, linewidth=8, alpha=0.4, color="C1")
    if report.share is not None:
        preference.plot(report.share, 0, "o", color="C1")
    preference.set(title="Readers who prefer the treatment, 95% interval", xlim=(0, 1), yticks=[])
    preference.xaxis.set_major_formatter(PercentFormatter(1))
    preference.spines[["left", "top", "right"]].set_visible(False)

    for team, marker in zip(TEAMS, "os", strict=True):
        own = [row for row in report.positions if row.team == team]
        by_position.plot([row.position for row in own], [row.click_through for row in own], marker=marker, label=team)
    by_position.set(title="Click-through", xlabel="Position", ylim=(0, None))
    by_position.xaxis.set_major_locator(MaxNLocator(integer=True))
    by_position.yaxis.set_major_formatter(PercentFormatter(1))
    by_position.spines[["top", "right"]].set_visible(False)
    by_position.legend(frameon=False)
    figure.savefig(path, dpi=150)
