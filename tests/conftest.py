"""Imports nothing but pytest at the top, so that the CUDA tests run on a host with only torch and numpy."""

import os
from importlib.util import find_spec
from pathlib import Path

import pytest

if find_spec("hypothesis"):
    from hypothesis import settings

    settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
    settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EMOSIFT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("RAY_ADDRESS", raising=False)
        yield


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("EMOSIFT_CORPORA"):
        pytest.skip("EMOSIFT_CORPORA does not name a folder with emodb/ and cremad/")
    return Path(os.environ["EMOSIFT_CORPORA"]).absolute()


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    """The manifest of 128 synthetic utterances: speakers s00 to s07, four classes."""
    from tests.files import write_speech

    return write_speech(tmp_path_factory.mktemp("speech"))


@pytest.fixture
def inline(monkeypatch):
    """Trials run in this process, without Ray. All else is as in a real launch."""
    from tests.inline import launch

    monkeypatch.setattr("study.runner._launch", launch)


@pytest.fixture(scope="session")
def finished(tmp_path_factory, speech):
    """A results folder with every kind of strategy. Tests must not change it."""
    from tests.files import write_study
    from tests.inline import run_inline

    folder = tmp_path_factory.mktemp("finished")
    study = write_study(
        folder,
        speech,
        corpus={"path": str(speech), "noise": 0.2},
        model={"kind": "gmm-hmm", "mixtures": [1, 2], "max_epochs": 3},
        selection={"levels": ["ucb", "sus"], "rankings": ["descending", "random"], "initial": 0.2, "iterations": 4},
        cleaning={"methods": ["ransac"], "draws": 3, "search_model": {"mixtures": 2}},
        seeds=3,
    )
    return run_inline(study, folder / "results")
