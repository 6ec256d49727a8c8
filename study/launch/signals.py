"""SIGTERM, which a scheduler sends to every process of a job before it pre-empts it, stops a run as Ctrl-C does."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import psutil


@contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except SystemExit as error:
        if error.code == signal.SIGTERM:  # from the handler that Ray installs as it starts
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


@contextmanager
def ray_deaf_to_sigterm() -> Iterator[None]:
    """Around `ray.init`. Its processes must outlive the signal, or the driver would wait for them for a minute.

    They inherit it as blocked, as Ray itself arranges for SIGINT. So `ray.shutdown` must kill where it would terminate.
    """
    from ray._private import worker

    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    try:
        yield
        node: Any = worker._global_node
        for [started] in node.all_processes.values():
            started.process.terminate = partial(_kill_with_children, started.process.pid)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _kill_with_children(pid: int) -> None:
    parent = psutil.Process(pid)
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            process.kill()
