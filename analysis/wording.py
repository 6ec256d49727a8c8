"""How numbers and strategies are written, the same in the terminal, the report and its tables."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

NONE = "-"


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""


def percent(share: float | None, digits: int = 1) -> str:
    return NONE if share is None else f"{100 * share:.{digits}f}"


def points(difference: float | None) -> str:
    return NONE if difference is None else f"{100 * difference + 0:+.2f}".replace("-0.00", "+0.00")


def interval(low: float | None, high: float | None) -> str:
    return NONE if low is None else f"{points(low)} to {points(high)}"


def p_value(p: float | None) -> str:
    if p is None:
        return NONE
    return "<1e-307" if p <= sys.float_info.min else f"{p:.3f}" if p >= 0.001 else f"{p:.1e}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}{'es' if noun.endswith('s') else 's'}"


def strategy_name(row: Mapping[str, Any], among: Iterable[Mapping[str, Any]]) -> str:
    """With those of its settings that tell it from its namesakes."""
    variants = {other["variant"] for other in among if other["strategy"] == row["strategy"]}
    shared = set.intersection(*(set(variant.split(",")) for variant in variants | {row["variant"]}))
    own = ",".join(setting for setting in row["variant"].split(",") if setting not in shared)
    return f"{row['strategy']} ({own or 'default'})" if len(variants) > 1 else str(row["strategy"])
