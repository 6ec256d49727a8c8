"""Results folders whose predictions are made up. The planner, the selection loop and the store are the real ones."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import yaml

from analysis import load
from analysis.folder import Folder
from study.corpus.manifest import Clip, Manifest, Utterance
from study.corpus.splits import split_speakers, split_utterances
from study.features.cache import Entry
from study.features.sources import Source
from study.inputs import Inputs
from study.plan import Planner
from study.spec import parse_study
from study.store import Store
from study.store.lease import Lease
from trainables.data import Device
from trainables.models import Classifier, HmmAnn


class NoFeatures(Source):
    width = 0

    def survey(self, utterances):
        return {}

    def load(self, utterances):
        return np.empty((sum(self.entries[utterance.id].frames for utterance in utterances), 0), dtype=np.float32)


def made_up_inputs(sections, speakers, each, frames=4, classes=2):
    """Speakers are named 0, 1 and so on. Their utterances take the classes in turn."""
    study = parse_study(yaml.safe_dump({"corpus": "none"} | sections).encode(), Path(), "made up")
    utterances = [
        Utterance(f"speaker{s:03}_{u:05}", Clip(f"/{s}/{u}.wav"), str(s), f"class{u % classes}")
        for s in range(speakers)
        for u in range(each)
    ]
    source = NoFeatures()
    source.keys = {utterance.id: utterance.id for utterance in utterances}
    source.entries = {utterance.id: Entry(utterance.id, frames / 100, False, frames) for utterance in utterances}
    parts = split_utterances(utterances, list(source.keys), split_speakers(utterances, study.split))
    return Inputs(study, Manifest("made up", utterances), source, parts)


@dataclass
class Scripted(Classifier):
    data: object
    right: np.ndarray  # for each utterance of the corpus
    rng: np.random.Generator
    epochs, precision = 1, "float32"

    def score_windows(self, windows):
        return self.rng.random((len(windows), self.data.corpus.classes), dtype=np.float32)

    def score_utterances(self, utterances):
        classes = self.data.corpus.classes
        return np.eye(classes)[(self.data.labels[utterances] + ~self.right[utterances]) % classes]


def scripted_records(inputs, trial, history, right):
    """`right(trial, iteration, data, rng)` says which utterances that fit gets right."""
    fits = iter(range(history.iterations, 10**6))

    class Model(HmmAnn):
        def fit(self, data, windows, rng):
            return Scripted(data, right(trial, next(fits), data, rng), rng)

    return replace(trial, model=Model()).records(*inputs.outline, Device(), history)


def generate(out, inputs, right):
    with Lease(folder := Folder(out)) as lease:
        store = Store(folder, lease, inputs)
        store.set_plan(plan := Planner(inputs).plan())
        for planned in plan.trials:
            for record in scripted_records(inputs, planned.trial, store.history(planned.trial), right):
                store.add(planned.trial, record)
    return load(out)


def with_recall(data, validation, test):
    """Gets the first such shares of each class's validation and test utterances right."""
    right = np.zeros(len(data.labels), dtype=bool)
    for part, share in ((data.fold.validation, validation), (data.fold.test, test)):
        for members in data.by_class(part):
            right[members[: round(share * len(members))]] = True
    return right
