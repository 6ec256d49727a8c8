import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import analysis
from analysis.curves import Key
from analysis.selected import Selected
from study.corpus import read_corpora
from study.spec.sections import CorpusSection
from tests.files import read_csv, relabelled, write_study
from tests.inline import run_inline

HOSTILE = {"anger": "<b>x", "happiness": "=1+1", "neutral": "$x_1$ a'b", "sadness": "_a/b\\q%"}
SPEAKERS = {"s00": "<script>alert(1)</script>", "s01": "@SUM(A1)", "s02": "a'b\"c"}


@pytest.fixture(scope="module")
def hostile(tmp_path_factory, speech):
    folder = tmp_path_factory.mktemp("hostile")
    manifest = relabelled(
        speech,
        folder / "<i>m.csv",
        lambda row: row | {"label": HOSTILE[row["label"]], "speaker": SPEAKERS.get(row["speaker"], row["speaker"])},
    )
    study = write_study(
        folder,
        manifest,
        model={"kind": "gmm-hmm", "mixtures": [1, 2], "max_epochs": 2},
        selection={"levels": ["ucb", "sucb"], "rankings": ["descending", "random"], "initial": 0.2, "iterations": 3},
        cleaning={"draws": 2},
        seeds=2,
    )
    results = run_inline(study, folder / "a'b results")
    manifest.unlink()  # the report needs only the results
    results.report()
    return results


def test_the_page_loads_in_a_browser_with_no_errors_and_no_requests(hostile):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        page, events = browser.new_page(), []
        for event in ("console", "pageerror", "dialog", "requestfailed"):
            page.on(event, lambda what: events.append(what))
        page.on(
            "request",
            lambda request: (
                request.url.startswith("data:") or request.is_navigation_request() or events.append(request)
            ),
        )
        page.goto(Path(hostile.folder.root, "report.html").as_uri())
        assert not events
        assert page.locator("b, i, script").count() == 0
        assert set(HOSTILE.values()) <= set(page.locator("td").all_inner_texts())
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth > 300).length") == 10
        assert page.evaluate("document.documentElement.scrollWidth <= window.innerWidth")
        assert "normalize: train" in page.locator("#findings li").first.inner_text()
        links = page.evaluate("[...document.querySelectorAll('figure a')].map(link => link.getAttribute('href'))")
    assert {Path(link).suffix for link in links} == {".png", ".pdf", ".csv", ".tex"}
    assert all(Path(hostile.folder.root, link).is_file() for link in links)


def test_hostile_labels_stay_text_in_latex_and_spreadsheets(hostile, tmp_path):
    tables = Path(hostile.folder.root, "tables")
    assert {row["Class"] for row in read_csv(tables / "corpus.csv")} == set(HOSTILE.values()) - {"=1+1"} | {"'=1+1"}
    for escaped in (r"\textless{}b\textgreater{}x &", r"\$x\_1\$ a'b &", r"\_a/b\textbackslash{}q\% &"):
        assert escaped in (tables / "corpus.tex").read_text()
    for name in ("a.csv", "a.xlsx"):
        hostile.export("full", tmp_path / name)
        utterances = read_corpora([CorpusSection(path=name)], tmp_path).utterances
        assert ({u.label for u in utterances}, {u.speaker for u in utterances}) == (
            set(HOSTILE.values()),
            set(SPEAKERS.values()),
        )
    assert {cell.data_type for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row} == {"s"}
    assert not any(value[0] in "=@" for row in read_csv(tmp_path / "a.csv") for value in row.values())


@pytest.mark.parametrize("strategy", ["ucb-descending", "sus-descending"])
def test_pitch_intensity_and_position_of_the_selected_data_agree_with_a_plain_calculation(finished, strategy):
    model = "gmm-hmm:states=1,mixtures=2,max_epochs=3"
    frames = finished.query(
        "select utterance, speaker, label, frames, unnest(range(frames)) as position, unnest(pitch)::double as pitch, "
        "unnest(intensity)::double as intensity from prosody join utterances using (utterance)"
    )
    tracks = frames.groupby("speaker")[["pitch", "intensity"]].transform(
        lambda x: 1 / (1 + np.exp(-(x - x.mean()) / x.std(ddof=0)))
    )
    frames[["pitch", "intensity"]] = tracks
    chosen = finished.query(
        f"from selections join trials using (trial) where strategy = '{strategy}' and model = '{model}' "
        "and iteration = 2"
    )
    parts, places = [], []
    for row in chosen[chosen.utterance.str.contains("anger")].itertuples():
        own = frames[frames.utterance == row.utterance][["pitch", "intensity"]]
        windows = [] if row.positions is pd.NA else list(row.positions)
        places += [(position + 0.5) / len(own) for position in windows]
        parts += [own.iloc[max(0, position - 5) : position + 5] for position in windows] or [own]
    expected = pd.DataFrame(
        [
            [f(p[c]) for c in p for f in (pd.Series.mean, lambda x: x.std(ddof=0) if x.count() > 1 else np.nan)]
            for p in parts
        ]
    )
    selected, key = Selected(finished.snapshot()), Key(strategy, "initial=0.2,iterations=4", model)
    np.testing.assert_allclose(selected.prosody(key, 3)[0, 1], expected.mean(), atol=1e-6)
    if places:
        np.testing.assert_allclose(
            selected.positions(key, 3, 4)[0, 1], np.histogram(places, 4, (0, 1))[0] / len(places)
        )


@pytest.mark.parametrize("records", [0, 2, 9])
def test_an_unfinished_study_is_reported_with_what_is_missing(tmp_path, speech, monkeypatch, records):
    monkeypatch.setattr("study.features.prosody.available", lambda: False)
    study = write_study(
        tmp_path, speech, selection={"levels": "ucb", "rankings": ["uniform", "random"], "iterations": 3}, seeds=2
    )
    with pytest.raises(KeyboardInterrupt):
        run_inline(study, tmp_path / "results", stop_after=records)
    results = analysis.load(tmp_path / "results")
    page = Path(results.report()).read_text()
    assert len(results.query("from iterations")) == records
    assert f"unfinished: { {0: 6, 2: 5, 9: 2}[records] } of 6 trials are missing" in page
    assert ("Too few seeds" in page) == ("without the prosody extra" in page) == (records == 9)
