"""What a corpus's folder holds, however it has been rearranged."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from study.corpus.manifest import Clip, Manifest
from study.errors import InputError
from study.spec.sections import CorpusSection

# Best first, for a clip that is there in several formats.
AUDIO = (".wav", ".flac", ".aiff", ".aif", ".sph", ".w64", ".caf", ".au", ".opus", ".ogg", ".oga", ".mp3")


@dataclass(frozen=True)
class Folder:
    path: Path
    audio: dict[str, str] = field(default_factory=dict)  # one path for each file name without its extension
    others: list[str] = field(default_factory=list)  # shallowest first

    def clip(self, name: str) -> Clip:
        """A clip that is not there gets a path all the same, and so is reported with the other missing files."""
        return Clip(self.audio.get(name) or str(self.path / f"{name}.wav"))

    def find(self, pattern: str) -> list[Path]:
        return [Path(path) for path in self.others if re.fullmatch(pattern, os.path.basename(path), re.IGNORECASE)]

    def require(self, pattern: str, name: str) -> list[Path]:
        if not (found := self.find(pattern)):
            raise InputError(f"{self.path}: the labels are in {name}, which is not in this folder or below it")
        return found


@dataclass(frozen=True)
class Layout:
    title: str
    pattern: str  # of its clips' file names, without the extension
    read: Callable[[Folder, Manifest, CorpusSection], None]  # given a folder that holds only such clips
    labels: tuple[str, ...] = ()  # the choices for `corpus.labels`


def scan(path: Path) -> Folder:
    files, seen = [], set()
    for parent, folders, names in os.walk(path, followlinks=True, onerror=_refuse):
        real = os.path.realpath(parent)
        folders[:] = [] if real in seen else sorted(f for f in folders if f[0] != "." and f != "__MACOSX")
        files += [os.path.join(parent, name) for name in names if name[0] != "." and real not in seen]
        seen.add(real)
    folder, best = Folder(path), dict[str, int]()
    for file in sorted(files, key=lambda file: (file.count(os.sep), file)):
        name, suffix = os.path.splitext(os.path.basename(file))
        if suffix.lower() not in AUDIO:
            folder.others.append(file)
        elif AUDIO.index(suffix.lower()) < best.get(name, len(AUDIO)):
            folder.audio[name], best[name] = file, AUDIO.index(suffix.lower())
    return folder


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: cannot list the folder: {error.strerror}")
