"""A hyperparameter search, as a pure function of the stored validation UARs.

Optuna is asked and told in seeded batches of one size, and keeps no state between calls. So the search does not
depend on which trial finishes first, on the number of workers, or on being stopped.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from study.errors import InputError, missing_extra
from study.spec.grids import Space
from study.spec.sections import Range, SearchSection
from trainables.models import Model


def replay(
    space: Space, settings: SearchSection, validation_uar: Callable[[Model], float | None]
) -> tuple[list[Model], Model | None]:
    """The settings asked for so far, in order, and the best of them once all of the budget has a result."""
    try:
        import optuna
    except ImportError:
        raise InputError(missing_extra("A search", "search")) from None

    distributions: dict[str, Any] = {}
    for name, span in space.dimensions.items():
        if not isinstance(span, Range):
            distributions[name] = optuna.distributions.CategoricalDistribution(span)
        elif isinstance(getattr(space.start, name), int):
            distributions[name] = optuna.distributions.IntDistribution(int(span.low), int(span.high), span.log)
        else:
            distributions[name] = optuna.distributions.FloatDistribution(span.low, span.high, span.log)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=settings.seed, constant_liar=True)
    search = optuna.create_study(direction="maximize", sampler=sampler)
    search.enqueue_trial({name: getattr(space.start, name) for name in distributions})

    asked: list[Model] = []
    scores: list[float] = []
    while len(asked) < settings.trials:
        batch = [search.ask(distributions) for _ in range(min(settings.batch, settings.trials - len(asked)))]
        models = [
            replace(space.start, **{n: _short(v, space.dimensions[n]) for n, v in t.params.items()}) for t in batch
        ]
        asked += models
        for trial, model in zip(batch, models, strict=True):
            if (score := validation_uar(model)) is None:
                return asked, None
            scores.append(round(score, 12))
            search.tell(trial, scores[-1])
    return asked, asked[scores.index(max(scores))]


def _short(value: Any, span: Range | list[Any]) -> Any:
    """Three significant digits, so that a model's name is readable and can be copied into a study file."""
    if isinstance(value, float) and isinstance(span, Range):
        return min(max(float(f"{value:.3g}"), span.low), span.high)
    return value
