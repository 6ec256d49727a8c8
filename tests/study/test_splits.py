import pytest
from hypothesis import given
from hypothesis import strategies as st

from study import InputError
from study.corpus.manifest import Clip, Utterance
from study.corpus.splits import PARTS, split_speakers
from study.spec.sections import SplitSection
from tests.files import relabelled, write_speech, write_study
from tests.inline import run_inline


def split(speakers, **section):
    """`speakers` are names, or pairs of a name and its part in the corpus's own split."""
    pairs = [(speaker, "") if isinstance(speaker, str) else speaker for speaker in speakers]
    folds = split_speakers(
        [Utterance("", Clip(""), name, "", part=part) for name, part in pairs], SplitSection(**section)
    )
    return [{part: sorted(name for name in fold if PARTS[fold[name]] == part) for part in PARTS} for fold in folds]


def test_by_default_a_fifth_of_the_speakers_test_and_the_seed_says_which():
    names = list(map(str, range(100)))
    [fold] = split(names)
    assert [len(fold[part]) for part in PARTS] == [68, 12, 20, 0]
    assert split(names[::-1]) == [fold] != split(names, seed=1)


@given(st.integers(4, 30), st.sampled_from([2, 3, 4, "speakers"]), st.integers(0, 9))
def test_folds_test_every_speaker_once_and_never_share_one(count, folds, seed):
    names = sorted(map(str, range(count)))
    made = split(names, folds=folds, seed=seed)
    assert sorted(name for fold in made for name in fold["test"]) == names
    assert all(
        fold["train"] and fold["validation"] and sorted(fold["train"] + fold["validation"] + fold["test"]) == names
        for fold in made
    )


def test_the_corpus_own_split_stands_unless_the_study_file_says_otherwise():
    own = [("a", "train"), ("b", "train"), ("c", "validation"), ("d", "test")]
    assert split(own) == [{"train": ["a", "b"], "validation": ["c"], "test": ["d"], "unused": []}]
    assert split(own, validation=[])[0] == {"train": ["a", "b", "c"], "validation": [], "test": ["d"], "unused": []}
    assert split(own, validation="a")[0] == {"train": ["b", "c"], "validation": ["a"], "test": ["d"], "unused": []}
    assert split(own, train="d", validation="a", test="b")[0] == {
        "train": ["d"],
        "validation": ["a"],
        "test": ["b"],
        "unused": ["c"],
    }


@pytest.mark.parametrize(
    ("speakers", "section", "message"),
    [
        (
            [("a", "train"), ("a", "test"), ("b", "train"), ("b", "validation")],
            {},
            r"a \(train and test\), b \(train and validation\)",
        ),
        ("abc", {"validation": "a", "test": "a"}, r"a \(validation and test\)"),
        (["3", "8", "9"], {"test": "03"}, "unknown speaker '03'.*dropped leading zeros"),
        ("ab", {}, "none is left to train"),
        ("abc", {"folds": 4}, "4 folds need as many speakers"),
        ([("a", "train"), ("b", "train"), ("c", "test")], {"validation": "c"}, r"c \(validation and test\)"),
    ],
)
def test_a_split_that_leaks_or_cannot_be_made_is_refused(speakers, section, message):
    with pytest.raises(InputError, match=message):
        split(speakers, **section)


def test_a_class_with_no_training_utterance_is_refused_before_training(tmp_path, speech):
    manifest = relabelled(
        speech, tmp_path / "m.csv", lambda row: row | {"label": "awe"} if row["speaker"] == "s04" else row
    )
    with pytest.raises(InputError, match="no training utterance has the class 'awe'"):
        run_inline(write_study(tmp_path, manifest), tmp_path / "results")
    assert not (tmp_path / "results").exists()


def test_uar_is_over_the_classes_that_the_test_speakers_have(tmp_path, speech):
    manifest = relabelled(
        speech, tmp_path / "m.csv", lambda row: None if row["label"] == "anger" and row["speaker"] >= "s03" else row
    )
    results = run_inline(write_study(tmp_path, manifest), tmp_path / "results")
    recalls = results.query("select avg((label = predicted)::int) as recall from predictions group by label").recall
    assert len(recalls) == 3
    assert results.query("from iterations").test_uar[0] == pytest.approx(recalls.mean())


def test_one_corpus_can_train_and_another_test_with_their_speakers_kept_apart(tmp_path, speech):
    other = write_speech(tmp_path, speakers=2, each=6)  # its speakers have the same names, and some clips are copies
    corpus = [{"name": "lab", "path": str(speech)}, {"name": "field", "path": str(other)}]
    results = run_inline(
        write_study(tmp_path, speech, corpus=corpus, split={"train": "lab", "validation": "lab/s07", "test": "field"}),
        tmp_path / "r",
    )
    parts = results.query(
        "select part, min(speaker), max(speaker), count(*) from splits join utterances using (utterance) "
        "group by part order by part"
    )
    assert parts.values.tolist() == [
        ["test", "field/s00", "field/s01", 48],
        ["train", "lab/s02", "lab/s06", 80],
        ["unused", "lab/s00", "lab/s01", 32],
        ["validation", "lab/s07", "lab/s07", 16],
    ]
