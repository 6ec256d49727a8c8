"""Pitch and intensity at each MFCC frame, by Praat. They describe what was selected, and train nothing."""

import importlib.util

import numpy as np

from study.corpus.audio import RATE
from study.features.extraction import Extractor
from study.features.mfcc import FRAME, HOP, frame_count
from trainables.data import Floats

_LOWEST_PITCH = 75
_SHORTEST = 0.1  # seconds; Praat needs some periods of the lowest pitch
_SILENCE = -200  # dB; Praat gives digital silence -300


def available() -> bool:
    return importlib.util.find_spec("parselmouth") is not None


def prosody(samples: Floats) -> Floats:
    """[frames, 2]: pitch in Hz, NaN where unvoiced, and intensity in dB (a full-scale sine has 91), NaN in silence."""
    import parselmouth

    times = (np.arange(frame_count(len(samples))) * HOP + FRAME / 2) / RATE
    values = np.full((len(times), 2), np.nan, dtype=np.float32)
    if len(samples) >= _SHORTEST * RATE:
        sound = parselmouth.Sound(samples.astype(np.float64), RATE)
        pitch, intensity = sound.to_pitch(HOP / RATE, _LOWEST_PITCH), sound.to_intensity(_LOWEST_PITCH, HOP / RATE)
        tracks = (pitch, pitch.selected_array["frequency"], 0), (intensity, intensity.values[0], _SILENCE)
        for column, (track, series, floor) in enumerate(tracks):
            nearest = np.rint((times - track.x1) / track.dx).astype(int)
            inside = (nearest >= 0) & (nearest < len(series))
            values[inside, column] = np.where(series > floor, series, np.nan)[nearest[inside]]
    return values.round(1)


PROSODY = Extractor("prosody-1", 2, lambda clips: map(prosody, clips), threads=1)  # Praat is not thread-safe
