import re
from pathlib import Path

import pytest

from study import InputError
from study.spec import parse_study, read_study
from tests.processes import ROOT


def parse(text, folder=Path()):
    return parse_study(f"corpus: {{path: x}}\n{text}".encode(), folder, "study.yaml")


def test_only_the_corpus_is_required():
    study = parse("")
    assert [model.name for model in study.models] == ["hmm-ann:hidden=1024,batch=256"]
    assert (study.seeds, study.features.normalize, study.selections, study.cleanings) == (10, "train", [], [])


def test_ids_and_labels_stay_as_typed():
    text = (
        b"corpus: {path: x, classes: {no: yes, null: 0, NA: 1.0}}\nsplit: {validation: [09, 11], test: [010, 1e3, "
        b"1:30]}"
    )
    study = parse_study(text, Path(), "")
    assert (study.split.validation, study.split.test) == (["09", "11"], ["010", "1e3", "1:30"])
    assert study.corpora[0].classes == {"no": "yes", "null": "0", "NA": "1.0"}


def test_a_list_in_any_setting_makes_a_grid():
    study = parse(
        "model: [{kind: gmm-hmm, states: [1, 2], mixtures: [16, 56, 56]}, {rate: 1e-3}]\n"
        "selection: {levels: sus, rankings: [random, {name: coverage, hardest: [0.1, 0.3]}], iterations: [5, 9]}\n"
        "cleaning: {methods: [ransac, consensus], rounds: 2, search_model: {mixtures: [8, 16]}}"
    )
    assert [model.name for model in study.models] == [
        *(f"gmm-hmm:states={states},mixtures={mixtures}" for states in (1, 2) for mixtures in (16, 56)),
        "hmm-ann:hidden=1024,batch=256,rate=0.001",
    ]
    assert [s.described().removeprefix("initial=0.06,iterations=") for s in study.selections] == [
        "5",
        "9",
        "5",
        "9",
        "5,hardest=0.3",
        "9,hardest=0.3",
    ]
    assert [c.described() for c in study.cleanings] == [
        "draws=200,search_model=[states=1,mixtures=8]",
        "draws=200",
        "rounds=2",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 3", "unknown key 'seed'. Did you mean 'seeds'"),
        ("model: {hiden: 3}", "model: unknown key 'hiden'. Did you mean 'hidden'"),
        ("model: {kind: gmm}", "unknown kind 'gmm'. Did you mean 'gmm-hmm'"),
        ("model: {kind: linear, hidden: 3}", "model (linear): unknown key 'hidden'"),
        ("model: {hidden: 0}", "hidden: should be greater than or equal to 1, not '0'"),
        ("model: {hidden: 1.5}", "hidden: should be a valid integer"),
        ("model: {rate: nan}", "rate: should be"),
        ("model: {rate: inf}", "rate: should be a finite number"),
        ("model: {hidden: []}", "hidden is an empty list"),
        ("model: linear", "model must hold keys and values"),
        ("features: {normalise: speaker}", "Did you mean 'normalize'"),
        ("features: {kind: embedding}", "needs a name"),
        ("features: {name: whisper}", "name does not apply to kind: mfcc"),
        ("selection: {levels: [usb]}", "unknown level 'usb'"),
        ("selection: {rankings: [unifrom]}", "Did you mean 'uniform'"),
        ("selection: {rankings: [{name: median, k: 3}]}", "cannot be called"),
        ("selection: {iterations: 4, step: {utterances: 2, windows: 9}}", "either iterations or step"),
        ("selection: {step: {utterances: 2}}", "needs a number of windows for the level sucb"),
        ("selection: {initial: 2.5}", "whole count"),
        ("cleaning: {rounds: 2}", "rounds is not a setting of ransac"),
        ("split: {folds: 1}", "split.folds: should be a number from 2"),
        ("split: {folds: 3, test: a}", "not both"),
        ("seeds: 0", "seeds: should be greater than or equal to 1"),
        ("seeds: 2\nseeds: 3", "line 3: the key 'seeds' is given twice"),
        ("resources: {gpu: 1.5}", "gpu cannot be 1.5"),
        ("search: {trials: 3}", "no model setting has a range"),
        ("model: {hidden: {low: 4, high: 8}}\nsplit: {folds: 3}", "a search needs one split"),
        ("model: {hidden: {low: 0, high: 8}}", "hidden: should be greater"),
        ("model:\n\thidden: 3", "Indent with spaces"),
        ("model: [", "line 2: not valid YAML"),
        ("model: " + "[" * 20 + "]" * 20, "deeper than the limit of 16"),
        ("model: " + "[" * 900 + "]" * 900, "deeper than the limit of 16"),
        ("model: &a [*a]", "deeper than the limit of 16"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
            "limit of 200,000 values",
        ),
        ("#" * (1 << 20), "larger than the limit"),
        (
            "model: {" + ", ".join(f"{key}: {list(range(1, 99))}" for key in ("hidden", "batch", "max_epochs")) + "}",
            "limit of 100,000 trials",
        ),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_study_file_is_refused_with_its_key(text, message):
    with pytest.raises(InputError, match=f"^study.yaml: .*{re.escape(message)}"):
        parse(text)


def test_a_study_file_saved_in_other_ways_is_the_same_or_says_why_not(tmp_path):
    text = "corpus:\n  path: Hörproben\nsplit: {test: [Jürgen]}\n"
    for content in (
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode(),
        text.encode("utf-16"),
        f"---\n{text}...\n".encode(),
    ):
        (tmp_path / "s.yaml").write_bytes(content)
        study = read_study(tmp_path / "s.yaml")
        assert (study.corpora[0].path, study.split.test) == ("Hörproben", ["Jürgen"])
    (tmp_path / "s.yaml").write_bytes(text.encode("cp1252"))
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_study(tmp_path / "s.yaml")


@pytest.mark.parametrize("page", ["README.md", "docs/study-file.md", "docs/corpora.md", "docs/beyond.md"])
def test_the_documented_study_files_are_valid(page, tmp_path):
    text = (ROOT / page).read_text()
    for code in re.findall(r"```python\n(# mine.py.*?)```", text, re.DOTALL):
        (tmp_path / "mine.py").write_text(code)
    blocks = re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)
    assert blocks
    for block in blocks:
        assert parse_study(
            block.encode() if "corpus:" in block else f"corpus: x\n{block}".encode(), tmp_path, page
        ).seeds
