"""The sections of a study file that have fixed keys."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from study.errors import unknown
from study.spec.validation import check_keys, listed

Names = Annotated[list[str], BeforeValidator(listed)]
MEANINGS = ("id", "audio", "label", "speaker", "start", "end", "duration", "agreement", "channel", "split")


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, values: Any) -> Any:
        if isinstance(values, dict):
            check_keys(values, cls.model_fields)
        return {} if values is None else values


def _as_mapping(classes: Any) -> Any:
    is_names = isinstance(classes, list) and all(isinstance(name, str) for name in classes)
    return dict(zip(classes, classes, strict=True)) if is_names else classes


class CorpusSection(Section):
    path: str = Field(min_length=1)
    name: str | None = Field(None, pattern=r"^[^/]+$")
    classes: Annotated[dict[str, Annotated[str, Field(min_length=1)]] | None, BeforeValidator(_as_mapping)] = None
    noise: float = Field(0, ge=0, lt=1)
    labels: str | None = None  # which of a known corpus's labellings, or a Kaldi folder's label file
    song: bool = False
    columns: dict[str, str | None] = {}
    speakers: Literal["unknown"] | None = None
    skip_unreadable: bool = False

    @model_validator(mode="after")
    def _known_meanings(self) -> Self:
        for meaning in self.columns:
            if meaning not in MEANINGS:
                raise ValueError(unknown("key of columns", meaning, MEANINGS))
        return self


def _fold_count(folds: Any) -> Any:
    if folds is None or folds == "speakers":
        return folds
    if not str(folds).isdecimal() or int(folds) < 2:
        raise ValueError(f"should be a number from 2, or `speakers` to leave one out at a time, not {folds!r}")
    return int(folds)


class SplitSection(Section):
    train: Names | None = None
    validation: Names | None = None
    test: Names | None = None
    folds: Annotated[int | Literal["speakers"] | None, BeforeValidator(_fold_count)] = None
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.folds is not None and (self.test is not None or self.train is not None):
            raise ValueError("folds take turns at training and testing, so give folds or train and test, not both")
        if self.test == [] or self.train == []:
            raise ValueError("train and test need at least one speaker each")
        return self


class FeaturesSection(Section):
    kind: Literal["mfcc", "embedding", "table"] = "mfcc"
    normalize: Literal["train", "speaker", "le2015", "none"] = "train"
    name: str | None = None  # of an embedding's model
    layers: int = Field(3, ge=1)  # how many of its last layers are pooled
    path: str | None = None  # of a table

    @model_validator(mode="after")
    def _keys_of_the_kind(self) -> Self:
        own = {"mfcc": [], "embedding": ["name", "layers"], "table": ["path"]}[self.kind]
        if foreign := sorted(self.model_fields_set - {"kind", "normalize", *own}):
            raise ValueError(f"{foreign[0]} does not apply to kind: {self.kind}")
        if own and not getattr(self, own[0]):
            raise ValueError(f"kind: {self.kind} needs a {own[0]}")
        return self


class SearchSection(Section):
    trials: int = Field(30, ge=1, le=10_000)
    batch: int = Field(4, ge=1)
    seed: int = Field(0, ge=0, lt=1 << 32)


class Range(Section):
    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 on a log scale")
        return self


class ResourcesSection(Section):
    cpu: float = Field(1, ge=0.01)
    gpu: float | None = Field(None, ge=0)  # None: a quarter where there is a GPU

    @model_validator(mode="after")
    def _schedulable(self) -> Self:
        if self.gpu is not None and (self.gpu > 1 or 0 < self.gpu < 0.01):
            raise ValueError(f"a trial uses one GPU or a share of one, from 0.01, so gpu cannot be {self.gpu:g}")
        if self.cpu > 1 and self.cpu % 1:
            raise ValueError(f"above 1, cpu must be a whole number, not {self.cpu:g}")
        return self
