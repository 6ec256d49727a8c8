"""Filling the cache: each clip is decoded once, on all cores. Decoding, FFTs and hashing all release the GIL."""

import hashlib
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from study.allocation import cpus
from study.corpus.audio import RATE, AudioError, decode
from study.corpus.manifest import Clip
from study.features.cache import Entry, Shelf
from study.progress import progress
from trainables.data import Floats

Compute = Callable[[Iterable[Floats]], Iterable[Floats]]
_JOB = 32  # clips


@dataclass(frozen=True)
class Extractor:
    name: str  # of its shelf; a change to the features needs a new one
    width: int
    compute: Compute  # from clips' samples to each one's [frames, width]
    threads: int | None = None
    job: int = _JOB


def file_digests(paths: Iterable[str]) -> dict[str, str | AudioError]:
    """A digest of each file's bytes. It is remembered under the file's status, which any write changes."""
    digests: dict[str, str | AudioError] = {}
    unseen = {}
    with Shelf("files-1") as known:
        for path in dict.fromkeys(paths):
            try:
                status = os.stat(path)
            except (OSError, ValueError) as error:
                digests[path] = AudioError("missing" if isinstance(error, FileNotFoundError) else str(error))
                continue
            key = f"{path!r} {status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            if not stat.S_ISREG(status.st_mode):
                digests[path] = AudioError("not a file")
            elif key in known.entries:
                digests[path] = known.entries[key].digest
            else:  # a file written just now could change again within its time stamp's resolution
                unseen[path] = key if time.time() - status.st_ctime > 2 else None
        with _threads() as pool:
            jobs = _jobs(list(unseen))
            for job, results in zip(jobs, pool.map(lambda job: list(map(_file_digest, job)), jobs), strict=True):
                for path, digest in zip(job, results, strict=True):
                    digests[path] = digest
                    if isinstance(digest, str) and (remembered := unseen[path]):
                        known.add(remembered, Entry(digest))
    return digests


def _file_digest(path: str) -> str | AudioError:
    try:
        with open(path, "rb", buffering=0) as file:
            digest = hashlib.sha256()
            while piece := file.read(1 << 20):
                digest.update(piece)
            return digest.hexdigest()[:32]
    except OSError as error:
        return AudioError(f"cannot be read: {error.strerror}")


def clip_keys(clips: Sequence[Clip]) -> list[str | AudioError]:
    """What each clip is cached under: its file's content and its place in the file, never its name or label."""
    digests = file_digests(clip.path for clip in clips)
    return [
        digest
        if isinstance(digest := digests[clip.path], AudioError)
        else f"{digest} {clip.start} {clip.end} {clip.channel}"
        for clip in clips
    ]


def extract(clips: dict[str, Clip], extractor: Extractor, shelf: Shelf) -> dict[str, AudioError]:
    """Adds the clips that the shelf lacks, in the order given. Gives the faults of those that cannot be decoded."""
    faults = {}

    def work(keys: list[str]) -> list[tuple[str, Entry, Floats]]:
        entries = {}

        def readable() -> Iterator[Floats]:
            for key, samples in zip(keys, decode(clips[key] for key in keys), strict=True):
                if isinstance(samples, AudioError):
                    faults[key] = samples
                else:
                    digest = hashlib.sha256(samples.data).hexdigest()[:32]
                    entries[key] = Entry(digest, len(samples) / RATE, silent=bool(np.ptp(samples) < 2**-14))
                    yield samples

        features = list(extractor.compute(readable()))
        return [(k, e._replace(frames=len(f)), f) for (k, e), f in zip(entries.items(), features, strict=True)]

    if missing := [key for key in clips if key not in shelf.entries]:
        title = f"Extracting {extractor.name.partition('-')[0]}"
        with shelf, threadpool_limits(1), _threads(extractor.threads) as pool, progress(title, len(missing)) as bar:
            for results in pool.map(work, _jobs(missing, extractor.job)):
                for result in results:
                    shelf.add(*result)
                bar.advance(len(results))
    return faults


def _jobs(items: list[str], size: int = _JOB) -> list[list[str]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


@contextmanager
def _threads(count: int | None = None) -> Iterator[ThreadPoolExecutor]:
    pool = ThreadPoolExecutor(count or min(cpus(), 16))
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
