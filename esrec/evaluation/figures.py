"""Draw the paper's two figures: precision and recall, and NDCG, over five rounds or points in time."""

from pathlib import Path

from matplotlib.figure import Figure

from esrec.evaluation.metrics import Curves

FIGURES = {
    "precision-recall": {"precision": "Precision", "recall": "Recall"},
    "ndcg": {"ndcg_paper": "NDCG, the paper's discount", "ndcg": "NDCG, the usual discount"},
}


def draw(points: Curves, folder: Path, suffix: str, title: str, across: str) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for name, panels in FIGURES.items():
        figure = Figure(figsize=(10, 4), layout="constrained")
        figure.suptitle(title, parse_math=False)
        for axes, (metric, label) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
            for method, marker in zip(points[max(points)], "os^D", strict=False):
                mean, low, high = zip(*(point[method][metric] for point in points.values()), strict=True)
                axes.plot(list(points), mean, marker=marker, label=method)
                axes.fill_between(list(points), low, high, alpha=0.12)
            axes.set(title=label, xlabel=across, xticks=list(points), ylim=(0, None))
            axes.spines[["top", "right"]].set_visible(False)
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
        paths.append(folder / f"{name}.{suffix}")
        figure.savefig(paths[-1], dpi=150)
    return paths
