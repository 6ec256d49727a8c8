"""A small corpus of voiced, speech-like sounds, whose prosody and timbre depend on class and speaker."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from study.corpus.audio import RATE
from trainables.data import Floats
from trainables.randomness import stream


class Manner(NamedTuple):
    pitch: float  # octaves above the speaker's own
    melody: float  # octaves of movement
    tempo: float  # syllables a second
    effort: float  # 0 is soft and dull, 1 is loud and bright
    breath: float


MANNERS = {
    "anger": Manner(0.35, 0.22, 5.6, 0.85, 0.10),
    "happiness": Manner(0.45, 0.38, 5.0, 0.60, 0.20),
    "neutral": Manner(0.0, 0.12, 4.4, 0.40, 0.15),
    "sadness": Manner(-0.12, 0.07, 3.3, 0.20, 0.40),
}
_VOWELS = np.array([[730, 1090, 2440], [270, 2290, 3010], [300, 870, 2240], [530, 1840, 2480], [570, 840, 2410]])  # Hz
_BLOCK = 80  # samples over which the harmonics keep their strength


class Synthetic(NamedTuple):
    name: str
    speaker: str
    label: str
    samples: Floats


def synthesise(speakers: int, each: int, seconds: float = 1.0) -> Iterator[Synthetic]:
    """`each` utterances for every speaker and class. Some lean far towards another class, as real ones do."""
    for number, (label, manner), take in product(range(speakers), MANNERS.items(), range(each)):
        voice, rng = stream("voice", number), stream("utterance", number, label, take)
        other = np.array(list(MANNERS.values())[rng.integers(len(MANNERS))])
        blend = np.array(manner) + rng.beta(1, 4) * (other - np.array(manner))
        sound = _utterance(
            Manner(*blend * rng.normal(1, 0.12, len(blend))), voice, seconds * rng.uniform(0.7, 1.3), rng
        )
        yield Synthetic(f"s{number:02}_{label}_{take}", f"s{number:02}", label, sound)


def _utterance(manner: Manner, voice: Generator, seconds: float, rng: Generator) -> Floats:
    base, tract = voice.uniform(100, 210), voice.uniform(0.92, 1.12)
    time = np.arange(int(seconds * RATE / _BLOCK)) * _BLOCK / RATE
    syllable = time * manner.tempo
    turns = np.arange(int(syllable[-1]) + 2)
    pitch = base * 2 ** (
        manner.pitch + manner.melody * np.interp(syllable, turns, rng.normal(size=len(turns))) - 0.1 * time
    )
    vowels = _VOWELS[rng.integers(len(_VOWELS), size=len(turns))] * tract
    harmonics = pitch[:, None] * np.arange(1, 31)
    strength = sum(
        1 / (1 + ((harmonics - np.interp(syllable, turns + 0.5, formant)[:, None]) / 110) ** 2) for formant in vowels.T
    )
    strength = (strength + 0.05) * (harmonics / 100) ** (manner.effort - 1.6) * (harmonics < 0.47 * RATE)
    phase = (2 * np.pi / RATE * np.repeat(pitch, _BLOCK).cumsum() % (2 * np.pi)).astype(np.float32)
    waves = np.sin(phase[:, None] * np.arange(1, 31, dtype=np.float32)).reshape(len(time), _BLOCK, -1)
    voiced = np.einsum("tsh,th->ts", waves, strength).ravel()
    envelope = np.sin(np.pi * np.arange(len(voiced)) / RATE * manner.tempo) ** 2
    noise = rng.standard_normal((2, len(voiced)))
    level = 0.03 * 3**manner.effort * rng.uniform(0.6, 1.4)
    return np.asarray(
        (level * envelope * (voiced / voiced.std() + manner.breath * noise[0]) + 0.002 * noise[1]).clip(-1, 1)
    )
