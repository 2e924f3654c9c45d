"""Draws the paper's two figures: precision and recall, and NDCG, over five points in time."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from esrec.evaluation.comparison import Comparison

FIGURES = {
    "precision-recall": {"precision": "Precision", "recall": "Recall"},
    "ndcg": {"ndcg_paper": "NDCG, the paper's discount", "ndcg": "NDCG, the usual discount"},
}


def draw(points: Mapping[int, Comparison], folder: Path, suffix: str, title: str) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    last = points[max(points)]
    paths = []
    for name, panels in FIGURES.items():
        figure = Figure(figsize=(10, 4), layout="constrained")
        figure.suptitle(title, parse_math=False)
        for axes, (metric, label) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
            for method, marker in zip(last.methods, "os^D", strict=False):
                mean, low, high = zip(
                    *(point.methods[method].metrics[metric] for point in points.values()), strict=True
                )
                axes.plot(list(points), mean, marker=marker, label=method)
                axes.fill_between(list(points), low, high, alpha=0.12)
            axes.set(title=f"{label}, top {last.k}", xticks=list(points), ylim=(0, None))
            axes.set_xlabel("Point in time" if last.by_time else "Fifths of the events (they have no times)")
            axes.spines[["top", "right"]].set_visible(False)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
        paths.append(folder / f"{name}.{suffix}")
        figure.savefig(paths[-1], dpi=150)
    return paths
