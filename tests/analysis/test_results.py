import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import analysis
from analysis.snapshot import SCHEMAS
from tests.processes import ROOT

FIXTURE = Path(__file__).parent / "format-1"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "sql",
    [
        "delete from iterations",
        "drop view trials",
        "create table t as select 1",
        "copy (select 1) to '{root}/trials.parquet'",
        "select 1; copy (select 1) to '{root}/x.csv'",
        "create table t as pivot trials on kind using count(*)",
        "copy (pivot trials on kind using count(*)) to '{root}/x.csv'",
        "attach '{root}/x.db'",
        "set enable_external_access = true",
        "select * from read_text('{root}/study.yaml')",
        "explain analyze copy (select 1) to '{root}/x.csv'",
        "select nonsense from trials",
        "",
    ],
)
def test_no_query_changes_the_results_or_reads_another_file(finished, sql):
    before = contents(finished.folder.root)
    with pytest.raises(analysis.ResultsError):
        finished.query(sql.format(root=finished.folder.root))
    assert contents(finished.folder.root) == before


def test_every_table_can_be_queried_and_is_documented_column_by_column(finished):
    page = (ROOT / "docs/tables.md").read_text()
    for name, schema in SCHEMAS.items():
        assert list(finished.query(f"select * from {name.upper()}").columns)[: len(schema)] == schema.names
        [line] = re.findall(rf"^\| `{name}` \|.*", page, re.MULTILINE)
        described = set(re.findall(r"\w+", line.replace("*group*", "strategy variant model")))
        assert set(schema.names) <= described, name
    assert set(finished.query("show tables").name) == set(SCHEMAS)


def test_the_documented_queries_run(finished, monkeypatch):
    page = (ROOT / "docs/queries.md").read_text()
    queries = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    assert len(queries) >= 10
    for sql in queries:
        assert len(finished.query(sql)), sql
    monkeypatch.chdir(Path(finished.folder.root).parent)
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, {})


def test_plain_pandas_and_duckdb_read_the_same_rows(finished):
    root = finished.folder.root
    for name in ("iterations", "predictions", "selections", "suspects", "draws"):
        count = len(finished.query(f"from {name}"))
        assert (
            len(pd.read_parquet(f"{root}/{name}"))
            == count
            == duckdb.sql(f"select count(*) from '{root}/{name}/*.parquet'").fetchall()[0][0]
        )
    for name in ("convergence", "stability", "comparisons"):
        assert len(pd.read_parquet(f"{root}/{name}.parquet")) == len(finished.query(f"from {name}")) > 0
    assert set(pd.read_parquet(f"{root}/trials.parquet").status) == {"done"}


def test_a_query_loads_neither_torch_nor_ray(finished):
    code = (
        f"import analysis, sys; analysis.load({finished.folder.root!r}).query('from convergence'); "
        f"print({{'torch', 'ray'}} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_folder_of_format_one_opens_whole(tmp_path):
    """The fixture is never regenerated: it stands for the results that users hold."""
    results = analysis.load(FIXTURE / "results")
    expected = json.loads((FIXTURE / "expected.json").read_text())
    snapshot = results.snapshot()
    for table, (columns, count, digest) in expected.items():
        listed = ", ".join(f'"{column}"' for column in columns)
        sql = (
            f"select count(*) as count, md5(string_agg(r, '' order by r)) as digest from (select ({listed})::text as r "
            f"from {table})"
        )
        assert snapshot.rows(sql) == [{"count": count, "digest": digest}], table
    assert not results.status().complete, "it should hold an unfinished trial too"
    assert len(results.query("from convergence")) == 2
    assert Path(results.report(tmp_path)).is_file()


def test_a_later_format_and_a_damaged_file_are_named(finished, tmp_path):
    copy = shutil.copytree(finished.folder.root, tmp_path / "copy")
    victim = next((copy / "recalls").iterdir())
    victim.write_bytes(victim.read_bytes()[:-20])
    with pytest.raises(analysis.ResultsError, match=f"recalls/{victim.name} is truncated"):
        analysis.load(copy).query("from convergence")
    (copy / "emosift.json").write_text('{"format": 2}')
    with pytest.raises(analysis.ResultsError, match="later release"):
        analysis.load(copy)
    with pytest.raises(analysis.ResultsError, match="not a results folder"):
        analysis.load(tmp_path)
