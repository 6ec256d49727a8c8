"""Finding training utterances whose labels should not be trusted."""

from trainables.cleaning.consensus import Consensus
from trainables.cleaning.interface import Cleaned, Cleaning
from trainables.cleaning.ransac import Ransac

CLEANINGS: dict[str, type[Cleaning]] = {method.name: method for method in (Ransac, Consensus)}

__all__ = ["CLEANINGS", "Cleaned", "Cleaning", "Consensus", "Ransac"]
