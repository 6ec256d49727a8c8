import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import kaldi_native_fbank as knf
import numpy as np
import pytest
import soundfile
from scipy.signal import savgol_filter

from study import InputError
from study.corpus.splits import TEST, TRAIN, VALIDATION
from study.corpus.synthetic import synthesise
from study.features import extraction, mfcc
from study.features.normalisation import make_folds
from study.features.prosody import prosody
from study.inputs import prepare
from study.spec import read_study
from tests.arrays import make_corpus
from tests.files import read_csv, relabelled, write_csv, write_study
from trainables.data import Dataset


def kaldi_mfcc(samples):
    options = knf.MfccOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, "hamming"
    options.mel_opts.num_bins = 23
    extractor = knf.OnlineMfcc(options)
    extractor.accept_waveform(16000, (32768 * samples).tolist())
    extractor.input_finished()
    return np.array([extractor.get_frame(index) for index in range(extractor.num_frames_ready)])


@pytest.mark.parametrize(("seconds", "offset"), [(0.04, 0), (1, 0.2), (12, 0)])
def test_the_static_values_are_kaldis(seconds, offset):
    samples = (next(synthesise(1, 1, seconds)).samples + offset).astype(np.float32)
    np.testing.assert_allclose(mfcc.mfcc(samples)[:, :13], kaldi_mfcc(samples), atol=5e-3)


def test_on_real_speech_too(corpora):
    samples = soundfile.read(corpora / "emodb/wav/03a01Fa.wav", dtype="float32")[0]
    np.testing.assert_allclose(mfcc.mfcc(samples)[:, :13], kaldi_mfcc(samples), atol=5e-3)


def test_deltas_are_slopes_over_five_frames():
    static, deltas, second = np.split(mfcc.mfcc(next(synthesise(1, 1)).samples.astype(np.float32)), 3, axis=1)
    for values, slopes in ((static, deltas), (deltas, second)):
        np.testing.assert_allclose(slopes, savgol_filter(values, 5, 1, deriv=1, axis=0, mode="nearest"), atol=1e-4)


@pytest.mark.parametrize(("hertz", "amplitude"), [(110, 1.0), (220, 0.1), (440, 0.01)])
def test_pitch_and_intensity_of_tones(hertz, amplitude):
    tone = amplitude * np.sin(2 * np.pi * hertz * np.arange(8000) / 16000)
    values = prosody(np.r_[tone, np.zeros(8000)])
    assert len(values) == len(mfcc.mfcc(np.zeros(16000, dtype=np.float32)))
    level = 20 * np.log10(amplitude / np.sqrt(2) / 2e-5)  # against the threshold of hearing, with samples as pascals
    np.testing.assert_allclose(values[6:42], [[hertz, level]] * 36, atol=0.3)
    assert np.isnan(values[56:]).all()
    assert np.isnan(prosody(tone[:100])).all()


@pytest.mark.parametrize("normalize", ["train", "speaker", "le2015", "none"])
def test_each_normalisation_uses_the_statistics_that_it_names(normalize):
    speakers = np.arange(12) // 2
    corpus = make_corpus(np.arange(12) + 3, np.arange(12) % 2, speakers, features=3)
    corpus.frames[:] = corpus.frames * 4 + 100 * speakers[corpus.owner, None]
    corpus.frames[:, 2] = 0.3
    parts = np.array(
        [[TRAIN, TRAIN, TRAIN, VALIDATION, TEST, TEST], [TEST, TEST, VALIDATION, TRAIN, TRAIN, TRAIN]], dtype=np.int8
    )[:, speakers]
    for part, fold in zip(parts[:, corpus.owner], make_folds(corpus, parts, normalize), strict=True):
        speaker, values = speakers[corpus.owner], Dataset(corpus, fold, corpus.labels).normalised(np.arange(len(part)))
        for frame in range(len(part)):
            own = speaker == speaker[frame]
            group = {
                "train": part == TRAIN,
                "speaker": own,
                "le2015": part == TEST if part[frame] == TEST else own,
            }.get(normalize)
            x = corpus.frames.astype(float)
            expected = x[frame] if group is None else (x[frame] - x[group].mean(0)) / np.r_[x[group].std(0)[:2], 1]
            np.testing.assert_allclose(values[frame], expected, atol=1e-4)


