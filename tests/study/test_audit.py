import shutil

import numpy as np
import pytest
import soundfile

from study import InputError
from study.audit import audit_corpus
from study.corpus import read_corpora
from study.spec.sections import CorpusSection
from tests.files import read_csv, write_csv, write_study


@pytest.fixture
def tones(tmp_path):
    """Three easy classes and six speakers, with two wrong labels, silence, a copy and a missing file."""
    rng, rows = np.random.default_rng(0), []
    for index in range(180):
        label = ("low", "middle", "high")[index % 3]
        hertz = 300 * 3 ** (index % 3) * rng.uniform(0.95, 1.05)
        soundfile.write(
            tmp_path / f"{index}.wav",
            0.3 * np.sin(hertz * np.arange(2400) * np.pi / 8000) + rng.normal(0, 0.02, 2400),
            16000,
        )
        rows.append(
            [f"{index}.wav", f"speaker {index // 30}", "high" if index in (3, 100) else label, f"=note {index}"]
        )
    soundfile.write(tmp_path / "silent.wav", np.zeros(2400), 16000)
    shutil.copy(tmp_path / "0.wav", tmp_path / "copy.wav")
    rows += [[f"{name}.wav", "speaker 0", "middle", ""] for name in ("silent", "copy", "gone")]
    return write_csv(tmp_path / "m.csv", ["file", "spk", "emotion", "reason"], rows)


def test_every_row_gets_a_verdict_with_the_users_own_columns_and_the_suspects_first(tones, tmp_path):
    summary = audit_corpus(tones, tmp_path / "audit.csv")
    rows = read_csv(tmp_path / "audit.csv")
    assert "183 rows" in summary
    assert list(rows[0]) == [
        "file",
        "spk",
        "emotion",
        "reason",
        "audit_verdict",
        "audit_likely_label",
        "audit_wrong_probability",
        "audit_reason",
    ]
    found = {row["file"]: (row["audit_verdict"], row["audit_likely_label"] or row["audit_reason"]) for row in rows[:5]}
    assert found == {
        "gone.wav": ("drop", "unreadable: missing"),
        "silent.wav": ("drop", "silent"),
        "copy.wav": ("drop", "duplicate of 0"),
        "3.wav": ("relabel", "low"),
        "100.wav": ("relabel", "middle"),
    }
    assert {row["audit_verdict"] for row in rows[5:]} == {"keep"}
    assert all(row["reason"].startswith("'=note") for row in rows[3:])


def test_an_audits_verdicts_change_nothing_that_a_study_reads(tones, tmp_path):
    audit_corpus(tones, tmp_path / "audit.xlsx")
    before, after = (read_corpora([CorpusSection(path=name)], tmp_path).utterances for name in ("m.csv", "audit.xlsx"))
    assert [u[:4] for u in after] == [u[:4] for u in before]


def test_a_study_file_gives_the_classes_and_rows_outside_them_are_not_judged(tones, tmp_path):
    audit_corpus(
        write_study(tmp_path, tones, corpus={"path": "m.csv", "classes": ["low", "high"]}), tmp_path / "audit.csv"
    )
    rows = read_csv(tmp_path / "audit.csv")
    assert len(rows) == 183
    assert {row["audit_reason"] for row in rows if row["emotion"] == "middle"} == {
        "not judged: not among corpus.classes"
    }
    assert "3.wav" in [row["file"] for row in rows if row["audit_verdict"] == "relabel"]


def test_the_users_own_probabilities_replace_training(tones, tmp_path, monkeypatch):
    monkeypatch.setattr("trainables.models.Linear.fit", None)
    rows = {
        row["file"]: [0.9 if row["emotion"] == name else 0.05 for name in ("high", "low", "middle")]
        for row in read_csv(tones)
    }
    rows |= {"1.wav": [0.5, 0.5, 0], "6.wav": [0.01, 0.001, 0.989]}
    table = write_csv(
        tmp_path / "p.csv", ["file", "High", "Low", "Middle"], [[name, *values] for name, values in rows.items()]
    )
    audit_corpus(tones, tmp_path / "audit.csv", probabilities=table)
    verdicts = {
        row["file"]: row["audit_likely_label"] or row["audit_reason"] for row in read_csv(tmp_path / "audit.csv")
    }
    assert (verdicts["6.wav"], verdicts["3.wav"]) == ("middle", "")
    assert verdicts["1.wav"].startswith("fits no class")

    write_csv(table, ["file", "high", "low", "middle"], [[name, 2, -1, 0] for name in rows])
    with pytest.raises(InputError, match="not probabilities"):
        audit_corpus(tones, tmp_path / "other.csv", probabilities=table)
