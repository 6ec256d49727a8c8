"""The errors that a user can mend, and the wording that they share."""

import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analysis import Results


class InputError(ValueError):
    """A fault in the study file, the corpus or the command. The message names the file, row or key."""


class TrialsFailedError(RuntimeError):
    """Some trials kept failing. The others are stored, and `results` holds them."""

    def __init__(self, message: str, results: "Results") -> None:
        super().__init__(message)
        self.results = results


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """A message for a name that is not among `known`, with the nearest that is."""
    names = list(known)
    folded = {candidate.casefold(): candidate for candidate in names}
    if nearest := difflib.get_close_matches(str(name).casefold(), folded, n=1):
        return f"unknown {what} {name!r}. Did you mean {folded[nearest[0]]!r}?"
    return f"unknown {what} {name!r}. The choices are: {some(names, 30)}"


def some(items: Iterable[object], limit: int = 10) -> str:
    """The first few items, and how many more there are."""
    texts = list(map(str, items))
    return ", ".join(texts[:limit]) + (f" and {len(texts) - limit:,} more" if len(texts) > limit else "")


def refuse_all(heading: str, problems: list[str], advice: str = "") -> None:
    """Raises one InputError for all the problems, if there are any, so that the user can mend them in one go."""
    if problems:
        raise InputError("\n".join(filter(None, [f"{heading}:", *(f"  {line}" for line in problems), advice])))


def missing_extra(what: str, extra: str) -> str:
    return f"{what} needs the {extra} extra. In emosift's folder, run: pip install '.[{extra}]'"
