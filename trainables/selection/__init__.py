"""Agreement-based data selection (Le and Mower Provost 2015)."""

from trainables.selection.instances import Candidates
from trainables.selection.levels import LEVELS
from trainables.selection.loop import Selection
from trainables.selection.rankings import RANKINGS, Ranking

__all__ = ["LEVELS", "RANKINGS", "Candidates", "Ranking", "Selection"]
