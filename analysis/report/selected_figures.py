"""Figures 2 and 3 of Le and Mower Provost (2015): what the selected data were like."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.ticker import MaxNLocator

from analysis.choice import best_full
from analysis.curves import Curve
from analysis.report.style import Plot, legend, line_style, panels, short
from analysis.selected import Selected

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

_BINS = 20
_MEASURES = ("Mean pitch", "Spread of pitch", "Mean intensity", "Spread of intensity")


def plots(snapshot: "Snapshot") -> Iterator[Plot | str]:
    """The paper shows the descending ranking, under which agreement falls from left to right. Failing that, another."""
    full = best_full(snapshot)
    curves = sorted(
        (curve for curve in snapshot.curves if curve.selects),
        key=lambda c: (
            not full or c.key.model != full.key.model,
            not c.key.strategy.endswith("-descending"),
            c.key.strategy.endswith("-random"),
        ),
    )
    if not curves:
        return
    by_utterance = [curve for curve in curves if curve.key.strategy.startswith("ucb-")][:1]
    by_window = [curve for curve in curves if not curve.key.strategy.startswith("ucb-")][:1]
    selected = Selected(snapshot)
    if len(snapshot.table("prosody")):
        yield _prosody(selected, by_utterance + by_window)
    elif snapshot.folder.header["identity"]["features.kind"] == "table":
        yield "The figure of pitch and intensity is missing, because a study on a table of features reads no audio."
    else:
        yield (
            "The figure of pitch and intensity is missing, because the study ran without the prosody extra. Install it "
            "(pip install '.[prosody]') and run `emosift resume`, which measures them and trains nothing again."
        )
    yield (
        _positions(selected, by_window[0])
        if by_window
        else "No strategy selected windows, so there is no figure of their positions."
    )


def _prosody(selected: Selected, curves: list[Curve]) -> Plot:
    figure, axes = panels(4 * len(curves), columns=4, height=2.4)
    handles = {}
    for row, curve in enumerate(curves):
        iterations = curve.test.shape[1] - 1
        values = selected.prosody(curve.key, iterations)
        for column, (ax, measure) in enumerate(zip(axes[4 * row :], _MEASURES, strict=False)):
            for index, name in enumerate(selected.classes):
                x = np.arange(1, iterations + 1)
                [handles[name]] = ax.plot(
                    x, values[index, :, column], marker=".", markersize=3, linewidth=1.2, **line_style(index)
                )
            ax.set(title=short(curve.key.strategy, 24), xlabel="Iteration", ylabel=f"{measure} (0 to 1)")
            ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend(figure, handles)
    caption = (
        "As Figure 2 of Le and Mower Provost (2015): the utterances or windows added at each iteration, by class. "
        "Values are z-normalised by speaker and squashed by a sigmoid, so a mean of 0.5 is the speaker's own. "
        f"A class has no point where none of it was added. Model: {curves[0].key.model}."
    )
    return Plot("pitch and intensity", caption, figure)


def _positions(selected: Selected, curve: Curve) -> Plot:
    iterations = curve.test.shape[1] - 1
    shares = 100 * selected.positions(curve.key, iterations, _BINS)
    figure, axes = panels(len(selected.classes), columns=4, height=2.3)
    top = np.nanpercentile(shares, 99)
    for ax, name, grid in zip(axes, selected.classes, shares, strict=True):
        image = ax.imshow(
            grid.T, "cividis", aspect="auto", origin="lower", extent=(0.5, iterations + 0.5, 0, 100), vmin=0, vmax=top
        )
        ax.set(title=short(name, 24), xlabel="Iteration")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    for ax in axes[::4]:
        ax.set_ylabel("Place in utterance (%)")
    figure.colorbar(image, ax=axes, label="Share of the windows (%)", extend="max", aspect=30)
    caption = (
        "As Figure 3 of Le and Mower Provost (2015): "
        f"where in their utterances lie the windows that {curve.key.strategy} "
        f"added at each iteration. Lighter is more, an even spread is {100 // _BINS}%, "
        f"and white means that none of the class was added. Model: {curve.key.model}."
    )
    return Plot("window positions", caption, figure)
