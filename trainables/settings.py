"""Settings of models and strategies, and the names that results know them by."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

T = TypeVar("T")


def setting(default: T, *, named: bool = False, **bounds: float) -> T:
    """A field that a study file may set, within `bounds` (ge, gt, le, lt). A `named` one shows even at its default."""
    finite = {"allow_inf_nan": False} if isinstance(default, float) else {}
    return field(default=default, metadata={"named": named, **bounds, **finite})


@dataclass(frozen=True)
class Settings:
    def described(self) -> str:
        """Such as `hidden=256,batch=128`. Different settings never have the same description."""
        values = ((item, getattr(self, item.name)) for item in fields(self) if item.metadata)
        return ",".join(
            f"{item.name}={text_of(value)}"
            for item, value in values
            if value != item.default or (item.metadata["named"] and value is not None)
        )


def text_of(value: Any) -> str:
    if isinstance(value, Settings):
        return f"[{value.described()}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(value).lower() if isinstance(value, bool) or value is None else str(value)
