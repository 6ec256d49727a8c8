import pytest

from study import InputError
from study.corpus import read_corpora
from study.corpus.splits import PARTS, split_speakers
from study.presets import write_study
from study.spec import read_study
from tests.files import write_noise
from tests.inline import run_inline
from trainables.cleaning import Ransac
from trainables.models import GmmHmm, HmmAnn

VALIDATION = [f"Ohm_{number:02}" for number in (6, 7, 11, 14, 16, 20)]


def make_aibo(folder, chunks, clips):
    """`chunks` maps each speaker to how many it has. Only so many clips get audio."""
    names = [f"{speaker}_{turn:03}_00" for speaker, count in chunks.items() for turn in range(count)]
    for name in names[:clips]:
        write_noise(folder / "wav" / f"{name}.wav", seconds=0.06)
    for file, codes in {"2cl": ["IDL", "NEG"], "5cl": "AENPR"}.items():
        lines = (f"{name} {codes[index % len(codes)]} 0.8\n" for index, name in enumerate(names))
        (folder / f"chunk_labels_{file}_corpus.txt").write_text("".join(lines))
    return folder


@pytest.fixture
def published_size(tmp_path):
    train = [f"Ohm_{number:02}" for number in range(1, 27) if f"Ohm_{number:02}" not in VALIDATION]
    chunks = dict.fromkeys(train, 413) | {train[0]: 422} | dict.fromkeys(VALIDATION, 281) | {VALIDATION[0]: 285}
    return make_aibo(
        tmp_path, chunks | {f"Mont_{number:02}": 330 + 7 * (number == 1) for number in range(1, 26)}, clips=1
    )


def preset(corpus, name):
    write_study(corpus, name, corpus / f"{name}.yaml")
    study = read_study(corpus / f"{name}.yaml")
    manifest = read_corpora(study.corpora, study.folder)
    [parts] = split_speakers(manifest.utterances, study.split)
    sizes = [sum(PARTS[parts[u.speaker]] == part for u in manifest.utterances) for part in PARTS[:3]]
    return study, manifest, sizes


def test_le2015_on_fau_aibo_is_the_papers_study(published_size):
    study, manifest, sizes = preset(published_size, "le2015")
    assert sizes == [8269, 1690, 8257]
    assert manifest.notes[0] == "FAU Aibo: the counts are the published ones"
    assert {u.label for u in manifest.utterances} == {"idle", "negative"}
    assert (study.features.normalize, study.seeds) == ("le2015", 10)
    assert study.models == [HmmAnn(hidden=1024, rate=0.01, min_rate=1e-4, momentum=0.9, l2=2e-5)]
    assert {(s.level, s.initial, s.step) for s in study.selections} == {
        ("ucb", 500, 200),
        ("sucb", 500, 36000),
        ("sus", 500, 36000),
    }
    assert {(s.stratified, s.initial_seed) for s in study.selections} == {(False, 0)}
    assert {s.ranking.name for s in study.selections} == {"ascending", "descending", "median", "uniform", "random"}


def test_erdem2010_on_fau_aibo_is_the_papers_study(published_size):
    study, manifest, sizes = preset(published_size, "erdem2010")
    assert (sizes, len({u.label for u in manifest.utterances}), study.features.normalize) == (
        [9959, 0, 8257],
        5,
        "none",
    )
    assert study.models == [GmmHmm(states, mixtures) for states in (1, 2) for mixtures in (16, 56, 80, 160)]
    assert study.cleanings == [Ransac(draws=200, sample=320, tolerance=1.5, confidence=0.9, search_model=GmmHmm(1, 16))]


@pytest.mark.parametrize("name", ["default", "le2015", "erdem2010"])
def test_a_small_corpus_in_fau_aibos_layout_runs_every_preset(tmp_path, name):
    corpus = make_aibo(tmp_path / "aibo", {"Ohm_01": 10, "Ohm_02": 10, "Ohm_06": 5, "Mont_01": 5}, clips=30)
    write_study(corpus, name, file := tmp_path / "study.yaml")
    text = file.read_text()
    assert name == "default" or "Scaled." in text
    # One seed, and a narrow network, keep the test short.
    file.write_text(text[: text.index("\nseeds:")].replace("hidden: 1024", "hidden: 4, max_epochs: 2") + "\nseeds: 1")
    results = run_inline(file, tmp_path / "results")
    assert results.status().done == {"default": 9, "le2015": 16, "erdem2010": 25}[name]


def test_init_never_overwrites_and_names_the_presets(tmp_path, speech):
    (tmp_path / "study.yaml").write_text("mine")
    with pytest.raises(InputError, match="never overwritten"):
        write_study(speech, "default", tmp_path / "study.yaml")
    assert (tmp_path / "study.yaml").read_text() == "mine"
    with pytest.raises(InputError, match="Did you mean 'le2015'"):
        write_study(speech, "le15", tmp_path / "other.yaml")
