"""The demo's corpus and study file. They are kept in the feature cache, and made again if it is emptied."""

import io
from pathlib import Path

import soundfile

from analysis.folder import Folder
from analysis.sheets import as_csv
from analysis.writing import write_file
from study.corpus.audio import RATE
from study.corpus.synthetic import synthesise
from study.features.cache import cache_folder
from study.progress import say

_STUDY = """\
# The demo. Its corpus is synthetic, and its models are far smaller than the papers'.
corpus: {path: synthetic speech.csv, noise: 0.15}
split: {validation: [s08, s09, s10], test: [s11, s12, s13, s14, s15]}
features: {kind: mfcc, normalize: speaker}
model: {kind: hmm-ann, hidden: 32, batch: 256, rate: 0.05, min_rate: 0.005}
selection: {levels: [ucb, sucb], rankings: [ascending, descending, uniform, random], initial: 0.08, iterations: 7}
cleaning: {methods: [ransac, consensus], draws: 20, search_model: {mixtures: 4}, rounds: 2, parts: 4}
seeds: 8
"""


def demo_study() -> Path:
    say("Synthesising a corpus of speech-like sounds. A seventh of its training labels will be flipped on purpose")
    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    folder, rows = Folder(cache_folder() / "demo-1"), []
    present = set(folder.names())
    for name, speaker, label, samples in synthesise(speakers=16, each=5):
        rows.append([f"{name}.wav", speaker, label])
        if f"{name}.wav" not in present:
            soundfile.write(content := io.BytesIO(), samples, RATE, format="WAV")
            write_file(folder, f"{name}.wav", content.getvalue())
    write_file(folder, "synthetic speech.csv", as_csv(["path", "speaker", "label"], rows).encode())
    write_file(folder, "study.yaml", _STUDY.encode())
    return Path(folder.path("study.yaml"))
