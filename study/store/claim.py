"""Whether a study may write into a folder: it must be empty, or hold results of the same data."""

from pathlib import Path
from typing import Any

from analysis.folder import HEADER, LEASE, Folder
from study.errors import InputError, some
from study.store.lease import LOCK

_HARMLESS = {LOCK, LEASE, f".{LEASE}.partial", f".{HEADER}.partial", ".DS_Store", "lost+found"}
_DIGESTS = {
    "corpus": "the utterances, their audio or features, speakers, labels or agreement differ",
    "split": "utterances are in other parts",
    "features.name": "it is another model",
}


def check_claim(folder: Folder, identity: dict[str, Any] | None = None) -> None:
    """Raises InputError. Without `identity`, makes only the checks that need no corpus."""
    if folder.local and "runtime_resources" in Path(folder.root).parts:
        raise InputError(
            f"--out {folder.shown} is in the temporary folder of a Ray job, and would be deleted with it. "
            "Give an absolute path outside it, or a URI such as s3://bucket/results"
        )
    names = set(folder.names())
    if HEADER not in names:
        if foreign := sorted(names - _HARMLESS):
            raise InputError(
                f"{folder.shown} holds files that are not results: {some(foreign, 5)}. Choose a new or empty --out"
            )
        return
    stored = folder.header["identity"]
    for key, value in (identity or {}).items():
        if stored.get(key) != value:
            change = _DIGESTS.get(key, f"it was {stored.get(key)} and is now {value}")
            raise InputError(
                f"{folder.shown} holds results that cannot be mixed with this study's, because {key} has changed: "
                f"{change}. Undo the change, or choose another --out"
            )
