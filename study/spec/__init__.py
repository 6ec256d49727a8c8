"""The study file, read and validated."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from study import limits
from study.errors import InputError
from study.spec.document import parse_document
from study.spec.grids import Space, read_cleanings, read_models, read_selections
from study.spec.sections import CorpusSection, FeaturesSection, ResourcesSection, SearchSection, SplitSection
from study.spec.validation import check_keys, listed, mapping, validated
from trainables.cleaning import Cleaning
from trainables.models import Model
from trainables.selection import Selection

_KEYS = ("corpus", "split", "features", "model", "search", "selection", "cleaning", "seeds", "resources")
_Seeds: Any = Annotated[int, Field(ge=1, le=limits.TRIALS)]


@dataclass(frozen=True)
class Study:
    source: bytes
    folder: Path  # which its paths are relative to
    corpora: list[CorpusSection]
    split: SplitSection
    features: FeaturesSection
    models: list[Model] | Space
    search: SearchSection
    selections: list[Selection]
    cleanings: list[Cleaning]
    seeds: int
    resources: ResourcesSection

    @property
    def noise(self) -> float:
        return self.corpora[0].noise

    @property
    def example_models(self) -> list[Model]:
        """The grid or, for a search, the setting that it starts from."""
        return [self.models.start] if isinstance(self.models, Space) else self.models


def read_study(path: Path) -> Study:
    """Raises InputError, naming the file and the key."""
    try:
        with path.open("rb") as file:
            source = file.read(limits.STUDY_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read the study file: {error.strerror}") from None
    return parse_study(source, path.absolute().parent, str(path))


def parse_study(source: bytes, folder: Path, name: str) -> Study:
    try:
        return _study(source, folder)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _study(source: bytes, folder: Path) -> Study:
    values = mapping(parse_document(source), "a study file")
    check_keys(values, _KEYS)
    features = validated(FeaturesSection, values.get("features"), "features")
    split = validated(SplitSection, values.get("split"), "split")
    models = read_models(values.get("model"), "hmm-ann" if features.kind == "mfcc" else "linear")
    if isinstance(models, Space):
        if split.folds is not None or split.validation == []:
            raise InputError(
                "a search needs one split with validation speakers: with folds, it would choose its setting on "
                "speakers that other folds test on. Search first, then run the folds with the setting that it found"
            )
    elif "search" in values:
        raise InputError("search: no model setting has a range to search, such as hidden: {low: 64, high: 1024}")
    examples = [models.start] if isinstance(models, Space) else models
    by_window = features.kind == "mfcc" and all(model.frame_level for model in examples)
    return Study(
        source=source,
        folder=folder,
        corpora=_corpora(values.get("corpus")),
        split=split,
        features=features,
        models=models,
        search=validated(SearchSection, values.get("search"), "search"),
        selections=read_selections(values["selection"], by_window, folder) if "selection" in values else [],
        cleanings=read_cleanings(values["cleaning"]) if "cleaning" in values else [],
        seeds=validated(_Seeds, values.get("seeds", 10), "seeds"),
        resources=validated(ResourcesSection, values.get("resources"), "resources"),
    )


def _corpora(section: Any) -> list[CorpusSection]:
    entries = [{"path": entry} if isinstance(entry, str) else entry for entry in listed(section) or [None]]
    corpora = [validated(CorpusSection, entry, "corpus") for entry in entries]
    names = {corpus.name for corpus in corpora}
    if len(corpora) > 1 and (None in names or len(names) < len(corpora)):
        raise InputError("corpus: each corpus in a list needs a name of its own")
    if len({corpus.noise for corpus in corpora}) > 1:
        raise InputError("corpus: noise flips labels across the whole training set, so give every corpus the same")
    return corpora
