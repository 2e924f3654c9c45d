"""An experiment's report as a figure."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from esrec.experiments.report import ExperimentReport
from esrec.types.experiment import TEAMS


def draw_report(report: ExperimentReport, path: Path) -> None:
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
