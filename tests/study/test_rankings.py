import re

import pytest

from study import InputError
from study.check import check_study
from tests.files import write_study
from tests.inline import run_inline
from tests.processes import ROOT

BY_SPEAKER = """
import numpy as np
from favourite import SIGN

def by_speaker(pool, k, rng, scale=1):
    assert pool.class_scores.shape == (len(pool), 4) and len(pool.features) == len(pool)
    assert len(set(pool.labels)) == 1 and len(set(pool.selected.labels)) == 4
    assert not set(pool.numbers) & set(pool.selected.numbers)
    own = pool.class_scores[:, pool.labels[0]]
    others = np.logaddexp.reduce(np.delete(pool.class_scores, pool.labels[0], axis=1), axis=1)
    np.testing.assert_allclose(own - others, pool.agreement, atol=1e-3)
    return np.argsort(SIGN * scale * pool.speakers)[:k]
"""


def study_with(tmp_path, speech, ranking, levels="ucb"):
    return write_study(tmp_path, speech, selection={"levels": levels, "rankings": [ranking, "random"], "iterations": 7})


def first_speakers(results):
    sql = (
        "select variant, list(distinct speaker) as who "
        "from selections join trials using (trial) join utterances using (utterance)"
    )
    rows = results.query(f"{sql} where iteration = 1 and ranking != 'random' group by variant")
    return {row.variant: list(row.who) for row in rows.itertuples()}


def test_a_users_ranking_gets_the_pool_and_its_settings_and_an_edit_starts_new_trials(tmp_path, speech):
    (tmp_path / "mine.py").write_text(BY_SPEAKER)
    (tmp_path / "favourite.py").write_text("SIGN = +1")
    file = study_with(tmp_path, speech, {"name": "mine:by_speaker", "scale": 2.5})
    assert "mine:by_speaker ran on a made-up pool" in check_study(file)
    [(variant, speakers)] = first_speakers(run_inline(file, tmp_path / "results")).items()
    assert re.fullmatch(r"initial=0.06,iterations=7,scale=2.5,source=\w{10}", variant)
    assert speakers == ["s00"]

    (tmp_path / "favourite.py").write_text("SIGN = -1")
    results = run_inline(file, tmp_path / "results")
    assert sorted(first_speakers(results).values()) == [["s00"], ["s02"]]
    assert results.query("from against_random").baseline.tolist() == ["ucb-random"] * 2


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def other(): pass", "cannot load mine:rank: AttributeError"),
        ("def rank(:", "cannot load mine:rank: SyntaxError"),
        ("def rank(pool): pass", "cannot be called"),
        ("def rank(pool, k, rng):\n    return 1 / 0", r"mine.py, line 2\): ZeroDivisionError"),
        ("def rank(pool, k, rng): return [0] * k", "different whole positions"),
        ("def rank(pool, k, rng): return range(-k, 0)", "different whole positions"),
        ("def rank(pool, k, rng): return pool.agreement[:k]", "different whole positions"),
    ],
)
def test_check_finds_a_faulty_ranking_without_ray(tmp_path, speech, code, message):
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(InputError, match=message):
        check_study(study_with(tmp_path, speech, "mine:rank"))


def test_the_documented_ranking_runs_at_every_level(tmp_path, speech):
    [code] = re.findall(r"```python\n(# mine.py.*?)```", (ROOT / "docs/beyond.md").read_text(), re.DOTALL)
    (tmp_path / "mine.py").write_text(code)
    results = run_inline(study_with(tmp_path, speech, "mine:uncertain", ["ucb", "sucb", "sus"]), tmp_path / "results")
    assert len(results.query("from iterations where strategy like '%uncertain' and fraction = 1")) == 3
