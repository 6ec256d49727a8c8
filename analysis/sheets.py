"""Tables as files that people open in spreadsheets, where text must not turn into a formula."""

import csv
import io
import json
import math
import os
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from analysis.errors import ResultsError

Rows = Iterable[Sequence[Any]]
SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")
_FORMULA = re.compile(r"'*(?![-+][\d.]+(e[-+]?\d+)?$)[-=+@\t\r]")


def guarded(value: Any) -> Any:
    """Text that a spreadsheet would run gets a leading apostrophe."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and _FORMULA.match(text) else text


def as_csv(header: Sequence[str], rows: Rows, delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(map(guarded, row) for row in [header, *rows])
    return text.getvalue()


def as_json(header: Sequence[str], row: Sequence[Any]) -> str:
    """One row as an object. JSON has no NaN, so that is null."""
    return json.dumps(dict(zip(header, map(_finite, row), strict=True)), ensure_ascii=False, default=str)


def _finite(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_finite, value))
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, Decimal):
        return float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def check_target(path: Path) -> None:
    """Raises ResultsError where `write_sheet` would, so that a caller can ask before long work."""
    if path.suffix.lower() not in SUFFIXES:
        raise ResultsError(f"{path}: the name should end in one of {', '.join(SUFFIXES)}")
    if os.path.lexists(path):
        raise ResultsError(f"{path} exists, and is never overwritten. Delete it, or choose another name")


def write_sheet(path: Path, header: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """In the format that the name says."""
    check_target(path)
    suffix, content = path.suffix.lower(), io.BytesIO()
    if suffix == ".parquet":
        import pyarrow as pa
        import pyarrow.parquet as pq

        pq.write_table(pa.table([[row[i] for row in rows] for i in range(len(header))], list(header)), content)
    elif suffix == ".xlsx":
        _workbook([header, *rows]).save(content)
    elif suffix == ".jsonl":
        content.write("".join(as_json(header, row) + "\n" for row in rows).encode())
    else:
        content.write(as_csv(header, rows, "\t" if suffix == ".tsv" else ",").encode())
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content.getvalue())
        partial.rename(path)
    except OSError as error:
        raise ResultsError(f"{path}: cannot write it: {error.strerror}") from None


def _workbook(rows: Rows) -> Any:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook()
    sheet = book.worksheets[0]
    for number, row in enumerate(rows, 1):
        for column, value in enumerate(row, 1):
            if isinstance(value, str):
                sheet.cell(number, column, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value)).data_type = "s"
            else:
                sheet.cell(number, column, value)
    return book
