"""Results as text on standard output. Nothing is cut to fit, and users' text cannot steer the terminal."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from analysis.contents import Status
from analysis.wording import Table

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_NUMBER = re.compile(r"[-+<]?[\d.,]*(e[-+]\d+)?%?")


def visible(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def paragraph(text: str, bullet: str = "") -> str:
    width = min(shutil.get_terminal_size((120, 24)).columns, 120)
    return textwrap.fill(
        visible(text),
        width,
        initial_indent=bullet,
        subsequent_indent=" " * len(bullet),
        break_on_hyphens=False,
        break_long_words=False,
    )


def aligned(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        return "" if value is None else f"{value:.6g}" if isinstance(value, float) else visible(str(value))

    columns = []
    for name, *values in zip(header, *rows, strict=True):
        cells = list(map(cell, values))
        width = max(map(len, [visible(name), *cells]))
        pad = str.rjust if all(map(_NUMBER.fullmatch, cells)) else str.ljust
        columns.append([pad(text, width) for text in (visible(name), "-" * width, *cells)])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def table_text(table: Table) -> str:
    return "\n".join(filter(None, [paragraph(table.title), aligned(table.header, table.rows), paragraph(table.note)]))


def status_text(status: Status, location: str) -> str:
    waiting = status.total - status.done - len(status.running) - len(status.failed)
    lines = [
        f"{status.done:,} of {status.total:,} trials done, {len(status.running):,} running, "
        f"{len(status.failed):,} failed, {waiting:,} pending."
    ]
    if status.earlier:
        lines.append(f"Another {status.earlier:,} trials are kept from earlier versions of the study file.")
    columns = ["trial", "strategy", "model", "fold", "seed"]
    if status.running:
        rows = [
            [*map(row.get, columns), f"{row['stored_iterations']} of {row['planned_iterations']}"]
            for row in status.running
        ]
        lines += ["", "Running:", aligned([*columns, "iterations"], rows)]
    if status.failed:
        rows = [[*map(row.get, columns), row["error"].strip().rpartition("\n")[2]] for row in status.failed]
        lines += ["", "Failed (failures/TRIAL.txt has each whole error):", aligned([*columns, "error"], rows)]
    if not status.live and not status.complete:
        lines += ["", f"No launch is at work. To go on: emosift resume {location}"]
    return "\n".join(lines)
