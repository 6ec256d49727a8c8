"""From a study file to stored results.

>>> import study
>>> results = study.run("study.yaml", out="results")  # doctest: +SKIP
"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from study.errors import InputError, TrialsFailedError

if TYPE_CHECKING:
    from analysis import Results

__all__ = ["InputError", "TrialsFailedError", "resume", "run"]


def run(
    study_file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    address: str | None = None,
    verbose: bool = False,
) -> "Results":
    """Runs the trials that `out`, a folder or URI, does not hold yet.

    Uses the caller's Ray if that is running, else the cluster at `address` or RAY_ADDRESS, else an embedded Ray.
    `verbose` shows Ray's own log. Raises InputError for bad input, ResultsError if `out` cannot be read or written,
    and TrialsFailedError, after the other trials have run, if some kept failing.
    """
    from analysis.folder import Folder
    from study.runner import run_study
    from study.spec import read_study

    return run_study(read_study(Path(study_file)), Folder(out), address, verbose)


def resume(out: str | os.PathLike[str], *, address: str | None = None, verbose: bool = False) -> "Results":
    """As `run`, with the study file that `out` holds."""
    from analysis.folder import Folder
    from study.runner import run_study, stored_study

    folder = Folder(out)
    return run_study(stored_study(folder), folder, address, verbose)
