"""Commits each iteration as one file, and compacts a trial's iterations when it ends."""

import json
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from analysis.contents import Contents, record_name
from analysis.folder import HEADER, STUDY_FILE, Folder
from analysis.results import Results
from analysis.tables import TRIAL_TABLES, record_rows, tables_of
from analysis.writing import delete_file, write_file
from study.inputs import Inputs
from study.plan import Plan
from study.store import description
from study.store.claim import check_claim
from study.store.lease import Lease
from study.store.repair import repair
from study.store.rows import Names, as_record
from trainables.records import History, Record
from trainables.trial import Trial

_SNAPSHOTS = ("convergence", "stability", "comparisons")


class Store:
    """A results folder whose lease is held. `done` and `stored` say what it has of the planned trials."""

    def __init__(self, folder: Folder, lease: Lease, inputs: Inputs) -> None:
        check_claim(folder, description.identity(inputs))
        self.folder, self.running, self._lease, self._inputs = folder, lease.running, lease, inputs
        self._names = Names([u.id for u in inputs.manifest.utterances], inputs.outline[0].class_names)
        self._rows: dict[str, dict[str, list[pa.Table]]] = {}  # of the running trials
        self._write(HEADER, json.dumps(description.header(inputs), indent=2).encode())
        self._write(STUDY_FILE, inputs.study.source)
        repair(folder)
        for name, table in description.corpus_tables(inputs).items():
            self._write_table(f"{name}.parquet", table)
        contents = Contents(folder)
        self.done, self.stored = set(contents.done), defaultdict(int, contents.partial)
        self._validation_uars: dict[str, float] = {}

    def add_prosody(self) -> None:
        if "prosody.parquet" not in self.folder.names() and (table := description.prosody_table(self._inputs)):
            self._write_table("prosody.parquet", table)

    def add_launch(self, cluster: dict[str, object]) -> None:
        launches = [self.folder.study_table("launches"), description.launch_table(self._inputs, cluster)]
        self._write_table("launches.parquet", pa.concat_tables(launches))

    def set_plan(self, plan: Plan) -> None:
        """Lists the planned trials, and keeps listing those of earlier plans that have anything stored."""
        planned, earlier = description.trials_table(plan.trials), self.folder.study_table("trials")
        keep = (self.done | {t for t, count in self.stored.items() if count}) - {p.trial.id for p in plan.trials}
        earlier = earlier.filter(pc.is_in(earlier["trial"], pa.array(keep, pa.string())))
        earlier = earlier.set_column(earlier.column_names.index("planned"), "planned", pa.repeat(False, len(earlier)))
        table = pa.concat_tables([planned, earlier], promote_options="permissive") if len(earlier) else planned
        metadata = planned.schema.metadata | {b"emosift.unplanned": str(len(plan.unplanned))}
        contents = Contents(self.folder, table.replace_schema_metadata(metadata))
        self.done |= contents.done.keys()  # more than before only if the list of trials was lost
        self._write_table("trials.parquet", contents.trials())

    def validation_uar(self, trial: str) -> float | None:
        """Of a finished trial's first fit."""
        if trial in self.done and trial not in self._validation_uars:
            self._validation_uars[trial] = self.folder.table(f"iterations/{trial}.parquet")["validation_uar"][0].as_py()
        return self._validation_uars.get(trial)

    def history(self, trial: Trial) -> History:
        own = {name: pa.concat_tables(parts) for name, parts in self._stored_rows(trial).items() if parts}
        parent = {"suspects": self.folder.table(f"suspects/{trial.parent}.parquet")} if trial.parent else {}
        return History(self.stored[trial.id], self._names.history(own), self._names.history(parent))

    def _stored_rows(self, trial: Trial) -> dict[str, list[pa.Table]]:
        records = [self.folder.table(record_name(trial.id, i)) for i in range(self.stored[trial.id])]
        return {name: [record_rows(record, name) for record in records] for name in tables_of(trial.method.kind)}

    def add(self, trial: Trial, record: Record) -> None:
        """A record that is stored already is passed over."""
        if trial.id in self.done or record.iteration < self.stored[trial.id]:
            return
        if record.iteration > self.stored[trial.id]:
            raise RuntimeError(f"trial {trial.id} reported iteration {record.iteration} out of turn")
        tables = {name: self._names.table(name, trial, columns) for name, columns in record.rows.items()}
        rows = self._rows.pop(trial.id, None) or self._stored_rows(trial)
        for name, table in tables.items():
            rows[name].append(table)
        if not record.last:
            self._write_table(record_name(trial.id, record.iteration), as_record(tables))
            self._rows[trial.id] = rows
            self.stored[trial.id] += 1
            return
        for name, parts in rows.items():
            whole = pa.concat_tables(parts) if parts else TRIAL_TABLES[name].empty_table()
            self._write_table(f"{name}/{trial.id}.parquet", whole)
        self.done.add(trial.id)
        for iteration in reversed(range(self.stored.pop(trial.id))):
            delete_file(self.folder, record_name(trial.id, iteration))

    def add_failure(self, trial: Trial, error: str) -> None:
        self._rows.pop(trial.id, None)
        self._write(f"failures/{trial.id}.txt", error.encode())

    def clear_failures(self) -> None:
        for name in self.folder.names("failures"):
            delete_file(self.folder, f"failures/{name}")

    def add_snapshots(self) -> None:
        """For readers without emosift. Its own queries compute these afresh."""
        snapshot = Results(self.folder).snapshot()
        for name in ("trials", *_SNAPSHOTS):
            self._write_table(f"{name}.parquet", snapshot.table(name))

    def _write_table(self, name: str, table: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
        self._write(name, sink.getvalue().to_pybytes())

    def _write(self, name: str, content: bytes) -> None:
        self._lease.check()
        write_file(self.folder, name, content)
