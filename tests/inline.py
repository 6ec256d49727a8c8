"""Running a study's trials in this process, for tests of everything but Ray."""

from unittest.mock import patch

import torch

import study
from trainables.data import Device


def launch(inputs, planner, store, *_, stop_after=None):
    torch.set_num_threads(1)  # as a trial of one CPU has, and so the same rows
    corpus, folds = inputs.load()
    while True:
        store.set_plan(plan := planner.plan(store.validation_uar))
        if not (left := [planned.trial for planned in plan.trials if planned.trial.id not in store.done]):
            return
        for trial in left:
            for record in trial.records(corpus, folds, Device(), store.history(trial)):
                if stop_after == 0:
                    raise KeyboardInterrupt
                store.add(trial, record)
                stop_after = stop_after and stop_after - 1


def run_inline(study_file, out, stop_after=None):
    """`stop_after` so many records, it raises KeyboardInterrupt."""
    with patch("study.runner._launch", lambda *arguments: launch(*arguments, stop_after=stop_after)):
        return study.run(study_file, out)
