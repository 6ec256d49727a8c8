"""Running the real command, and running a test in a namespace of its own."""

import functools
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
# Loopback is the only network, mounts are private, and every process ends with the command.
_UNSHARE = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
NAMESPACE = [*_UNSHARE, *["--map-root-user"] * (os.getuid() != 0), "sh", "-c", 'ip link set lo up && "$@"', "sh"]


def emosift(*arguments, expect=0, before=(), **options):
    done = subprocess.run(
        [*before, BIN / "emosift", *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def start(*arguments, **options):
    return subprocess.Popen(
        [BIN / "emosift", *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(condition, process=None, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def records_in(out):
    return sorted(Path(out, "unfinished").glob("*.parquet"))


@functools.cache
def namespaces_work():
    try:
        return subprocess.run([*NAMESPACE, "true"], capture_output=True).returncode == 0
    except FileNotFoundError:
        return False


def isolated(test):
    """The test runs again, by itself, where nothing but loopback can be reached and no process outlives it."""

    @functools.wraps(test)
    def outside(**fixtures):
        if os.environ.get("EMOSIFT_ISOLATED"):
            return test(**fixtures)
        if not namespaces_work():
            pytest.skip("no loopback-only namespace can be made here (it takes Linux, unshare and iproute2)")
        name = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
        command = [*NAMESPACE, sys.executable, "-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", name]
        done = subprocess.run(
            command, cwd=ROOT, env=os.environ | {"EMOSIFT_ISOLATED": "1"}, capture_output=True, text=True, timeout=900
        )
        assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
        assert "1 passed" in done.stdout
        return None

    return outside
