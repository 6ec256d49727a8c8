"""12 cepstra and log energy with deltas and delta-deltas, from 25 ms Hamming frames every 10 ms, as Kaldi has them."""

import numpy as np
import scipy.fftpack
from numpy.lib.stride_tricks import as_strided

from study.corpus.audio import RATE
from trainables.data import Floats

WIDTH = 39
FRAME, HOP = 400, 160
_FFT, _BANDS, _CEPSTRA, _LIFTER, _PREEMPHASIS = 512, 23, 13, 22, 0.97
_FLOOR = np.finfo(np.float32).eps
_PIECE = 512  # frames at a time: in cache, and bounded for a long utterance
_WINDOW = np.hamming(FRAME).astype(np.float32)


def _mel_bands() -> Floats:
    """[_FFT, bands]: a row for each bin's real and imaginary part, of which the first and last bins have only one."""
    low, high, *bins = np.log1p(np.r_[20, RATE / 2, np.fft.rfftfreq(_FFT, 1 / RATE)] / 700)
    edges, width = np.linspace(low, high, _BANDS + 2, retstep=True)
    triangles = np.maximum(0, 1 - np.abs(np.array(bins)[:, None] - edges[1:-1]) / width)
    return np.repeat(triangles, 2, axis=0)[1:-1].astype(np.float32)


_MEL = _mel_bands()
_DCT = scipy.fftpack.dct(np.eye(_BANDS), norm="ortho")[:, :_CEPSTRA]
_DCT = (_DCT * (1 + _LIFTER / 2 * np.sin(np.pi * np.arange(_CEPSTRA) / _LIFTER))).astype(np.float32)


def frame_count(samples: int) -> int:
    """A clip shorter than a frame is padded to one."""
    return 1 + max(0, samples - FRAME) // HOP


def mfcc(samples: Floats) -> Floats:
    """[frames, 39] from 16 kHz samples in -1 to 1."""
    count = frame_count(len(samples))
    signal = np.zeros((count - 1) * HOP + FRAME, dtype=np.float32)
    np.multiply(samples[: len(signal)], 32768, out=signal[: len(samples)])
    features = np.empty((count, WIDTH), dtype=np.float32)
    with np.errstate():
        np.setbufsize(_FFT)  # numpy would copy the frames into a longer buffer for every operation
        for first in range(0, count, _PIECE):
            piece = signal[first * HOP : (first + _PIECE - 1) * HOP + FRAME]
            features[first : first + _PIECE, :_CEPSTRA] = _static(piece)
    for start in (_CEPSTRA, 2 * _CEPSTRA):
        features[:, start : start + _CEPSTRA] = _deltas(features[:, start - _CEPSTRA : start])
    return features


def _frames(signal: Floats, count: int) -> Floats:
    return as_strided(signal, (count, FRAME), (HOP * signal.itemsize, signal.itemsize))


def _static(signal: Floats) -> Floats:
    """Frames overlap, so pre-emphasis runs once over the signal, and each frame's mean is taken out after it."""
    count = frame_count(len(signal))
    frames = _frames(signal, count)
    mean = np.einsum("ij->i", frames)[:, None] / FRAME
    padded = np.zeros((count, _FFT), dtype=np.float32)
    centred = np.subtract(frames, mean, out=padded[:, :FRAME])
    energy, first = np.vecdot(centred, centred), centred[:, 0] * (1 - _PREEMPHASIS)
    emphasised = signal.copy()
    emphasised[1:] -= _PREEMPHASIS * signal[:-1]
    np.subtract(_frames(emphasised, count), mean * (1 - _PREEMPHASIS), out=centred)
    centred[:, 0] = first
    centred *= _WINDOW
    # Unlike scipy.fft, this works in place. The page faults of a second buffer would cost more than the FFT.
    spectrum = scipy.fftpack.rfft(padded, overwrite_x=True)
    cepstra: Floats = np.log(np.maximum(np.square(spectrum, out=spectrum) @ _MEL, _FLOOR)) @ _DCT
    cepstra[:, 0] = np.log(np.maximum(energy, _FLOOR))
    return cepstra


def _deltas(values: Floats) -> Floats:
    """The regression slope over two frames each side, with the ends repeated."""
    padded = values.take(np.arange(-2, len(values) + 2), axis=0, mode="clip")
    return np.asarray((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)
