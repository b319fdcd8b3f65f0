"""Imports the user's files, and finds their functions."""

import difflib
import hashlib
import importlib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from .errors import CaseError, interpreter, summary_of, traceback_of


@dataclass(frozen=True)
class UserFile:
    path: Path
    module: ModuleType
    sha256: str

    def function(self, name: str) -> Callable[..., Any]:
        found = getattr(self.module, name, None)
        if callable(found):
            return found
        if hasattr(self.module, name):
            raise CaseError(f"'{name}' in {self.path} is a {type(found).__name__}, and not a function")
        near = difflib.get_close_matches(name, [key for key, value in vars(self.module).items() if callable(value)], 1)
        hint = f"; did you mean {near[0]}?" if near else ""
        raise CaseError(f"{self.path} has no function '{name}' when {interpreter()} imports it{hint}")


def path_of(text: str) -> str:
    """A path need not be UTF-8, so the worker's library sends each of its bytes as one character."""
    return os.fsdecode(text.encode("latin-1"))


def execute(path: Path, source: bytes) -> ModuleType:
    """As `import` would, but from the very bytes that are hashed, and never from a stale cache."""
    root, names = path.parent, [path.stem]
    while (root / "__init__.py").exists() and root.name.isidentifier():
        root, names = root.parent, [root.name, *names]
    sys.path[:0] = [str(root)]
    if names[-1] == "__init__" and len(names) > 1:
        names.pop()
    if len(names) > 1:
        importlib.import_module(".".join(names[:-1]))
    name = ".".join(names)
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def import_file(path: Path) -> UserFile:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise CaseError(f"cannot read {path}: {error.strerror} (a path in a suite starts at its folder)") from None
    sys.argv = [str(path)]
    try:
        return UserFile(path, execute(path, source), hashlib.sha256(source).hexdigest())
    except ModuleNotFoundError as error:
        raise CaseError(
            f"{path.name} needs the module {error.name}, which {interpreter()} lacks; install it there, or name "
            f"another interpreter in `python`{traceback_of(error)}"
        ) from None
    except BaseException as error:
        raise CaseError(
            f"{path.name} raised {summary_of(error)} when {interpreter()} imported it{traceback_of(error)}"
        ) from None
