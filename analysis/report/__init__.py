"""One self-contained page, with its figures and tables as files beside it."""

import base64
import io
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from importlib import resources
from typing import TYPE_CHECKING

import jinja2
import matplotlib

from analysis.findings import findings
from analysis.folder import Folder
from analysis.report import cleaning_figures, details, model_figures, selected_figures, selection_figures
from analysis.report.latex import as_latex
from analysis.report.style import SETTINGS, Plot
from analysis.sheets import as_csv
from analysis.summary import cleaning_tables, selection_tables
from analysis.wording import Table
from analysis.writing import write_file

if TYPE_CHECKING:
    from analysis.snapshot import Snapshot

_SECTIONS = {
    "How much data is enough": (selection_figures.plots, selection_tables),
    "What was selected": (selected_figures.plots,),
    "Cleaning": (cleaning_figures.plots, cleaning_tables, details.mcnemar_tables, details.suspect_tables),
    "Models and classes": (model_figures.plots, details.model_tables, details.recall_tables),
    "Data and provenance": (details.corpus_tables, details.launch_tables),
}


@dataclass
class _Item:
    """A figure, a table, or a sentence that says why one is missing."""

    text: str = ""
    table: Table | None = None
    image: str = ""
    files: list[str] = field(default_factory=list)


def write_report(snapshot: "Snapshot", to: Folder) -> str:
    with matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # such a letter shows as a box, and the tables have it
        sections = {
            title: [_written(part, to) for make in makers for part in _parts(make(snapshot))]
            for title, makers in _SECTIONS.items()
        }
    template = resources.files(__name__).joinpath("page.html.jinja").read_text("utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(template)
    html = page.render(
        corpus=snapshot.folder.header["corpus"], findings=findings(snapshot), sections=sections, snapshot=snapshot
    )
    write_file(to, "report.html", html.encode())
    return re.sub(r"/*(\?.*)?$", "", to.shown) + "/report.html"


def _parts(parts: Iterable[Plot | Table | str]) -> Iterable[Plot | Table | str]:
    return (part for part in parts if not isinstance(part, Table) or part.rows)


def _written(part: Plot | Table | str, to: Folder) -> _Item:
    if isinstance(part, str):
        return _Item(part)
    stem = re.sub(r"[^a-z0-9.]+", "-", part.name.lower()).strip("-")[:200]
    if isinstance(part, Table):
        item = _Item(table=part)
        files = {
            f"tables/{stem}.csv": as_csv(part.header, part.rows).encode(),
            f"tables/{stem}.tex": as_latex(part).encode(),
        }
    else:
        files = {}
        for kind in ("png", "pdf"):
            part.figure.savefig(content := io.BytesIO(), format=kind)
            part.figure.set_layout_engine("none")  # laid out once for both
            files[f"figures/{stem}.{kind}"] = content.getvalue()
        item = _Item(part.caption, image=base64.b64encode(files[f"figures/{stem}.png"]).decode())
    for name, data in files.items():
        write_file(to, name, data)
        item.files.append(name)
    return item
