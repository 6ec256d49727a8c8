"""MFCCs against librosa, and `check` from 10,000 to 100,000 utterances."""

import librosa
import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from study.features.mfcc import mfcc
from tests.benchmarks.commands import timed, workspace
from tests.benchmarks.timing import figure, in_turn, show
from tests.files import write_csv, write_study


def librosa_mfcc(samples):
    emphasised = librosa.effects.preemphasis(samples)
    static = librosa.feature.mfcc(
        y=emphasised,
        sr=16000,
        n_mfcc=13,
        n_fft=512,
        win_length=400,
        hop_length=160,
        window="hamming",
        n_mels=23,
        lifter=22,
        center=False,
    )
    deltas = librosa.feature.delta(static, width=5, mode="nearest")
    return np.vstack([static, deltas, librosa.feature.delta(deltas, width=5, mode="nearest")]).T


def against_librosa(count, seconds):
    clips = list(np.random.default_rng(0).normal(0, 0.1, (count, int(16000 * seconds))).astype(np.float32))
    times = in_turn(lambda: list(map(mfcc, clips)), lambda: list(map(librosa_mfcc, clips)))
    show(f"MFCCs with deltas, {count} clips of {seconds} s", "librosa", *times)


def check_at_size(count):
    noise = (3000 * np.random.default_rng(0).standard_normal(count + 24_240)).astype(np.int16)
    with workspace() as folder:
        for index in range(count):  # 1.5 s, which is 150 frames
            soundfile.write(folder / f"{index}.wav", noise[index : index + 24_240], 16000)
        rows = [[f"{index}.wav", index % 97, index % 4] for index in range(count)]
        study = write_study(folder, write_csv(folder / "m.csv", ["path", "speaker", "label"], rows), split=None)
        figure(
            f"check on {count:,} files, whose features are {count * 150 * 39 * 4 / 1e6:,.0f} MB", timed("check", study)
        )
        timed("check", study)  # files younger than two seconds are hashed once more
        figure("  again, from the cache", timed("check", study))


if __name__ == "__main__":
    with threadpool_limits(1):
        for shape in [(300, 2.5), (1000, 0.7), (10, 90)]:
            against_librosa(*shape)
    for count in (10_000, 100_000):
        check_at_size(count)
