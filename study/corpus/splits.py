"""Which part each utterance is in, for each fold. Splits go by speaker, and never look at a label."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from study.corpus.manifest import Utterance, tidy
from study.errors import InputError, some, unknown
from study.spec.sections import SplitSection
from trainables.randomness import stream

PARTS = ("train", "validation", "test", "unused")
TRAIN, VALIDATION, TEST, UNUSED = range(len(PARTS))
_TEST_SHARE, _VALIDATION_SHARE = 0.2, 0.15


def split_speakers(utterances: Sequence[Utterance], split: SplitSection) -> list[dict[str, int]]:
    """Each speaker's part, for each fold."""
    speakers = sorted({utterance.speaker for utterance in utterances})
    named = _named(speakers, split)
    if split.folds is not None:
        taking_turns = [speaker for speaker in speakers if speaker not in named]
        count = len(taking_turns) if split.folds == "speakers" else split.folds
        if count > len(taking_turns):
            raise InputError(f"split.folds: {count} folds need as many speakers, and there are {len(taking_turns)}")
        order = taking_turns if split.folds == "speakers" else _shuffled(taking_turns, split.seed, "folds")
        given = [named | dict.fromkeys(order[fold::count], TEST) for fold in range(count)]
    elif split.test is None:
        own = _own(utterances)
        clashes = {speaker: {part, TEST} for speaker, part in named.items() if own.get(speaker) == TEST}
        _one_part_each(clashes, "split, with the corpus's own test set,", " Name the test speakers too.")
        replaced = (TRAIN, VALIDATION) if split.validation is not None else (TRAIN,)
        given = [{speaker: part for speaker, part in own.items() if part not in replaced} | named]
    else:
        given = [named]
    return [_completed(parts, speakers, split, fold) for fold, parts in enumerate(given)]


def _named(speakers: list[str], split: SplitSection) -> dict[str, int]:
    """The speakers that the study file names. A corpus's name stands for all of its speakers."""
    parts: dict[str, set[int]] = defaultdict(set)
    known = set(speakers)
    for part in (TRAIN, VALIDATION, TEST):
        for name in map(tidy, getattr(split, PARTS[part]) or []):
            meant = [name] if name in known else [speaker for speaker in speakers if speaker.startswith(f"{name}/")]
            if not meant:
                zeros = [speaker for speaker in speakers if speaker.lstrip("0") == name.lstrip("0")]
                hint = f" The corpus has {zeros[0]!r}: a spreadsheet may have dropped leading zeros." if zeros else ""
                raise InputError(f"split.{PARTS[part]}: {unknown('speaker', name, speakers)}{hint}")
            for speaker in meant:
                if part == TRAIN and name not in known:  # of a whole corpus, some may be named for the other parts
                    parts.setdefault(speaker, set())
                else:
                    parts[speaker].add(part)
    return _one_part_each({speaker: found or {TRAIN} for speaker, found in parts.items()}, "split")


def _own(utterances: Sequence[Utterance]) -> dict[str, int]:
    parts: dict[str, set[int]] = defaultdict(set)
    for utterance in utterances:
        if utterance.part:
            parts[utterance.speaker].add(PARTS.index(utterance.part))
    return _one_part_each(
        parts, "the corpus's own split", " Set split.test or split.folds to split by speaker instead."
    )


def _one_part_each(parts: dict[str, set[int]], where: str, advice: str = "") -> dict[str, int]:
    shared = [f"{s} ({' and '.join(PARTS[p] for p in sorted(found))})" for s, found in parts.items() if len(found) > 1]
    if shared:
        raise InputError(f"{where} has speakers in more than one part, which inflates UAR: {some(shared, 50)}.{advice}")
    return {speaker: min(found) for speaker, found in parts.items()}


def _completed(parts: dict[str, int], speakers: list[str], split: SplitSection, fold: int) -> dict[str, int]:
    """Draws the test and validation speakers where there are none yet. The others train, unless `train` is named."""
    parts = dict(parts)
    free = _shuffled([speaker for speaker in speakers if speaker not in parts], split.seed, f"fold {fold}")
    named_train = _shuffled([speaker for speaker in speakers if parts.get(speaker) == TRAIN], split.seed, "train")
    for part, share in ((TEST, _TEST_SHARE), (VALIDATION, _VALIDATION_SHARE)):
        if part not in parts.values() and getattr(split, PARTS[part]) != []:
            source = free or named_train
            count = max(1, round(share * (len(speakers) if part == TEST else len(free) + len(named_train))))
            parts |= {source.pop(): part for _ in range(min(count, len(source)))}
    parts |= dict.fromkeys(free, TRAIN if split.train is None else UNUSED)
    if TRAIN not in parts.values() or TEST not in parts.values():
        raise InputError(
            f"split: of the {len(speakers)} speakers, none is left to {'test' if TRAIN in parts.values() else 'train'} "
            "on. Training, validation and test each need speakers of their own"
        )
    return parts


def _shuffled(speakers: list[str], seed: int, purpose: str) -> list[str]:
    return [speakers[index] for index in stream(seed, "split", purpose).permutation(len(speakers))]


def split_utterances(
    utterances: Sequence[Utterance], digests: Sequence[str], folds: list[dict[str, int]]
) -> NDArray[np.int8]:
    """[folds, utterances]. A copy of a test clip is used nowhere else, and a copy of a validation clip never trains."""
    names, speaker = np.unique([utterance.speaker for utterance in utterances], return_inverse=True)
    content = np.unique(digests, return_inverse=True)[1]
    parts = np.array([[fold[name] for name in names] for fold in folds], dtype=np.int8)[:, speaker]
    for row in parts:
        for held_out in (TEST, VALIDATION):
            row[(row < held_out) & np.isin(content, content[row == held_out])] = UNUSED
    return parts
