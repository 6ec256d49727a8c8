"""Timing a command as a user's shell would see it."""

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.processes import BIN


class Run(NamedTuple):
    seconds: float
    peak: int  # bytes of the command's own process, without Ray's
    busy: float  # the share of all cores' time

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.peak / 1e6:,.0f} MB"


def peak_memory(process="self"):
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def timed(*arguments):
    psutil.cpu_percent()
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([BIN / "emosift", *map(str, arguments)], stdout=log, stderr=log)
        while process.poll() is None:
            with contextlib.suppress(OSError):
                peak = max(peak, peak_memory(process.pid))
            time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read())
    return Run(time.perf_counter() - start, peak, psutil.cpu_percent() / 100)


@contextlib.contextmanager
def workspace():
    """A temporary folder, with an empty feature cache in it."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EMOSIFT_CACHE"] = f"{folder}/cache"
        yield Path(folder)


def real_corpus(name):
    if not os.environ.get("EMOSIFT_CORPORA"):
        print("Skipped: EMOSIFT_CORPORA does not name a folder with emodb/ and cremad/")
        sys.exit()
    return Path(os.environ["EMOSIFT_CORPORA"], name).absolute()


EMODB_SPLIT = {"validation": ["09", "11"], "test": ["12", "14", "15", "16"]}
CREMAD_SPLIT = {
    "validation": [str(actor) for actor in range(1003, 1092, 7)],
    "test": [str(actor) for first in (1005, 1007) for actor in range(first, 1092, 7)],
}
