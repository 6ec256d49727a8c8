"""The one writer of a results folder."""

from study.store.claim import check_claim
from study.store.writer import Store

__all__ = ["Store", "check_claim"]
