"""From a results folder to answers. Nothing here loads torch or Ray."""

from analysis.errors import ResultsError
from analysis.results import Results, load
from analysis.significance import mcnemar, mood

__all__ = ["Results", "ResultsError", "load", "mcnemar", "mood"]
