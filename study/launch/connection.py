"""Starting or joining Ray.

An embedded Ray listens on loopback alone and contacts nothing. Left to itself it would listen on the outward address,
probe a public DNS server and ask cloud metadata addresses where it runs, even with usage statistics off.
"""

import contextlib
import logging
import os
import secrets
import shutil
import site
import socket
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import trainables
from study import allocation
from study.errors import InputError
from study.launch.signals import ray_deaf_to_sigterm

LOOPBACK_ONLY = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # one for the process, as Ray reads it once
}
_ALWAYS = {"RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0", "TUNE_DISABLE_AUTO_INIT": "1"}
_LONGEST_TEMPORARY = 22  # Ray adds about 85 characters to reach its sockets, whose paths may have 107


@dataclass(frozen=True)
class Connection:
    embedded: bool
    scratch: Path  # private, and deleted at the end


@contextlib.contextmanager
def environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})


def callers_ray() -> bool:
    return "ray" in sys.modules and bool(sys.modules["ray"].is_initialized())


def cluster_address(address: str | None) -> str | None:
    """None for an embedded Ray."""
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    if "://" in address:
        raise InputError(
            f"--address {address}: give the head's HOST:PORT (6379 by default), or auto on one of the cluster's nodes. "
            "From outside the cluster, start emosift with `ray job submit`"
        )
    return None if address == "local" else address


@contextlib.contextmanager
def connect(
    address: str | None, verbose: bool = False, shared_bytes: int = 0, **resources: Any
) -> Iterator[Connection]:
    """The caller's running Ray, which is left running; else the cluster at `address`; else an embedded one.

    An embedded Ray has room for `shared_bytes` of shared objects, and takes `resources` as `ray.init` does.
    """
    address, borrowed = cluster_address(address), callers_ray()
    embedded = address is None and not borrowed
    parent = tempfile.gettempdir()
    scratch = Path(tempfile.mkdtemp(prefix="emosift-", dir=parent if len(parent) <= _LONGEST_TEMPORARY else "/tmp"))
    with contextlib.ExitStack() as stack:
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        stack.enter_context(environment(_ALWAYS | (LOOPBACK_ONLY if embedded else {})))
        import ray

        if not verbose:
            stack.enter_context(_quiet())
        options = {"log_to_driver": verbose, "logging_level": logging.INFO if verbose else logging.CRITICAL}
        if not borrowed:
            stack.callback(ray.shutdown)
            if address:
                _join(address, options)
            else:
                _start(scratch, options | _allocated(shared_bytes) | resources, stack)
        yield Connection(embedded, scratch)


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("ray", "ray.tune"))}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"ray\b")
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        try:
            yield
        finally:
            for logger, level in loggers.items():
                logger.setLevel(level)


def _allocated(shared_bytes: int) -> dict[str, int]:
    store = int(1.2 * shared_bytes) + (400 << 20)
    return {"num_cpus": allocation.cpus(), "object_store_memory": store, "_memory": max(allocation.memory() - store, 1)}


def _start(scratch: Path, options: dict[str, Any], stack: contextlib.ExitStack) -> None:
    import ray
    from ray._private import ray_constants

    # Read from the environment at import, which may have been before this call.
    stack.callback(setattr, ray_constants, "ENABLE_RAY_CLUSTER", ray_constants.ENABLE_RAY_CLUSTER)
    ray_constants.ENABLE_RAY_CLUSTER = False
    # Ray skips its metadata requests only if it finds this file in HOME. Workers put the driver's working directory
    # on their path, so that too is the private folder: a user's own study.py or random.py then shadows nothing.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}")
    workers = {"HOME": str(Path.home())}
    entries = [os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    private = {"HOME": str(scratch), "PYTHONUSERBASE": site.getuserbase(), "PYTHONPATH": os.pathsep.join(entries)}
    with environment(private), contextlib.chdir(scratch), ray_deaf_to_sigterm():
        ray.init("local", include_dashboard=False, runtime_env={"env_vars": workers}, _temp_dir=str(scratch), **options)


def _join(address: str, options: dict[str, Any]) -> None:
    import ray

    host, _, port = address.rpartition(":")
    try:
        if address != "auto":  # Ray itself would keep trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        # Workers need only this package, and get the driver's copy of it. A job may have sent it already.
        sent = "py_modules" in os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR", "")
        ray.init(
            address, runtime_env=None if sent else {"py_modules": [str(Path(trainables.__file__).parent)]}, **options
        )
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot join a Ray cluster at {address} (HOST:PORT, or auto): {error}") from None
