"""Read-only SQL over the results as they were at one moment."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from analysis.computed import COMPUTED
from analysis.contents import Contents
from analysis.curves import Curve, read_curves
from analysis.errors import ResultsError
from analysis.folder import Folder
from analysis.tables import STUDY_TABLES, TRIAL_TABLES, record_rows

SCHEMAS = STUDY_TABLES | TRIAL_TABLES | {name: table.schema for name, table in COMPUTED.items()}
Row = dict[str, Any]
_SEALED: dict[str, Any] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
}
_CHECKED = ds.ParquetFileFormat(page_checksum_verification=True)


class Snapshot:
    """DuckDB has no access to any file: pyarrow hands it each table that a query names, when first named."""

    def __init__(self, folder: Folder, margin: float, alpha: float) -> None:
        self.folder, self.margin, self.alpha = folder, margin, alpha
        self.contents = Contents(folder, with_records=True)
        self._connection = duckdb.connect(config=_SEALED)
        self._connection.execute("set enable_progress_bar = false; set lock_configuration = true")
        self._tables: dict[str, Any] = {}

    @cached_property
    def curves(self) -> list[Curve]:
        return read_curves(self)

    def table(self, name: str) -> Any:
        """A pyarrow table or, for the tables that have a file per trial, a dataset."""
        if name not in self._tables:
            self._tables[name] = self._load(name)
            self._connection.register(name, self._tables[name])
        return self._tables[name]

    def rows(self, sql: str, **parameters: Any) -> list[Row]:
        rows: list[Row] = self.arrow(sql, **parameters).to_pylist()
        return rows

    def arrow(self, sql: str, **parameters: Any) -> pa.Table:
        with self.executing(sql, parameters) as answer:
            return answer.to_arrow_table()

    def answer(self, sql: str) -> tuple[list[str], list[tuple[Any, ...]]]:
        """A user's query's column names, all different, and its rows."""
        with self.executing(sql) as answer:
            unique = answer.select("*")
            return unique.columns, unique.fetchall()

    def catalogue(self) -> list[tuple[Any, ...]]:
        """Each table's name and columns."""
        schemas = SCHEMAS | {"trials": self.table("trials").schema}
        return [(name, ", ".join(schema.names)) for name, schema in schemas.items()]

    def of_trials(self, name: str, trials: list[str]) -> pa.Table:
        """Some finished trials' rows, with no other file opened."""
        return self._dataset(name, [f"{name}/{trial}.parquet" for trial in trials]).to_table()

    @contextmanager
    def executing(self, sql: str, parameters: Mapping[str, Any] | None = None) -> Iterator[duckdb.DuckDBPyRelation]:
        """A parameter that is a pyarrow table can be selected from, by its name."""
        values = {name: value for name, value in (parameters or {}).items() if not isinstance(value, pa.Table)}
        try:
            statements = self._connection.extract_statements(sql)
            if len(statements) != 1 or not _is_select(statements[0]):
                raise ResultsError("a query must be one SELECT statement: results are read-only")
            words = set(re.findall(r"\w+", sql.lower()))
            # One that names no table may ask the catalogue about them all.
            for name in words & SCHEMAS.keys() or ([] if parameters else SCHEMAS):
                self.table(name)
            for name in (parameters or {}).keys() - values.keys():
                self._connection.register(name, (parameters or {})[name])
            yield self._connection.sql(sql, params=values or None)
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            if re.search("Parquet (magic|file size|input)|thrift|CRC", str(error)):
                self._name_damaged_file(sql)
            raise ResultsError(str(error)) from None

    def _name_damaged_file(self, sql: str) -> None:
        for name in TRIAL_TABLES.keys() & set(re.findall(r"\w+", sql.lower())):
            for file in self.contents.files(name):
                self.folder.table(file)

    def _load(self, name: str) -> Any:
        if name == "trials":
            return self.contents.trials()
        if name in STUDY_TABLES:
            return self.folder.study_table(name)
        if name in COMPUTED:
            return pa.Table.from_pylist(list(COMPUTED[name].rows(self)), SCHEMAS[name])
        finished = self._dataset(name, self.contents.files(name))
        unfinished = [record_rows(record, name) for record in self.contents.records]
        return ds.dataset([finished, ds.dataset(pa.concat_tables(unfinished))]) if unfinished else finished

    def _dataset(self, name: str, files: list[str]) -> Any:
        paths = [self.folder.path(file) for file in files]
        return ds.FileSystemDataset.from_paths(paths, SCHEMAS[name], _CHECKED, self.folder.filesystem)


def _is_select(statement: duckdb.Statement) -> bool:
    """Any statement with a PIVOT in it has the type MULTI. It is a query if it can stand as a subquery."""
    with suppress(duckdb.ParserException):
        if statement.type == duckdb.StatementType.MULTI:
            return bool(duckdb.extract_statements(f"from ({statement.query.rstrip().removesuffix(';')}\n)"))
    return statement.type == duckdb.StatementType.SELECT