@pytest.fixture
def decoded(tmp_path, monkeypatch):
    """The clips that get decoded, with a cache that starts empty."""
    monkeypatch.setenv("EMOSIFT_CACHE", str(tmp_path / "cache"))
    clips, original = [], extraction.decode

    def watched(wanted):
        clips.extend(wanted := list(wanted))
        return original(wanted)

    monkeypatch.setattr(extraction, "decode", watched)
    return clips


def frames_of(tmp_path, manifest, **sections):
    return prepare(read_study(write_study(tmp_path, manifest, **sections))).load()[0].frames


def test_the_cache_goes_by_content_and_not_by_name_or_label(tmp_path, speech, decoded):
    first = frames_of(tmp_path, speech)
    assert len(decoded) == 128
    moved = shutil.copytree(speech.parent, tmp_path / "moved") / speech.name
    manifest = relabelled(
        moved, tmp_path / "m.csv", lambda row: row | {"label": row["label"].replace("anger", "neutral")}
    )
    np.testing.assert_array_equal(frames_of(tmp_path, manifest), first)
    assert len(decoded) == 128

    victim = moved.parent / "s00_anger_0.wav"
    status = victim.stat()
    soundfile.write(victim, soundfile.read(victim)[0] / 2, 16000)
    os.utime(victim, ns=(status.st_atime_ns, status.st_mtime_ns))  # the same size and time
    assert not np.array_equal(frames_of(tmp_path, manifest), first)
    assert [clip.path for clip in decoded[128:]] == [str(victim)]


def test_the_cache_can_be_deleted_or_damaged_at_any_time_and_filled_by_two_at_once(tmp_path, speech, decoded):
    study = read_study(write_study(tmp_path, speech))
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(prepare, [study] * 2)
    expected = one.load()[0].frames
    shutil.rmtree(tmp_path / "cache")
    np.testing.assert_array_equal(other.load()[0].frames, expected)
    for pack in (tmp_path / "cache").rglob("*.arrow"):
        pack.write_bytes(pack.read_bytes()[:-30])
    np.testing.assert_array_equal(frames_of(tmp_path, speech), expected)


def test_an_interrupted_extraction_carries_on(tmp_path, speech, decoded, monkeypatch):
    def interrupt(bar, items):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("study.progress.Bar.advance", interrupt)
        with pytest.raises(KeyboardInterrupt):
            frames_of(tmp_path, speech)
    first_job = {clip.path for clip in sorted(decoded)[:32]}
    decoded.clear()
    frames_of(tmp_path, speech)
    assert len({clip.path for clip in decoded} - first_job) == 96 == len({clip.path for clip in decoded})


def test_a_users_table_is_joined_by_id_and_needs_no_audio(tmp_path, speech):
    rows = read_csv(speech)
    manifest = write_csv(
        tmp_path / "m.csv", ["id", "speaker", "label"], [[r["path"][:-4], r["speaker"], r["label"]] for r in rows]
    )
    smile = [[f"'audio/{row['path']}'", 0, number, -number, "?"] for number, row in enumerate(rows)][::-1]
    write_csv(tmp_path / "smile.csv", ["name", "frameTime", "f0", "loudness", "class"], smile, delimiter=";")
    sections = {"features": {"kind": "table", "path": "smile.csv"}, "model": None}
    assert frames_of(tmp_path, manifest, **sections).tolist() == [[number, -number] for number in range(128)]
    smile[0][2] = ""
    write_csv(tmp_path / "smile.csv", ["name", "frameTime", "f0", "loudness", "class"], smile[:-1])
    with pytest.raises(InputError, match=r"(?s)no rows for the id 's00_anger_0'.*its f0 in smile.csv is empty"):
        frames_of(tmp_path, manifest, **sections)
