"""Files that appear whole or not at all."""

import os
from contextlib import suppress

from analysis.errors import ResultsError
from analysis.folder import Folder


def write_file(folder: Folder, name: str, content: bytes) -> None:
    """Raises ResultsError, with what was there before left as it was."""
    path = folder.path(name)
    parent, base = path.rsplit("/", 1)
    partial = f"{parent}/.{base}.partial"  # hidden, so that readers of the subfolder pass it over
    try:
        if folder.local:
            os.makedirs(parent, exist_ok=True)
            with open(partial, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            os.replace(partial, path)
        else:  # an object appears when its upload is complete
            with folder.filesystem.open_output_stream(path, compression=None) as stream:
                stream.write(content)
    except OSError as error:
        if folder.local:
            with suppress(OSError):
                os.unlink(partial)
        raise ResultsError(
            f"{folder.shown}: cannot write {name}: {error.strerror or error}. "
            "All that was stored before is intact; mend the cause and run the command again"
        ) from None


def delete_file(folder: Folder, name: str) -> None:
    """For what is safe to leave behind: a failure to delete it is no reason to stop."""
    with suppress(OSError):
        folder.filesystem.delete_file(folder.path(name))
