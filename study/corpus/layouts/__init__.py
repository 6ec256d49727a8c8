"""The corpora that are recognised by their file names."""

import re
from dataclasses import replace

from study.corpus.layouts import aibo, cremad, emodb, iemocap, msp_podcast, ravdess
from study.corpus.layouts.folder import Folder, scan
from study.corpus.manifest import Manifest
from study.errors import InputError, some, unknown
from study.spec.sections import CorpusSection

LAYOUTS = [module.LAYOUT for module in (aibo, cremad, emodb, iemocap, msp_podcast, ravdess)]


def read_known(folder: Folder, section: CorpusSection) -> Manifest | None:
    """None where no clip is named like a known corpus's."""
    matches = {layout: set(filter(re.compile(layout.pattern).fullmatch, folder.audio)) for layout in LAYOUTS}
    found = [layout for layout, names in matches.items() if names]
    if not found:
        return None
    if len(found) > 1:
        raise InputError(
            f"{folder.path} holds clips of {' and '.join(layout.title for layout in found)}. "
            "Give each corpus's own folder, as a list under corpus"
        )
    layout, names = found[0], matches[found[0]]
    if section.labels is not None and section.labels not in layout.labels:
        problem = unknown("labels", section.labels, layout.labels) if layout.labels else "it has only one set of labels"
        raise InputError(f"corpus.labels, for {layout.title}: {problem}")
    manifest = Manifest(layout.title)
    layout.read(replace(folder, audio={n: p for n, p in folder.audio.items() if n in names}), manifest, section)
    listed = {u.id for u in manifest.utterances} | {u.id for u, _ in manifest.left_out}
    for what, others in (("not named like its clips", folder.audio.keys() - names), ("with no label", names - listed)):
        if others:
            manifest.notes.append(f"{layout.title}: left out audio files {what}: {some(sorted(others), 3)}")
    return manifest


__all__ = ["LAYOUTS", "read_known", "scan"]
