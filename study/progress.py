"""Progress and notices, on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

_LOG_SECONDS = 30


@cache
def _console() -> Console:
    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    _console().print(message)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Bar:
    """Counts items, and tells the time left from the work done. In a log it writes a line now and then."""

    def __init__(self, title: str, total: int, live: Progress | None) -> None:
        self._title, self.total, self._live = title, total, live
        self.done, self.work_left, self._work_done = 0, float(total), 0.0
        self._started = self._logged = time.monotonic()
        self._task = live.add_task(title, total=total, state="") if live else None

    def advance(self, items: int, work: float | None = None) -> None:
        work = items if work is None else work
        self.done, self.work_left, self._work_done = self.done + items, self.work_left - work, self._work_done + work
        now, state = time.monotonic(), f"{self.done:,} of {self.total:,}"
        if self._work_done and self.work_left > 0 and now - self._started > 5:
            state += f", about {duration(self.work_left * (now - self._started) / self._work_done)} left"
        if self._live and self._task is not None:
            self._live.update(self._task, completed=self.done, total=self.total, state=state)
        elif now - self._logged > _LOG_SECONDS:
            self._logged = now
            say(f"{self._title}: {state}")


@contextmanager
def progress(title: str, total: int) -> Iterator[Bar]:
    if not sys.stderr.isatty():
        yield Bar(title, total, None)
        return
    columns = TextColumn("{task.description}"), BarColumn(), TextColumn("{task.fields[state]}")
    with Progress(*columns, console=_console(), transient=True, refresh_per_second=2, redirect_stdout=False) as live:
        yield Bar(title, total, live)
