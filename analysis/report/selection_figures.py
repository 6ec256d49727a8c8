"""Learning curves, Figure 1 of Le and Mower Provost (2015), and each ranking against random."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from analysis.choice import key_of
from analysis.curves import Curve, full_fits
from analysis.report.style import DASHES, GREY, Plot, half_width, legend, panels, ranking_colours, short
from analysis.wording import strategy_name

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

_LEVELS = ("ucb", "sucb", "sus")
_HATCHES = ("", "///", "...", "xx")


class _Line(NamedTuple):
    curve: Curve
    level: str
    name: str  # the ranking, with any settings that tell it apart
    colour: str
    nth: int  # among the variants of its strategy


def plots(snapshot: "Snapshot") -> Iterator[Plot]:
    curves = [curve for curve in snapshot.curves if curve.selects]
    colours = ranking_colours([curve.key.strategy.partition("-")[2] for curve in curves])
    models = list(dict.fromkeys(curve.key.model for curve in curves))
    for model in models:
        own = [curve for curve in curves if curve.key.model == model]
        keys, lines = [curve.key._asdict() for curve in own], list[_Line]()
        for curve in own:
            level, _, ranking = curve.key.strategy.partition("-")
            name = strategy_name(curve.key._asdict(), keys).partition("-")[2]
            nth = sum(line.curve.key.strategy == curve.key.strategy for line in lines)
            lines.append(_Line(curve, level, name, colours[ranking], nth))
        lines.sort(key=lambda line: (_LEVELS.index(line.level), line.name.startswith("random")))
        for make in (_learning_curves, _convergence_and_stability, _against_random):
            if plot := make(snapshot, lines):
                yield Plot(plot.name + f" {model}" * (len(models) > 1), f"{plot.caption} Model: {model}.", plot.figure)


def _learning_curves(snapshot: "Snapshot", lines: list[_Line]) -> Plot:
    levels = list(dict.fromkeys(line.level for line in lines))
    figure, axes = panels(len(levels), height=3.3, sharey=True)
    full = 100 * np.array(
        [np.mean(fits) for fits in full_fits(snapshot.curves, lines[0].curve.key.model, "test").values()]
    )
    handles: dict[str, Any] = {}
    for line in lines:
        ax, uar = axes[levels.index(line.level)], 100 * line.curve.test
        x, mean, half = 100 * line.curve.fraction.mean(axis=0), uar.mean(axis=0), half_width(uar, snapshot.alpha)
        ax.fill_between(x, mean - half, mean + half, color=line.colour, alpha=0.14, linewidth=0)
        [handles[line.name]] = ax.plot(x, mean, color=line.colour, linestyle=DASHES[line.nth % 4], linewidth=1.5)
    for ax, level in zip(axes, levels, strict=True):
        band = ax.axhspan(full.mean() - 100 * snapshot.margin, full.mean(), color="black", alpha=0.1, linewidth=0)
        handles["full set, and the margin"] = (band, ax.axhline(full.mean(), color="black", linewidth=0.8))
        ax.set(title=level.upper(), xlabel="Training data (%)", xlim=(0, 100))
    low, high = axes[0].get_ylim()
    axes[0].set(ylabel="Test UAR (%)", ylim=(max(0, low), min(100, high)))
    legend(figure, handles)
    caption = f"Learning curves: mean test UAR across seeds, with {100 * (1 - snapshot.alpha):g}% intervals."
    return Plot("learning curves", caption, figure)


def _convergence_and_stability(snapshot: "Snapshot", lines: list[_Line]) -> Plot:
    rows = {
        key_of(row): row
        for row in snapshot.rows("from convergence join stability using (strategy, variant, model, seeds)")
    }
    levels, names = (
        list(dict.fromkeys(values)) for values in zip(*((line.level, line.name) for line in lines), strict=True)
    )
    measures = {
        "mood_fraction": ("(a) Convergence", "Training data (%)", 100),
        "within_run": ("(b) Variation within a run", "1 - lag-one autocorrelation", 1),
        "across_runs": ("(c) Variation across runs", "Standard deviation (UAR points)", 100),
    }
    figure, axes = panels(3)
    width, handles = 0.84 / len(names), dict[str, Any]()
    for line in lines:
        row, x = (
            rows[line.curve.key],
            levels.index(line.level) + (names.index(line.name) - (len(names) - 1) / 2) * width,
        )
        look: dict[str, Any] = {
            "facecolor": line.colour,
            "hatch": _HATCHES[line.nth % 4],
            "edgecolor": "white",
            "linewidth": 0.5,
        }
        handles[line.name] = Patch(**look)
        for ax, (column, (_, _, unit)) in zip(axes, measures.items(), strict=True):
            if row[column] is not None:
                ax.bar(x, unit * row[column], width, **look)
        if row["noninferior_fraction"] is not None:
            axes[0].plot(x, 100 * row["noninferior_fraction"], "kD", markersize=3.5)
    for ax, (title, label, _) in zip(axes, measures.values(), strict=True):
        ax.set(title=title, ylabel=label, xlim=(-0.5, len(levels) - 0.5))
        ax.set_xticks(range(len(levels)), [level.upper() for level in levels])
        if not ax.patches:
            ax.text(0.5, 0.04, "no value: see the tables", ha="center", transform=ax.transAxes, color=GREY)
    axes[0].set_ylim(0, 105)
    legend(figure, handles | {"non-inferior": Line2D([], [], color="black", marker="D", markersize=3.5, linestyle="")})
    caption = (
        "As Figure 1 of Le and Mower Provost (2015). In (a), a bar is where Mood's test first cannot tell the subset "
        "from the full set, and a diamond is where it is shown to be within the margin; either is absent if undecided."
    )
    return Plot("convergence and stability", caption, figure)


def _against_random(snapshot: "Snapshot", lines: list[_Line]) -> Plot | None:
    tests = {key_of(row): row for row in snapshot.rows("from against_random")}
    if not (tested := [line for line in lines if line.curve.key in tests]):
        return None
    figure, [ax] = panels(1, height=0.5 + 0.22 * len(tested))
    figure.set_figwidth(7)
    for y, line in enumerate(tested):
        row = tests[line.curve.key]
        if row["low"] is not None:
            ax.hlines(y, 100 * row["low"], 100 * row["high"], color=line.colour)
        face = line.colour if row["verdict"] in ("better", "worse") else "white"
        ax.plot(100 * row["difference"], y, "o", color=line.colour, markerfacecolor=face)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_yticks(range(len(tested)), [short(f"{line.level}-{line.name}") for line in tested])
    ax.set(xlabel="Area under the learning curve, minus random's (UAR points)", ylim=(len(tested) - 0.4, -0.6))
    caption = (
        "Each ranking against random selection at its level, paired by seed, with unadjusted intervals. "
        "A filled point is significant after Holm's adjustment."
    )
    return Plot("against random", caption, figure)
