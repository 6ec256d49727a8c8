"""What all figures share. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analysis.curves import Floats
from analysis.significance import t_quantile

SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # users' labels stay text
    "text.usetex": False,
    "font.size": 9,
    "savefig.dpi": 160,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000", "#f0e442")
GREY = "#777777"
DASHES = ("-", "--", ":", "-.")
_RANKINGS = dict(zip(("uniform", "ascending", "median", "descending", "coverage"), PALETTE, strict=False)) | {
    "random": GREY
}


class Plot(NamedTuple):
    name: str  # of its files
    caption: str
    figure: Figure


def ranking_colours(rankings: Sequence[str]) -> dict[str, str]:
    """Ours always have the same colour. Users' own share the rest."""
    spare = PALETTE[5:]
    return _RANKINGS | {name: spare[i % len(spare)] for i, name in enumerate(sorted(set(rankings) - _RANKINGS.keys()))}


def line_style(index: int) -> dict[str, Any]:
    return {"color": PALETTE[index % len(PALETTE)], "linestyle": DASHES[index // len(PALETTE) % len(DASHES)]}


def panels(count: int, columns: int = 3, height: float = 3.0, **sharing: Any) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((min(10, 2.2 + 3.4 * columns), 0.6 + height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def legend(figure: Figure, handles: Mapping[str, Any]) -> None:
    columns = max(1, int(figure.get_figwidth() * 13 / (8 + max(len(short(name)) for name in handles))))
    figure.legend(list(handles.values()), list(map(short, handles)), loc="outside lower center", ncols=columns)


def short(text: str, limit: int = 40) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def half_width(values: Floats, alpha: float) -> Floats:
    """Of the t interval of the mean over the first axis; 0 for one seed."""
    if len(values) < 2:
        return np.zeros(values.shape[1:])
    return np.asarray(t_quantile(1 - alpha / 2, len(values) - 1) * values.std(axis=0, ddof=1) / math.sqrt(len(values)))
