"""Draws recall against speed."""

from __future__ import annotations

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .contenders import CONTENDERS, OURS

# By the panel's title, then by contender: points of recall and queries a second.
Panels = dict[str, dict[str, list[tuple[float, float]]]]

MARKERS = "osD^v"


def draw(path: Path, title: str, panels: Panels) -> None:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    figure.suptitle(title)
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (heading, curves) in zip(all_axes, panels.items(), strict=True):
        for name, points in curves.items():
            # A contender looks the same in every plot.
            place = list(CONTENDERS).index(name)
            axes.plot(
                *zip(*sorted(points), strict=True),
                label=name,
                color="black" if name == OURS else f"C{place}",
                linewidth=2.5 if name == OURS else 1.2,
                linestyle="--" if CONTENDERS[name].group == "memory" else "-",
                marker=MARKERS[place // 3 % len(MARKERS)],
                markersize=4,
            )
        axes.set(title=heading, xlabel="recall@10", yscale="log")
        axes.grid(which="both", alpha=0.25)
    all_axes[0].set_ylabel("queries a second")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right center")
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None})
