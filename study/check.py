"""`emosift check`: all that can be said of a study without training."""

from pathlib import Path

import numpy as np

from analysis.wording import count
from study import allocation
from study.corpus.splits import PARTS, UNUSED
from study.errors import some
from study.inputs import Inputs, prepare
from study.needs import Needs, size
from study.plan import Planner
from study.problems import corpus_problems, seed_problems
from study.progress import duration
from study.rehearsal import try_rankings
from study.spec import read_study
from study.terminal import aligned, paragraph

_NAMED = 100  # utterances of each problem


def check_study(path: Path) -> str:
    """Raises InputError for whatever would stop a run."""
    inputs = prepare(read_study(path))
    plan = Planner(inputs).plan()
    trials = plan.trials + plan.unplanned
    needs, study = Needs.of(inputs, trials), inputs.study
    at_once = max(1, min(int(allocation.cpus() / study.resources.cpu), needs.trials_at_once(), len(trials)))
    problems = corpus_problems(inputs, _NAMED) + seed_problems(inputs)
    if needs.memory(1) > allocation.memory():
        problems.append(f"This machine has {size(allocation.memory())} of memory, so `run` will refuse the study here")
    lines = [
        f"{count(len(trials), 'trial')}: {count(study.seeds, 'seed')}, {count(len(inputs.parts), 'fold')}, "
        f"up to {count(sum(planned.iterations for planned in trials), 'iteration')}.",
        f"Time: roughly {duration(10 + needs.core_seconds / at_once)} with {count(at_once, 'trial')} at once on this "
        "machine's CPUs"
        f"{', after the embeddings' * inputs.source.needs_ray}.",
        f"Memory: about {size(needs.memory(at_once))}, of which {size(needs.feature_bytes)} are features.",
        f"Disk: about {size(needs.disk_bytes)} of results, and the features in the cache.",
        *(f"The ranking {name} ran on a made-up pool." for name in try_rankings(inputs)),
    ]
    found = (
        "\n".join(["Notes and problems", *(paragraph(problem, "- ") for problem in problems)])
        if problems
        else "No problem found."
    )
    return "\n\n".join([_corpus(inputs), found, "\n".join(map(paragraph, lines))])


def _corpus(inputs: Inputs) -> str:
    corpus, parts, utterances = inputs.outline[0], inputs.parts[0], inputs.manifest.utterances
    hours = np.array([entry.seconds for entry in inputs.entries]) / 3600
    masks = {name: parts == part for part, name in enumerate(PARTS) if part != UNUSED or UNUSED in parts}
    masks["all"] = np.ones(len(parts), dtype=bool)
    rows: list[list[object]] = [
        [name, *(np.count_nonzero(mask & (corpus.labels == label)) for mask in masks.values())]
        for label, name in enumerate(corpus.class_names)
    ]
    rows.append(["(utterances)", *(mask.sum() for mask in masks.values())])
    rows.append(["(speakers)", *(len(np.unique(corpus.speakers[mask])) for mask in masks.values())])
    if hours.any():
        rows.append(["(hours)", *(f"{hours[mask].sum():.2f}" for mask in masks.values())])
    named = {part: {utterances[i].speaker for i in np.flatnonzero(masks[part])} for part in ("validation", "test")}
    speakers = [paragraph(f"{p.capitalize()} speakers: {some(sorted(s), 30) or 'none'}") for p, s in named.items()]
    title = inputs.manifest.title + f", the first of {len(inputs.parts)} folds" * (len(inputs.parts) > 1)
    return "\n".join([paragraph(title), aligned(["class", *masks], rows), *speakers])
