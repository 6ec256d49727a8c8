"""An embedded run listens on loopback alone and contacts nothing."""

import ipaddress
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.files import write_study
from tests.processes import BIN, isolated


def is_loopback(text):
    address = ipaddress.ip_address(text)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@pytest.mark.skipif(not shutil.which("strace"), reason="no strace")
@pytest.mark.parametrize("caller", ["the command", "a program that imported ray first"])
@isolated
def test_a_traced_run_names_no_address_but_loopback(tmp_path, speech, caller):
    # An outward address and a route, which lead nowhere in this namespace, give Ray something to find.
    for change in ("address add 192.0.2.7/24 dev lo", "route add default via 192.0.2.7 dev lo src 192.0.2.7"):
        subprocess.run(["ip", *change.split()], check=True)
    file, home = write_study(tmp_path, speech), tmp_path / "home"
    home.mkdir()
    program = [sys.executable, "-c", f"import ray, study; study.run({str(file)!r}, {str(tmp_path / 'results')!r})"]
    command = [BIN / "emosift", "run", file, "--out", tmp_path / "results"] if caller == "the command" else program
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-qq",
        "-e",
        "trace=bind,connect,listen,sendto,sendmsg,sendmmsg",
        "-s",
        "0",
        "-o",
        tmp_path / "trace",
    ]
    subprocess.run([*trace, *command], check=True, env=os.environ | {"HOME": str(home)})
    calls = [
        (line, found[1])
        for line in (tmp_path / "trace").read_text().splitlines()
        if (found := re.search(r'inet_(?:addr|pton)\([^"]*"([^"]+)"', line))
    ]
    assert len(calls) > 20
    assert [line for line, address in calls if not is_loopback(address)] == []
    assert list(home.iterdir()) == []
