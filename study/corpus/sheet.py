"""A user's table, in any of the usual formats, as rows of text."""

import csv
import datetime
import io
import json
import math
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from analysis.sheets import unguarded
from study import limits
from study.errors import InputError, some

SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json", ".parquet", ".xlsx")
_Rows = Iterable[tuple[int, list[str]]]
_TITLE_ROWS = 50


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: list[str]
    rows: dict[int, list[str]]  # by the number that the user's editor shows
    decimal_comma: bool = False  # whether the format says that a comma in a number is its decimal mark

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows.values()]

    def numbers(self, texts: list[str], name: str) -> list[float]:
        """The numbers in one column's cells; NaN for an empty one."""
        commas = [text for text in texts if "," in text]
        grouped = not self.decimal_comma and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) for text in commas)
        if commas and (grouped or any("." in text for text in texts)):
            raise InputError(
                f"{self.path}: in the column {name!r}, the comma of {commas[0]!r} could mark decimals or thousands. "
                "Write numbers with a decimal point and no grouping"
            )
        numbers = []
        for row, text in zip(self.rows, texts, strict=True):
            try:
                number = float(text.removesuffix("%").replace(",", ".")) if text not in _MISSING else math.nan
            except ValueError:
                raise InputError(f"{self.path}, row {row}: {name} should be a number, not {text!r}") from None
            numbers.append(number / 100 if text.endswith("%") else number)
        return numbers


_MISSING = {"", "NaT", "NA", "<NA>", "N/A", "None", "null"}


def column_key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def read_sheet(path: Path, names: Collection[str]) -> Sheet:
    """The header is the first row that holds one of `names`. Titles above it and empty rows are passed over."""
    suffix, delimiter = path.suffix.lower(), ""
    try:
        if suffix not in SUFFIXES:
            raise InputError(f"{path}: a table's name should end in one of {', '.join(SUFFIXES)}")
        if path.stat().st_size > limits.MANIFEST_BYTES:
            raise InputError(f"{path}: the file is larger than the limit of {limits.MANIFEST_BYTES:,} bytes")
        if suffix in (".parquet", ".xlsx"):
            rows = _parquet(path) if suffix == ".parquet" else _workbook(path)
        elif "json" in suffix:
            rows = _json_lines(path, path.read_text(encoding="utf-8-sig"))
        else:
            text = path.read_text(encoding="utf-8-sig")
            delimiter = _delimiter(path, text, names)
            rows = _delimited(path, text, delimiter)
        return Sheet(path, *_below_header(path, rows, names), decimal_comma=delimiter == ";")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: the text is not UTF-8. Save it with the encoding UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror or error}") from None


def _below_header(path: Path, rows: _Rows, names: Collection[str]) -> tuple[list[str], dict[int, list[str]]]:
    filled = ((number, cells) for number, cells in rows if any(cells))
    above = []
    for _, header in islice(filled, _TITLE_ROWS):
        if any(column_key(name) in names for name in header) and sum(map(bool, header)) > 1:
            break
        above.append(header)
    else:
        raise InputError(_no_header(path, names, above[0] if above else []))
    body: dict[int, list[str]] = {}
    for number, cells in filled:
        if any(cells[len(header) :]):
            raise InputError(f"{path}, row {number}: {len(cells)} cells under {len(header)} column names")
        if len(body) == limits.MANIFEST_ROWS:
            raise InputError(f"{path}: more rows than the limit of {limits.MANIFEST_ROWS:,}")
        if cells != header:  # as where two files were joined
            body[number] = cells[: len(header)] + [""] * (len(header) - len(cells))
    if not body:
        raise InputError(f"{path}: no rows below the column names")
    return header, body


def _no_header(path: Path, names: Collection[str], first: list[str]) -> str:
    found = f"It starts with: {some(map(repr, first))}" if first else "It is empty"
    return f"{path}: no row of column names with one of {', '.join(names)}. {found}"


def _delimiter(path: Path, text: str, names: Collection[str]) -> str:
    if "\0" in text:
        raise InputError(f"{path}: the text is not UTF-8 (it holds zero bytes). Save it with the encoding UTF-8")
    lines = list(islice(filter(str.strip, io.StringIO(text)), _TITLE_ROWS))
    for line in lines:
        cells = re.split(r"[,;\t|]", line.replace('"', ""))
        if len(cells) > 1 and any(column_key(cell) in names for cell in cells):
            return max(",;\t|", key=line.count)
    raise InputError(_no_header(path, names, [line.strip()[:200] for line in lines[:1]]))


def _delimited(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, [unguarded(cell.strip()) for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: a quotation mark is out of place ({error})") from None


def _json_lines(path: Path, text: str) -> _Rows:
    records = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            records[number] = json.loads(line.strip() or "{}", parse_int=str)
        except (ValueError, RecursionError):
            records[number] = None
        if not isinstance(records[number], dict):
            raise InputError(f"{path}, line {number}: JSON Lines needs one whole object on each line")
    header = list(dict.fromkeys(key for record in records.values() for key in record))
    return [(0, header), *((number, [_text(row.get(key)) for key in header]) for number, row in records.items())]


def _parquet(path: Path) -> _Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
        if file.metadata.num_rows > limits.MANIFEST_ROWS:
            raise InputError(f"{path}: more rows than the limit of {limits.MANIFEST_ROWS:,}")
        table = file.read()
    except pa.ArrowException as error:
        raise InputError(f"{path}: not a readable Parquet file: {error}") from None
    columns = [list(map(_text, column.to_pylist())) for column in table.columns]
    return enumerate([table.column_names, *map(list, zip(*columns, strict=True))])


def _workbook(path: Path) -> Iterator[tuple[int, list[str]]]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{path}: not a readable xlsx workbook: {error}") from None
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs write them wrongly, which would hide rows
    filled = [sheet for sheet in book.worksheets if any(map(any, sheet.values))]
    if len(filled) > 1:
        raise InputError(f"{path}: which sheet is meant? Keep one of {some(sheet.title for sheet in filled)}")
    for sheet in filled:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield number, [_shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    """A spreadsheet holds the speaker 03 as the number 3 with the format 00."""
    padded = isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format or "")
    return _text(cell.value).zfill(len(cell.number_format) if padded else 0)


def _text(value: Any) -> str:
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0")
    return "" if value is None else str(value).strip()
