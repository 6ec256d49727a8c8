"""What is odd about a corpus or a study, without stopping it."""

from collections import defaultdict

import numpy as np

from analysis.convergence import mood_seeds_needed, seeds_for_margin
from study.corpus.splits import PARTS, TEST, VALIDATION
from study.errors import some
from study.inputs import Inputs

_VERY_SHORT = 0.1  # seconds, which is one window


def corpus_problems(inputs: Inputs, limit: int) -> list[str]:
    """Each names up to `limit` utterances."""
    pairs = list(zip(inputs.manifest.utterances, inputs.entries, strict=True))
    found = defaultdict(list)
    for utterance, reason in inputs.manifest.left_out:
        found[f"Left out, {reason}"].append(utterance.id)
    found["Silent"] = [utterance.id for utterance, entry in pairs if entry.silent]
    found[f"Shorter than {_VERY_SHORT} s"] = [
        utterance.id for utterance, entry in pairs if 0 < entry.seconds < _VERY_SHORT
    ]
    found["Copies of one another (a copy of a test or validation clip is never trained on)"] = [
        " = ".join(utterance.id for utterance in group) for group in inputs.copies
    ]
    lines = [
        f"{what}: {some(names, 3 if 'corpus.classes' in what else limit)}" for what, names in found.items() if names
    ]
    corpus = inputs.outline[0]
    for part in (VALIDATION, TEST):
        present = corpus.labels[(inputs.parts == part).any(axis=0)]
        if len(present) and (absent := [corpus.class_names[c] for c in np.setdiff1d(corpus.labels, present)]):
            lines.append(f"No {PARTS[part]} utterance has the class {some(absent)}, so {PARTS[part]} UAR leaves it out")
    return inputs.manifest.notes + lines


def seed_problems(inputs: Inputs) -> list[str]:
    study, lines = inputs.study, []
    if (study.selections or study.cleanings) and study.seeds < 5:
        lines.append(
            f"Too few seeds: with {study.seeds}, the tests across seeds can show "
            f"{'nothing' if study.seeds < 2 else 'only very large differences'}. "
            f"If UAR varies by 1 point between seeds, a margin of 1 point needs {seeds_for_margin(0.01, 0.01, 0.05)}"
        )
    if study.selections and any(model.stochastic for model in study.example_models):
        needed = mood_seeds_needed(1 + len({selection.strategy for selection in study.selections}), 0.05)
        if study.seeds < needed:
            lines.append(
                f"Too few seeds: Mood's test needs {needed} here, and with {study.seeds} gives no convergence point"
            )
    return lines
