"""The sections whose settings belong to `trainables`: model, selection and cleaning. A list makes a grid."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from study import limits
from study.errors import InputError, unknown
from study.spec.rankings import read_ranking
from study.spec.sections import Range
from study.spec.validation import check_keys, listed, mapping, validated
from trainables.cleaning import CLEANINGS, Cleaning
from trainables.models import MODELS, Model
from trainables.selection import LEVELS, Selection
from trainables.settings import Settings

S = TypeVar("S", bound=Settings)
T = TypeVar("T")
_RANKINGS = ["ascending", "descending", "median", "uniform", "random"]


@dataclass(frozen=True)
class Space:
    """The models among which a search chooses."""

    start: Model  # the default setting, moved inside the space
    dimensions: Mapping[str, Range | list[Any]]


def _defaults(kind: type[Settings]) -> dict[str, Any]:
    return {item.name: item.default for item in fields(kind) if item.metadata}


def grid(kind: type[S], values: dict[str, Any], where: str, **fixed: Any) -> list[S]:
    """One `kind` for every combination of the listed values."""
    defaults, choices = _defaults(kind), {}
    check_keys(values, defaults, where)
    for key, value in values.items():
        choices[key] = listed(value)
        if not choices[key]:
            raise InputError(f"{where}.{key} is an empty list")
        if isinstance(default := defaults[key], Settings):
            inner = f"{where}.{key}"
            choices[key] = [one for item in choices[key] for one in grid(type(default), mapping(item, inner), inner)]
    if (size := math.prod(map(len, choices.values()))) > limits.TRIALS:
        raise InputError(f"{where} makes a grid of {size:,} settings, past the limit of {limits.TRIALS:,} trials")
    combinations = (dict(zip(choices, chosen, strict=True)) for chosen in product(*choices.values()))
    return [validated(kind, combination | fixed, where) for combination in combinations]


def _choose(what: str, name: Any, known: Mapping[str, T], where: str) -> T:
    if not isinstance(name, str) or name not in known:
        raise InputError(f"{where}: {unknown(what, name, known)}")
    return known[name]


def _names(values: dict[str, Any], key: str, default: list[str], where: str) -> list[Any]:
    if not (names := listed(values.pop(key, default))):
        raise InputError(f"{where}.{key} is an empty list")
    return names


def read_models(section: Any, default_kind: str) -> list[Model] | Space:
    models: list[Model] = []
    for entry in listed(section) or [None]:
        values = mapping(entry, "model")
        check_keys(values, ["kind", *(key for kind in MODELS.values() for key in _defaults(kind))], "model")
        kind = _choose("kind", values.pop("kind", default_kind), MODELS, "model")
        if any(isinstance(value, dict) for value in values.values()):
            if len(listed(section)) > 1:
                raise InputError("model: a search with ranges covers one kind of model, not a list of them")
            return _space(kind, values)
        models += grid(kind, values, f"model ({kind.kind})")
    return list(dict.fromkeys(models))


def _space(kind: type[Model], values: dict[str, Any]) -> Space:
    defaults = _defaults(kind)
    check_keys(values, defaults, "model")
    dimensions: dict[str, Any] = {
        k: validated(Range, v, f"model.{k}") for k, v in values.items() if isinstance(v, dict)
    }
    corners = grid(kind, values | {key: [span.low, span.high] for key, span in dimensions.items()}, "model")
    start = {}
    for key, value in sorted(values.items()):
        seen = sorted({getattr(corner, key) for corner in corners})
        if isinstance(value, dict):
            start[key] = min(max(defaults[key], seen[0]), seen[-1])
        elif len(seen) > 1:
            dimensions[key], start[key] = seen, defaults[key] if defaults[key] in seen else seen[0]
    return Space(replace(corners[0], **start), dict(sorted(dimensions.items())))


def read_selections(section: Any, by_window: bool, folder: Path) -> list[Selection]:
    """`by_window` says whether the features and models have windows to select, and so sets the default levels."""
    values = mapping(section, "selection")
    check_keys(values, ["levels", "rankings", *_defaults(Selection)], "selection")
    levels = _names(values, "levels", list(LEVELS) if by_window else ["ucb"], "selection")
    rankings = [
        one for entry in _names(values, "rankings", _RANKINGS, "selection") for one in read_ranking(entry, folder)
    ]
    steps = mapping(values.pop("step", None), "selection.step")
    check_keys(steps, ["utterances", "windows"], "selection.step")
    selections = []
    for level in levels:
        unit, own = _choose("level", level, LEVELS, "selection.levels").unit, values
        if steps:
            if unit not in steps:
                raise InputError(f"selection.step needs a number of {unit} for the level {level}")
            own = {"iterations": None, **values, "step": steps[unit]}
        settings = grid(Selection, own, "selection", level=level, ranking=rankings[0])
        selections += [replace(selection, ranking=ranking) for ranking in rankings for selection in settings]
    return list({(one.strategy, one.described()): one for one in selections}.values())


def read_cleanings(section: Any) -> list[Cleaning]:
    values = mapping(section, "cleaning")
    check_keys(values, ["methods", *(key for kind in CLEANINGS.values() for key in _defaults(kind))], "cleaning")
    names = _names(values, "methods", ["ransac"], "cleaning")
    kinds = [_choose("method", name, CLEANINGS, "cleaning.methods") for name in names]
    for key in values:
        if not any(key in _defaults(kind) for kind in kinds):
            raise InputError(f"cleaning: {key} is not a setting of {' or '.join(names)}")
    cleanings = [grid(kind, {k: v for k, v in values.items() if k in _defaults(kind)}, "cleaning") for kind in kinds]
    return list(dict.fromkeys(one for settings in cleanings for one in settings))
