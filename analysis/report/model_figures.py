"""The search's progress, and the confusions of the best model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from analysis.choice import best_full
from analysis.curves import WHOLE_SEEDS, Curve
from analysis.report.style import PALETTE, Plot, legend, panels, short

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot


def plots(snapshot: "Snapshot") -> Iterator[Plot]:
    if tried := snapshot.rows("from searches"):
        yield _search(tried)
    if full := best_full(snapshot):
        yield _confusion(snapshot, full)


def _search(tried: list[dict[str, Any]]) -> Plot:
    figure, [ax] = panels(1)
    numbers, uars = [row["number"] for row in tried], [100 * row["validation_uar"] for row in tried]
    [each] = ax.plot(numbers, uars, "o", color=PALETTE[0], markersize=4)
    [best] = ax.step(numbers, np.maximum.accumulate(uars), where="post", color=PALETTE[1])
    ax.set(xlabel="Search trial", ylabel="Validation UAR (%)")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(figure, {"setting": each, "best so far": best})
    return Plot(
        "search", "The hyperparameter search, which starts from the default setting and sees no test data.", figure
    )


def _confusion(snapshot: "Snapshot", full: Curve) -> Plot:
    classes = snapshot.folder.header["identity"]["corpus.classes"]
    trials = snapshot.rows(
        f"select trial from ({WHOLE_SEEDS}) where strategy = 'full' and model = $model", model=full.key.model
    )
    predicted = snapshot.of_trials("predictions", [row["trial"] for row in trials])
    counts = np.zeros((len(classes), len(classes)))
    for row in snapshot.rows("select label, predicted, count(*) as times from made group by all", made=predicted):
        counts[classes.index(row["label"]), classes.index(row["predicted"])] = row["times"]
    tested = counts.any(axis=1)
    shares = 100 * counts[tested] / counts[tested].sum(axis=1, keepdims=True)
    names = [short(name, 20) for name in classes]
    side = 1.8 + 0.42 * len(classes) + 0.05 * max(map(len, names))
    figure, [ax] = panels(1)
    figure.set_size_inches(side + 1, side)
    image = ax.imshow(shares, "Blues", vmin=0, vmax=100, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        ax.text(column, row, f"{share:.0f}", ha="center", va="center", color="white" if share > 55 else "black")
    ax.set_xticks(range(len(names)), names, rotation=40, ha="right", rotation_mode="anchor")
    ax.set_yticks(range(len(shares)), [names[index] for index in np.flatnonzero(tested)])
    ax.set(xlabel="Predicted class", ylabel="Label")
    figure.colorbar(image, label="Share of the label's utterances (%)")
    caption = (
        "Confusions on the test set with all the training data, over all seeds; the diagonal is recall. Model: "
        f"{full.key.model}."
    )
    return Plot("confusion", caption, figure)
