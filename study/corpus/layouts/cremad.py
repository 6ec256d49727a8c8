"""CREMA-D: `1001_DFA_ANG_XX` is actor, sentence, acted emotion and level."""

import math

from study.corpus.layouts.folder import Folder, Layout
from study.corpus.manifest import Manifest, Utterance
from study.corpus.sheet import read_sheet
from study.errors import InputError
from study.spec.sections import CorpusSection

_LABELS = {"A": "anger", "D": "disgust", "F": "fear", "H": "happiness", "N": "neutral", "S": "sadness"}


def read(folder: Folder, manifest: Manifest, section: CorpusSection) -> None:
    voted = section.labels == "voted"
    pattern = r"tabulatedVotes\.csv"
    votes = (
        _voice_votes(folder)
        if (folder.require(pattern, "tabulatedVotes.csv") if voted else folder.find(pattern))
        else {}
    )
    for name in folder.audio:
        official = name + "X" * name.endswith("_X")  # older copies spell one clip so
        if official != name and official in folder.audio:
            continue
        shares, code, reason = votes.get(official, {}), name.split("_")[2][0], ""
        if voted:
            leading = [code for code, share in shares.items() if share == max(shares.values())]
            code, reason = (leading[0], "") if len(leading) == 1 else (code, "the listeners' vote is tied or missing")
        manifest.add(Utterance(name, folder.clip(name), name[:4], _LABELS[code], shares.get(code, math.nan)), reason)
    manifest.title += ", listeners' vote" if voted else ", acted labels"


def _voice_votes(folder: Folder) -> dict[str, dict[str, float]]:
    """Each clip's share of the votes by class, among the raters who only heard it. Their rows' ids start with 1."""
    sheet = read_sheet(folder.find(r"tabulatedVotes\.csv")[0], ["filename"])
    votes = {}
    for number, cells in sheet.rows.items():
        row = dict(zip(sheet.header, cells, strict=True))
        try:
            if len(cells[0]) == 6 and cells[0].startswith("1"):
                votes[row["fileName"]] = {code: int(row[code]) / int(row["numResponses"]) for code in _LABELS}
        except (KeyError, ValueError, ZeroDivisionError) as error:
            raise InputError(f"{sheet.path}, row {number}: not CREMA-D's table of votes ({error!r})") from None
    return votes


LAYOUT = Layout("CREMA-D", r"\d{4}_[A-Z]{3}_(ANG|DIS|FEA|HAP|NEU|SAD)_[A-Z]{1,2}", read, ("acted", "voted"))
