"""A results folder, on a local disk or behind any URI that pyarrow opens."""

import json
import os
import re
import socket
import time
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from analysis.errors import ResultsError
from analysis.tables import FORMAT_VERSION, STUDY_TABLES

HEADER, STUDY_FILE, LEASE = "emosift.json", "study.yaml", ".lease.json"
LEASE_SECONDS = 15
"""A launch that has not renewed its lease for this long is dead."""


class Folder:
    def __init__(self, location: str | os.PathLike[str]) -> None:
        text = os.fspath(location)
        self.shown = re.sub(r"(?<=://)[^/@]*:[^@]*@", "", text)  # without a key and secret
        try:
            uri = re.match(r"\w+://", text)
            local = (fs.LocalFileSystem(), os.path.abspath(os.path.expanduser(text)))
            self.filesystem, root = fs.FileSystem.from_uri(text) if uri else local
        except (pa.ArrowException, OSError) as error:
            raise ResultsError(f"{self.shown}: {str(error).replace(text, self.shown)}") from None
        self.root: str = root.rstrip("/")
        self.local = isinstance(self.filesystem, fs.LocalFileSystem)

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def names(self, subfolder: str = "") -> list[str]:
        """What a subfolder holds; nothing if it is not there."""
        path = self.path(subfolder).rstrip("/")
        try:
            if self.local:  # without a stat for each, and so safe while files come and go
                return os.listdir(path)
            return [
                info.base_name for info in self.filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))
            ]
        except FileNotFoundError:
            return []
        except OSError as error:
            raise ResultsError(f"{self.shown}: cannot list it: {error.strerror or error}") from None

    def read(self, name: str) -> bytes:
        """Raises FileNotFoundError."""
        try:
            with self.filesystem.open_input_stream(self.path(name), compression=None) as file:
                return bytes(file.read())
        except (FileNotFoundError, NotADirectoryError):
            raise FileNotFoundError(name) from None
        except OSError as error:
            raise ResultsError(f"{self.shown}: cannot read {name}: {error}") from None

    def table(self, name: str) -> pa.Table:
        """Raises FileNotFoundError or DamagedError."""
        content = pa.BufferReader(self.read(name))
        try:
            return pq.ParquetFile(content, page_checksum_verification=True).read(use_threads=False)
        except (pa.ArrowException, OSError):
            raise DamagedError(self, name) from None

    def verify(self, name: str) -> None:
        """As `table`, but reads only the footer, and so finds a truncated file without fetching a whole one."""
        try:
            with self.filesystem.open_input_file(self.path(name)) as file:
                pq.read_metadata(file)
        except (pa.ArrowException, OSError):
            self.table(name)  # tells damage from a fault of the disk or the network

    def study_table(self, name: str) -> pa.Table:
        try:
            return self.table(f"{name}.parquet")
        except FileNotFoundError:
            return pa.Table.from_batches([], STUDY_TABLES[name])

    @cached_property
    def header(self) -> dict[str, Any]:
        """What the folder says of its study. Raises ResultsError unless this release can read it."""
        try:
            header: dict[str, Any] = json.loads(self.read(HEADER))
            version = header["format"]
        except FileNotFoundError:
            raise ResultsError(f"{self.shown} is not a results folder: it has no {HEADER}") from None
        except ResultsError:
            raise
        except (ValueError, KeyError, TypeError):
            raise ResultsError(f"{self.shown}: {HEADER} is damaged; restore it from a copy") from None
        if version != FORMAT_VERSION:
            raise ResultsError(f"{self.shown} has results format {version}, from a later release; upgrade emosift")
        return header

    def lease(self) -> dict[str, Any] | None:
        """What the last launch said of itself, unless it is known to have ended."""
        try:
            lease: dict[str, Any] = json.loads(self.read(LEASE))
            if lease["host"] == host() and not os.path.exists(f"/proc/{lease['pid']}") and os.path.exists("/proc/self"):
                return None
        except (FileNotFoundError, json.JSONDecodeError, KeyError):
            return None
        return lease

    def running(self) -> list[str] | None:
        """The trials that a live launch is running; None if there is no such launch."""
        lease = self.lease()
        return list(lease["trials"]) if lease and time.time() - lease["time"] < LEASE_SECONDS else None


class DamagedError(ResultsError):
    def __init__(self, folder: Folder, name: str) -> None:
        super().__init__(
            f"{folder.shown}: {name} is truncated or damaged. Delete it, and `emosift resume` makes it again"
        )


def host() -> str:
    """Names a space of process ids. Containers can share a host name and not see each other's processes."""
    namespace = "/proc/self/ns/pid"
    return f"{socket.gethostname()} {os.readlink(namespace) if os.path.islink(namespace) else ''}".strip()
