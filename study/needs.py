"""What a study needs in time, memory and disk, roughly."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.folder import Folder
from study import allocation
from study.errors import InputError
from study.inputs import Inputs
from study.plan import Planned
from trainables.data import Device

_DRIVER, _WORKER = 800 << 20, 400 << 20  # Ray's own processes count with the driver
_PER_WINDOW = 80  # bytes of a trial's indices, scores and masks


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{max(1, round(count / 1e6))} MB"


@dataclass(frozen=True)
class Needs:
    core_seconds: float
    feature_bytes: int
    trial_bytes: int
    disk_bytes: int

    @classmethod
    def of(cls, inputs: Inputs, trials: Sequence[Planned]) -> "Needs":
        corpus, folds = inputs.outline
        disk = 0
        for planned in trials:
            fold, by_window = folds[planned.trial.fold], planned.trial.method.strategy.startswith(("sucb-", "sus-"))
            disk += 12_000 + planned.iterations * (200 + len(fold.test) // 2) + 8 * len(fold.train)
            disk += len(corpus.frames) if by_window else 0
        own = min(inputs.feature_bytes, Device().budget) + _PER_WINDOW * len(corpus.frames)
        return cls(sum(planned.seconds for planned in trials), inputs.feature_bytes, _WORKER + own, disk)

    def memory(self, trials: int) -> int:
        """With so many trials at once. The features are there twice only while they are handed to Ray."""
        return _DRIVER + self.feature_bytes + max(self.feature_bytes, trials * self.trial_bytes)

    def trials_at_once(self) -> int:
        """As many as this machine's memory holds."""
        return max(1, (allocation.memory() - _DRIVER - self.feature_bytes) // self.trial_bytes)

    def refuse_what_cannot_fit(self, folder: Folder, trials_here: int) -> None:
        if self.memory(trials_here) > allocation.memory():
            raise InputError(
                f"the study needs about {size(self.memory(trials_here))} of memory ({size(self.feature_bytes)} of "
                f"features), and this process may use {size(allocation.memory())}. Use a larger machine or allocation"
            )
        if folder.local:
            existing = next(path for path in (Path(folder.root), *Path(folder.root).parents) if path.exists())
            if self.disk_bytes > (free := shutil.disk_usage(existing).free):
                raise InputError(
                    f"{folder.shown}: the results need about {size(self.disk_bytes)}, and the disk has no space for "
                    f"them ({free:,} bytes free). Make room, or choose another --out"
                )
