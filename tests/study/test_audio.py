import struct

import numpy as np
import pytest
import soundfile

from study import InputError, limits
from study.corpus.audio import AudioError, decode
from study.corpus.manifest import Clip
from study.inputs import prepare
from study.problems import corpus_problems
from study.spec import read_study
from tests.files import read_csv, write_csv, write_noise, write_study


def tone(rate, hertz=440, seconds=1.0):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(int(rate * seconds)) / rate)


def read(path, *span):
    [samples] = decode([Clip(str(path), *span)])
    return samples


def peak(samples):
    return np.abs(np.fft.rfft(samples, 16000)).argmax()


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 8000, 1, "PCM_16"),
        ("a.wav", 96000, 2, "PCM_24"),
        ("a.wav", 44100, 2, "FLOAT"),
        ("a.wav", 8000, 1, "ULAW"),
        ("a.flac", 48000, 2, "PCM_24"),
        ("a.ogg", 22050, 1, "VORBIS"),
        ("a.ogg", 48000, 1, "OPUS"),
        ("a.mp3", 44100, 2, None),
        ("ä ö.aiff", 16000, 1, "PCM_16"),
    ],
)
def test_any_format_is_read_as_16_khz_mono(tmp_path, name, rate, channels, subtype):
    soundfile.write(tmp_path / name, np.tile(tone(rate)[:, None], channels), rate, subtype)
    samples = read(tmp_path / name)
    assert samples.shape == (16000,)
    assert (peak(samples), samples.std()) == (440, pytest.approx(0.5 / np.sqrt(2), rel=0.03))


def test_extra_riff_chunks_and_a_streamed_header_are_no_fault(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(16000), 16000)
    plain, expected = (tmp_path / "a.wav").read_bytes(), read(tmp_path / "a.wav")
    body = plain[8:36] + b"junk\x04\0\0\0abcd" + plain[36:] + b"LIST\x04\0\0\0INFO"
    for content in (
        b"RIFF" + struct.pack("<I", len(body)) + body,
        plain[:4] + b"\xff" * 4 + plain[8:40] + b"\xff" * 4 + plain[44:],
    ):
        (tmp_path / "a.wav").write_bytes(content)
        np.testing.assert_array_equal(read(tmp_path / "a.wav"), expected)


def test_a_segment_and_a_channel_are_taken(tmp_path):
    left, right = np.r_[tone(16000, 300), tone(16000, 500)], np.r_[tone(16000, 700), tone(16000, 900)]
    soundfile.write(tmp_path / "a.flac", np.c_[left, right], 16000)
    assert [peak(read(tmp_path / "a.flac", *span)) for span in [(0, 1, 0), (1, None, 0), (1, 2.01, 1)]] == [
        300,
        500,
        900,
    ]
    assert "passes the file's end at 2 s" in str(read(tmp_path / "a.flac", 1, 1500))
    assert "channels count from 0" in str(read(tmp_path / "a.flac", 0, 1, 2))


def test_only_the_segments_of_a_long_recording_are_read(tmp_path, monkeypatch):
    write_noise(tmp_path / "long.wav", seconds=120)
    sizes, original = [], soundfile.SoundFile.read
    monkeypatch.setattr(
        soundfile.SoundFile, "read", lambda file, frames, **how: sizes.append(frames) or original(file, frames, **how)
    )
    assert len(list(decode(Clip(str(tmp_path / "long.wav"), start, start + 0.5) for start in range(100)))) == 100
    assert sum(sizes) == 100 * 8000


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3", "a.aiff"])
def test_a_truncated_file_is_a_fault(tmp_path, name):
    path = write_noise(tmp_path / name, seconds=6)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert isinstance(fault := read(path), AudioError)
    assert "truncated" in str(fault)


def test_an_utterance_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UTTERANCE_SECONDS", 1)
    assert "longer than the limit of 1 s" in str(read(write_noise(tmp_path / "a.wav", seconds=2)))


def with_extra_rows(tmp_path, speech, rows, **corpus):
    own = [[str(speech.parent / row["path"]), row["speaker"], row["label"]] for row in read_csv(speech)]
    manifest = write_csv(
        tmp_path / "m.csv", ["path", "speaker", "label"], own + [[name, speaker, "anger"] for name, speaker in rows]
    )
    return prepare(read_study(write_study(tmp_path, manifest, corpus={"path": "m.csv", **corpus})))


def test_all_unreadable_files_are_listed_at_once_and_skipped_only_when_asked(tmp_path, speech):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("hello")
    (tmp_path / "folder.wav").mkdir()
    (tmp_path / "lfs.wav").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n")
    (tmp_path / "cut.wav").write_bytes(write_noise(tmp_path / "cut.wav").read_bytes()[:1000])
    soundfile.write(tmp_path / "nan.wav", [0, np.nan, 0], 16000, "FLOAT")
    soundfile.write(tmp_path / "none.wav", np.zeros(0), 16000)
    causes = {
        "gone": "missing",
        "empty": "an empty file",
        "text": "not audio",
        "folder": "not a file",
        "lfs": "a Git LFS pointer",
    }
    causes |= {"cut": "truncated", "nan": "has samples that are NaN", "none": "holds no samples"}
    rows = [(f"{name}.wav", "s00") for name in causes]
    with pytest.raises(InputError, match="8 of the 136 utterances") as refusal:
        with_extra_rows(tmp_path, speech, rows)
    for row, (name, cause) in enumerate(causes.items(), 130):
        assert f"{name}.wav (row {row}): {cause}" in str(refusal.value)
    manifest = with_extra_rows(tmp_path, speech, rows, skip_unreadable=True).manifest
    assert (len(manifest.utterances), {u.id for u, _ in manifest.left_out}) == (128, set(causes))


def test_silence_and_very_short_clips_have_finite_features_and_are_named(tmp_path, speech):
    soundfile.write(tmp_path / "silent.wav", np.zeros(8000), 16000)
    write_noise(tmp_path / "blip.wav", seconds=0.002)
    inputs = with_extra_rows(tmp_path, speech, [("silent.wav", "s00"), ("blip.wav", "s04")])
    assert np.isfinite(inputs.load()[0].frames).all()
    assert corpus_problems(inputs, 9) == ["Silent: silent", "Shorter than 0.1 s: blip"]


def test_a_copy_of_a_held_out_clip_is_named_and_never_trained_on(tmp_path, speech):
    for copy, original in {"of test": "s04", "of validation": "s03", "of train": "s01"}.items():
        soundfile.write(
            tmp_path / f"{copy}.flac", *soundfile.read(speech.parent / f"{original}_anger_0.wav", dtype="int16")
        )
    inputs = with_extra_rows(tmp_path, speech, [(f"of {name}.flac", "s00") for name in ("test", "validation", "train")])
    trained = {inputs.manifest.utterances[index].id for index in inputs.outline[1][0].train}
    assert {name for name in trained if name.startswith("of ")} == {"of train"}
    assert "s04_anger_0 = of test" in corpus_problems(inputs, 9)[0]
