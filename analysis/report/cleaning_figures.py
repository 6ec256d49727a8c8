"""Figure 1 of Erdem et al. (2010): UAR against the number of mixtures, with and without cleaning."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from analysis.report.style import GREY, PALETTE, Plot, legend, panels, short
from analysis.summary import cleaning_families, mixtures_of

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot


def plots(snapshot: "Snapshot") -> Iterator[Plot]:
    families = {key: pairs for key, pairs in cleaning_families(snapshot).items() if len(pairs) > 1}
    for name in dict.fromkeys(name for name, _ in families):
        own = {family: pairs for (cleaning, family), pairs in families.items() if cleaning == name}
        figure, axes = panels(len(own), sharey=True)
        handles = {}
        for ax, (family, pairs) in zip(axes, own.items(), strict=True):
            mixtures = [mixtures_of(row["model"])[1] for row, _ in pairs]
            arms = {
                "all data": ([row["baseline_uar"] for row, _ in pairs], "o-", "black"),
                name: ([row["uar"] for row, _ in pairs], "s-", PALETTE[1]),
                "as many dropped at random": (
                    [c["baseline_uar"] if c else float("nan") for _, c in pairs],
                    "^--",
                    GREY,
                ),
            }
            for label, (uars, marks, colour) in arms.items():
                [handles[label]] = ax.plot(mixtures, [100 * uar for uar in uars], marks, color=colour, markersize=4)
            ax.set(title=short(family), xlabel="Mixtures per state", xticks=mixtures)
        for ax in axes[::3]:
            ax.set_ylabel("Test UAR (%)")
        legend(figure, handles)
        caption = f"As Figure 1 of Erdem et al. (2010): mean test UAR across seeds, with and without {name}."
        yield Plot(f"uar by mixtures {name}", caption, figure)
