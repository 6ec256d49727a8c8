"""Clips as 16 kHz mono samples."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
import soundfile
import soxr

from study import limits
from study.corpus.manifest import Clip
from trainables.data import Floats

RATE = 16_000
_OVERHANG = 0.05  # seconds by which a rounded end may pass the file's
_STREAMED = 0x7FFF0000  # a WAV written to a pipe declares a size from here up, for want of the real one


class AudioError(Exception):
    """Why a clip cannot be used."""


def decode(clips: Iterable[Clip]) -> Iterator[Floats | AudioError]:
    """Each clip's samples, or its fault. Neighbours from one recording share one opening, and only they are read."""
    for path, group in groupby(clips, key=lambda clip: clip.path):
        try:
            file = _open(path)
        except AudioError as error:
            yield from (error for _ in group)
            continue
        with file:
            for clip in group:
                try:
                    yield _read(file, clip)
                except AudioError as error:
                    yield error
                except soundfile.LibsndfileError as error:
                    yield AudioError(f"truncated or damaged ({error.error_string.strip()})")


def _open(path: str) -> soundfile.SoundFile:
    try:
        file = soundfile.SoundFile(os.fsencode(path))
    except (soundfile.LibsndfileError, TypeError):
        with open(path, "rb") as raw:
            start = raw.read(40)
        if start.startswith(b"version https://git-lfs"):
            raise AudioError("a Git LFS pointer, not the audio; run `git lfs pull`") from None
        raise AudioError(
            "not audio, or damaged, or in a format other than WAV, FLAC, Ogg, MP3, AIFF or SPHERE"
            if start
            else "an empty file"
        ) from None
    # libsndfile reads what there is of a cut file, and says so only in its log.
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info)
    if (sizes and int(sizes[2]) + 2 < int(sizes[1]) < _STREAMED) or "end-of-stream" in file.extra_info.lower():
        file.close()
        raise AudioError("truncated: the file ends before its audio does")
    return file


def _read(file: soundfile.SoundFile, clip: Clip) -> Floats:
    rate, length = file.samplerate, file.frames / file.samplerate
    if not file.frames:
        raise AudioError("holds no samples")
    if clip.start >= length or (clip.end or 0) > length + _OVERHANG:
        raise AudioError(f"the segment from {clip.start:g} s passes the file's end at {length:g} s; times are seconds")
    if clip.channel is not None and clip.channel >= max(file.channels, 2):
        raise AudioError(f"has no channel {clip.channel}: channels count from 0, and it has {file.channels}")
    first, last = (
        round(clip.start * rate),
        file.frames if clip.end is None else min(file.frames, round(clip.end * rate)),
    )
    if last - first > limits.UTTERANCE_SECONDS * rate:
        raise AudioError(f"longer than the limit of {limits.UTTERANCE_SECONDS} s for an utterance; list its segments")
    if file.tell() != first:
        file.seek(first)
    samples = file.read(last - first, dtype="float32", always_2d=True)
    # An MP3's length can be an estimate.
    if len(samples) < (last - first) * (0.9 if file.format == "MP3" else 1):
        raise AudioError("truncated: the file ends before its audio does")
    mono = (
        samples[:, 0] if file.channels == 1 else samples.mean(1) if clip.channel is None else samples[:, clip.channel]
    )
    if not len(mono):
        raise AudioError("the segment holds no samples")
    if not np.abs(mono).max() < 1e10:
        raise AudioError("has samples that are NaN, infinite or absurdly large")
    return np.ascontiguousarray(mono if rate == RATE else soxr.resample(mono, rate, RATE))
