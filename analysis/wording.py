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
    """Rounded twice, so that a half goes the same way whatever order its mean was summed in."""
    return NONE if share is None else f"{round(100 * share, 9):.{digits}f}"


def points(difference: float | None) -> str:
    return NONE if difference is None else f"{round(100 * difference, 9):+.2f}".replace("-0.00", "+0.00")


def uar_points(margin: float) -> str:
    return f"{100 * margin:g} UAR point{'s' * (margin != 0.01)}"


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
