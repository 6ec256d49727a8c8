"""Turning a study file's text values into typed settings, with messages that name the key."""

from collections.abc import Collection
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from study.errors import InputError, unknown

T = TypeVar("T")


def mapping(value: Any, where: str) -> dict[str, Any]:
    """A section's keys and values. An empty section has its defaults."""
    if not isinstance(value, dict | None):
        raise InputError(f"{where} must hold keys and values, not {value!r}")
    return dict(value or {})


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def check_keys(values: dict[str, Any], known: Collection[str], where: str = "") -> None:
    for key in values:
        if key not in known:
            raise InputError(f"{where}{': ' if where else ''}{unknown('key', key, known)}")


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def validated(kind: type[T], values: Any, where: str = "") -> T:
    try:
        result: T = _adapter(kind).validate_python(values)  # type: ignore[arg-type]
    except ValidationError as failure:
        raise InputError("\n".join(dict.fromkeys(_line(error, where) for error in failure.errors()))) from None
    return result


def _line(error: Any, where: str) -> str:
    key = ".".join(str(part) for part in (where, *error["loc"]) if part and isinstance(part, str))
    if error["type"] == "missing":
        return f"{key} is required"
    if error["type"] == "value_error":
        message = str(error["ctx"]["error"])
    elif error["type"] == "model_type":
        message = f"must hold keys and values, not {error['input']!r}"
    else:
        message = error["msg"].removeprefix("Input ").partition(", unable to")[0]
        message += f", not {error['input']!r}" if error["input"] is not None else ", and is empty"
    return f"{key}: {message}" if key else message
