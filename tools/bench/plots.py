"""Draws curves in panels, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from . import OURS

MARKERS = "osD^v"


@dataclass(frozen=True)
class Curve:
    label: str
    points: Sequence[tuple[float, float]]
    look: int  # Picks the colour and marker; 0 is bold and black.
    dashed: bool = False


@dataclass(frozen=True)
class Plot:
    subject: str
    x_label: str
    x_scale: str
    y_label: str
    panels: dict[str, list[Curve]]  # By title. The legend is that of the first.


def draw(path: Path, title: str, plot: Plot) -> None:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    figure.suptitle(title)
    all_axes = figure.subplots(1, len(plot.panels), sharey=True, squeeze=False)[0]
    for axes, (heading, curves) in zip(all_axes, plot.panels.items(), strict=True):
        for curve in curves:
            axes.plot(
                *zip(*sorted(curve.points), strict=True),
                label=curve.label,
                color=f"C{curve.look}" if curve.look else "black",
                linewidth=1.2 if curve.look else 2.5,
                linestyle="--" if curve.dashed else "-",
                marker=MARKERS[curve.look // 3 % len(MARKERS)],
                markersize=4,
            )
        axes.set(title=heading, xlabel=plot.x_label, xscale=plot.x_scale, yscale="log")
        axes.grid(which="both", alpha=0.25)
    all_axes[0].set_ylabel(plot.y_label)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside right center")
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None})
