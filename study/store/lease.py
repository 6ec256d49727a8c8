"""One writer at a time.

On a local disk a file lock decides, and dies with its process. A URI has no locks, so there the holder renews a lease,
and the next launch watches it for a renewal: that needs no agreement between clocks. The lease also tells `status`
which trials are running.
"""

import json
import os
import threading
import time
import uuid
from contextlib import suppress
from typing import Any, NoReturn, Self

import filelock

from analysis.errors import ResultsError
from analysis.folder import LEASE, LEASE_SECONDS, Folder, host
from analysis.writing import delete_file, write_file
from study.errors import InputError
from study.progress import say

LOCK = ".lock"
_RENEWAL_SECONDS = 2


class Lease:
    def __init__(self, folder: Folder) -> None:
        self._folder, self._token = folder, uuid.uuid4().hex
        self._lock = filelock.FileLock(folder.path(LOCK), blocking=False) if folder.local else None
        self._ended, self._renewed = threading.Event(), time.monotonic()
        self._thread = threading.Thread(target=self._keep, daemon=True)
        self.running: set[str] = set()

    def __enter__(self) -> Self:
        if self._lock:
            try:
                os.makedirs(self._folder.root, exist_ok=True)
                self._lock.acquire()
            except filelock.Timeout:
                self._refuse(self._folder.lease())
            except OSError as error:
                raise InputError(f"{self._folder.shown}: cannot write there: {error.strerror}") from None
        else:
            self._outwait()
        try:
            self._renew()
            if not self._lock:
                time.sleep(0.5)  # of two launches that both found it free, the later write wins
                self._confirm()
        except BaseException:
            self._unlock()
            raise
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join(timeout=5)
        with suppress(InputError, ResultsError):
            self._confirm()
            delete_file(self._folder, LEASE)
        self._unlock()

    def check(self) -> None:
        """Raises InputError if another launch has taken over, as it may after this one was suspended."""
        if time.monotonic() - self._renewed > 2 * _RENEWAL_SECONDS:
            self._confirm()

    def _unlock(self) -> None:
        if self._lock:
            self._lock.release()

    def _outwait(self) -> None:
        if not (seen := self._folder.lease()):
            return
        say(
            f"A launch on {seen['host'].split()[0]} holds {self._folder.shown}; "
            f"watching up to {LEASE_SECONDS} s for a sign of life"
        )
        for _ in range(2 * LEASE_SECONDS):
            time.sleep(0.5)
            if not (now := self._folder.lease()):
                return
            if now != seen:
                self._refuse(now)

    def _confirm(self) -> None:
        if not self._lock and (lease := self._folder.lease()) and lease["token"] != self._token:
            self._refuse(lease)

    def _refuse(self, lease: dict[str, Any] | None) -> NoReturn:
        who = f" (process {lease['pid']} on {lease['host'].split()[0]})" if lease else ""
        raise InputError(f"another launch{who} is writing to {self._folder.shown}. Wait for it, or stop it first")

    def _renew(self) -> None:
        lease = {"token": self._token, "host": host(), "pid": os.getpid(), "time": time.time()}
        write_file(self._folder, LEASE, json.dumps(lease | {"trials": list(self.running)}).encode())
        self._renewed = time.monotonic()

    def _keep(self) -> None:
        while not self._ended.wait(_RENEWAL_SECONDS):
            with suppress(InputError, ResultsError):  # the next write of a result meets the same fault, and reports it
                self._confirm()
                self._renew()
