"""The entries of `selection.rankings`: one of ours, or a user's `module:function`, with its settings."""

import hashlib
import importlib
import inspect
import json
import re
import sys
from collections.abc import Callable
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any

from study.errors import InputError, unknown
from study.spec.validation import listed
from trainables.selection import RANKINGS, Ranking


def read_ranking(entry: Any, folder: Path) -> list[Ranking]:
    """`entry` is a name, or `{name: ..., setting: value}`, where a list of values makes a grid."""
    values = dict(entry) if isinstance(entry, dict) else {"name": entry}
    name = values.pop("name", None)
    if not isinstance(name, str):
        raise InputError(f"selection.rankings: {entry!r} has no name; write module:function with no space")
    if name in RANKINGS:
        function, source = RANKINGS[name], ""
    elif re.fullmatch(r"[\w.]+:[\w.]+", name):
        function, source = _import(name, folder)
    else:
        raise InputError(f"selection.rankings: {unknown('ranking', name, RANKINGS)} Your own is module:function")
    signature = inspect.signature(function)
    try:
        signature.bind("pool", "k", "rng", **values)
    except TypeError as error:
        raise InputError(f"selection.rankings: {name}(pool, k, rng, ...) cannot be called: {error}") from None
    defaults = {key: parameter.default for key, parameter in signature.parameters.items()}
    choices = [[(key, _typed(text)) for text in listed(values[key])] for key in sorted(values)]
    return [
        Ranking(name, function, tuple((k, v) for k, v in chosen if v != defaults.get(k, signature.empty)), source)
        for chosen in product(*choices)
    ]


def _typed(text: Any) -> Any:
    """A number, true or false where the text reads as one."""
    if isinstance(text, dict | list):
        raise InputError(f"selection.rankings: a setting is a number, true, false or text, not {text!r}")
    if isinstance(text, str) and re.fullmatch(r"true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", text):
        return json.loads(text)
    return text


def _import(name: str, folder: Path) -> tuple[Callable[..., Any], str]:
    """The function, and a digest of its module and of all that it imports from the study file's folder.

    Those modules are forgotten again. The next load then sees an edit, and Ray, which cannot find them by name, sends
    the code itself to the workers.
    """
    module_name, attribute = name.split(":")
    top = module_name.partition(".")[0]
    local = (folder / f"{top}.py").is_file() or (folder / top).is_dir()
    if local and top in sys.modules and not _within(sys.modules[top], folder):
        raise InputError(f"selection.rankings: another module is already called {top}; rename {folder / top}.py")
    before = {key: sys.modules.pop(key) for key, module in list(sys.modules.items()) if _within(module, folder)}
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True  # its time stamps miss a quick edit
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        module = importlib.import_module(module_name)
        function: Any = reduce(getattr, attribute.split("."), module)
        inspect.signature(function)
    except Exception as error:
        raise InputError(f"selection.rankings: cannot load {name}: {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(str(folder))
        sys.dont_write_bytecode = writes_bytecode
        own = {key: sys.modules.pop(key) for key, module in list(sys.modules.items()) if _within(module, folder)}
        sys.modules.update(before if not local else {k: m for k, m in before.items() if k not in own})
    files = [Path(str(loaded.__file__)) for _, loaded in sorted((own | {module_name: module}).items())]
    return function, hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()[:10]


def _within(module: Any, folder: Path) -> bool:
    """Whether the module is one that importing from `folder` finds, as opposed to one in an environment below it."""
    name, file = (getattr(module, "__dict__", {}).get(key) for key in ("__name__", "__file__"))
    if not (isinstance(name, str) and isinstance(file, str)) or name.partition(".")[0] in _OURS:
        return False
    stem = str(folder.joinpath(*name.split(".")))
    return file in (f"{stem}.py", str(Path(stem, "__init__.py")))


_OURS = ("analysis", "study", "trainables")
