"""The one form that every corpus is read into."""

import math
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from study.corpus.sheet import Sheet

Seconds = float


class Clip(NamedTuple):
    """A stretch of one recording."""

    path: str
    start: Seconds = 0.0
    end: Seconds | None = None  # None: to the file's end
    channel: int | None = None  # None: the mix of all


class Utterance(NamedTuple):
    id: str
    clip: Clip
    speaker: str
    label: str
    agreement: float = math.nan
    part: str = ""  # in the corpus's own split
    row: int = 0  # in the manifest's file, if there is one


@dataclass
class Manifest:
    title: str
    utterances: list[Utterance] = field(default_factory=list)
    left_out: list[tuple[Utterance, str]] = field(default_factory=list)  # with the reason
    notes: list[str] = field(default_factory=list)
    sheet: Sheet | None = None  # the user's own rows and columns

    def add(self, utterance: Utterance, unless: str = "") -> None:
        """Adds the utterance, or records `unless` as the reason for leaving it out."""
        if unless:
            self.left_out.append((utterance, unless))
        else:
            self.utterances.append(utterance)


def tidy(name: str) -> str:
    """A label or speaker as it looks: no stray or invisible spaces, and accents in one encoding."""
    return " ".join(unicodedata.normalize("NFC", name).replace("\u200b", "").replace("\ufeff", "").split())
