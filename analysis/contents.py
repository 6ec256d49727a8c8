"""Which trials a results folder holds, from the names of its files."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

import pyarrow as pa

from analysis.folder import Folder
from analysis.tables import STUDY_TABLES, TRIAL_TABLES, tables_of


def record_name(trial: str, iteration: int) -> str:
    return f"unfinished/{trial}.{iteration}.parquet"


def stored_iterations(names: Iterable[str]) -> dict[str, int]:
    """For each trial among the files of unfinished/, how many iterations it has from 0 without a gap."""
    iterations = defaultdict(set)
    for name in names:
        trial, _, iteration = name.removesuffix(".parquet").partition(".")
        if iteration.isdecimal():
            iterations[trial].add(int(iteration))
    return {trial: next(i for i in count() if i not in found) for trial, found in iterations.items()}


@dataclass(frozen=True)
class Status:
    """The trials of the study as it was last launched. `failed` gives each failed trial's row, with its `error`."""

    total: int
    done: int
    running: list[dict[str, Any]]
    failed: list[dict[str, Any]]
    live: bool  # whether a launch is at work
    earlier: int  # trials that are stored, and that the study file no longer asks for

    @property
    def complete(self) -> bool:
        return self.done == self.total > 0


class Contents:
    """A launch writes a trial's tables before it deletes its records, so looking at records first misses none."""

    def __init__(self, folder: Folder, trials: pa.Table | None = None, with_records: bool = False) -> None:
        self.folder = folder
        partial = stored_iterations(folder.names("unfinished"))
        records = {trial: self._records(trial, number) for trial, number in partial.items()} if with_records else {}
        self._files = {table: set(folder.names(table)) for table in TRIAL_TABLES}
        self._trials = folder.study_table("trials") if trials is None else trials
        kinds = dict(zip(self._trials["trial"].to_pylist(), self._trials["kind"].to_pylist(), strict=True))
        self.done = {trial: kind for trial, kind in kinds.items() if self._has_all_files(trial, kind)}
        self.partial = {trial: number for trial, number in partial.items() if trial not in self.done}
        self.records = [record for trial in records if trial not in self.done for record in records[trial]]
        self.errors = {}
        for name in folder.names("failures"):
            if name.endswith(".txt") and name[:-4] not in self.done:
                with suppress(FileNotFoundError):
                    self.errors[name[:-4]] = folder.read(f"failures/{name}").decode(errors="replace")

    def _records(self, trial: str, number: int) -> list[pa.Table]:
        records = []
        with suppress(FileNotFoundError):  # the trial has just finished
            for iteration in range(number):
                records.append(self.folder.table(record_name(trial, iteration)))
        return records

    def _has_all_files(self, trial: str, kind: str) -> bool:
        return all(f"{trial}.parquet" in self._files[table] for table in tables_of(kind))

    def files(self, table: str) -> list[str]:
        """The finished trials' files of one table."""
        return [f"{table}/{trial}.parquet" for trial, kind in self.done.items() if table in tables_of(kind)]

    def _now(self) -> dict[str, list[Any]]:
        ids = self._trials["trial"].to_pylist()
        return {
            "status": ["done" if t in self.done else "failed" if t in self.errors else "pending" for t in ids],
            "stored_iterations": [None if t in self.done else self.partial.get(t, 0) for t in ids],
            "error": [self.errors.get(t) for t in ids],
        }

    def trials(self) -> pa.Table:
        """The `trials` table, with each trial's status as it is now."""
        table = self._trials
        for name, values in self._now().items():
            field = STUDY_TABLES["trials"].field(name)
            table = table.set_column(table.schema.get_field_index(name), field, pa.array(values, field.type))
        return table

    def status(self) -> Status:
        names = ("trial", "strategy", "variant", "model", "fold", "seed", "planned", "planned_iterations")
        columns = {name: self._trials[name].to_pylist() for name in names} | self._now()
        rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        planned, running = [row for row in rows if row["planned"]], self.folder.running()
        at_work = set(running or [])
        return Status(
            # A search plans its later trials as it goes.
            total=len(planned) + int((self._trials.schema.metadata or {}).get(b"emosift.unplanned", 0)),
            done=sum(row["status"] == "done" for row in planned),
            running=[row for row in planned if row["trial"] in at_work and row["status"] != "done"],
            failed=[row for row in planned if row["status"] == "failed" and row["trial"] not in at_work],
            live=running is not None,
            earlier=len(rows) - len(planned),
        )
