"""The public face of a results folder."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.contents import Contents, Status
from analysis.errors import ResultsError
from analysis.folder import Folder

if TYPE_CHECKING:
    import pandas as pd

    from analysis.snapshot import Snapshot


def load(location: str | os.PathLike[str], *, margin: float = 0.01, alpha: float = 0.05) -> "Results":
    """Opens a results folder or URI. Raises ResultsError if it is none.

    `margin` is the loss of UAR, from 0 to 1, within which a subset counts as matching the full set. `alpha` is the
    significance level of every test and interval.
    """
    return Results(Folder(location), margin, alpha)


class Results:
    """Every call reads the folder as it is then, so one object can follow a running study."""

    def __init__(self, folder: Folder, margin: float = 0.01, alpha: float = 0.05) -> None:
        if not 0 < margin < 0.5:
            raise ResultsError(f"margin is a UAR difference above 0 and below 0.5 (one point is 0.01), not {margin:g}")
        if not 0 < alpha < 0.5:
            raise ResultsError(f"alpha is a significance level above 0 and below 0.5, not {alpha:g}")
        self.folder, self.margin, self.alpha, self.header = folder, margin, alpha, folder.header

    def __repr__(self) -> str:
        return f"analysis.load({self.folder.shown!r})"

    def status(self) -> Status:
        return Contents(self.folder).status()

    def snapshot(self) -> "Snapshot":
        """The results at this moment, for several queries that must agree."""
        from analysis.snapshot import Snapshot

        return Snapshot(self.folder, self.margin, self.alpha)

    def query(self, sql: str) -> "pd.DataFrame":
        """Runs one SELECT in DuckDB's dialect. Raises ResultsError for any other statement, or a faulty one."""
        with self.snapshot().executing(sql) as answer:
            frame: pd.DataFrame = answer.df()
        return frame

    def findings(self) -> list[str]:
        """What the study found, in sentences."""
        from analysis.findings import findings

        return findings(self.snapshot())

    def report(self, to: str | os.PathLike[str] | None = None) -> str:
        """Writes report.html, with figures and tables beside it, into the results folder or `to`. Gives its path."""
        from analysis.report import write_report

        return write_report(self.snapshot(), self.folder if to is None else Folder(to))

    def export(
        self,
        strategy: str,
        to: str | os.PathLike[str],
        *,
        seed: int = 0,
        fold: int | None = None,
        model: str | None = None,
        variant: str | None = None,
        share: float | None = None,
        held_out: bool = False,
    ) -> str:
        """Writes a strategy's training set as a manifest, and says what it wrote. Raises ResultsError.

        A selection is taken at the iteration chosen on validation UAR, or at the first that has `share` of the
        training windows. `held_out` adds the validation and test utterances and a split column.
        """
        from analysis.export import export

        which = {"strategy": strategy, "model": model, "variant": variant, "fold": fold, "seed": seed}
        return export(self.snapshot(), which, Path(to), share, held_out)
