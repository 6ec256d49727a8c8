"""Putting a results folder in order before a launch: damaged files go aside, and stale ones go."""

import uuid
from concurrent.futures import ThreadPoolExecutor

from analysis.contents import Contents, record_name
from analysis.folder import DamagedError, Folder
from analysis.tables import STUDY_TABLES, TRIAL_TABLES, tables_of
from analysis.writing import delete_file, write_file
from study.progress import say


def repair(folder: Folder) -> None:
    """Afterwards every file is readable, and a trial that had a damaged one counts as not done."""
    for name in (f"{table}.parquet" for table in STUDY_TABLES):
        if _damaged(folder, name):
            _set_aside(folder, name, [name], "it is written again")
    contents = Contents(folder)
    files = [file for table in TRIAL_TABLES for file in contents.files(table)]
    files += [record_name(trial, i) for trial, count in contents.partial.items() for i in range(count)]
    with ThreadPoolExecutor(16 if not folder.local else 2) as pool:
        damaged = [file for file, bad in zip(files, pool.map(lambda f: _damaged(folder, f), files), strict=True) if bad]
    for name in damaged:
        trial = name.split("/")[1].partition(".")[0]
        siblings = (
            [f"{table}/{trial}.parquet" for table in tables_of(contents.done[trial])]
            if trial in contents.done
            else [name]
        )
        _set_aside(folder, name, siblings, f"trial {trial} is redone")
    contents = Contents(folder) if damaged else contents
    kept = {record_name(trial, i) for trial, count in contents.partial.items() for i in range(count)}
    for name in folder.names("unfinished"):  # of finished trials, half written, or past a gap
        if f"unfinished/{name}" not in kept:
            delete_file(folder, f"unfinished/{name}")


def _damaged(folder: Folder, name: str) -> bool:
    try:
        folder.verify(name)
    except FileNotFoundError:
        return False
    except DamagedError:
        return True
    return False


def _set_aside(folder: Folder, damaged: str, names: list[str], consequence: str) -> None:
    say(f"{folder.shown}: {damaged} is truncated or damaged. It is moved to damaged/, and {consequence}")
    for name in names:
        try:
            write_file(folder, f"damaged/{name.replace('/', '-')}.{uuid.uuid4().hex[:6]}", folder.read(name))
        except FileNotFoundError:
            continue
        folder.filesystem.delete_file(folder.path(name))
