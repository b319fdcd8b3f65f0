"""Imports what the case needs, loads the worker's library, and answers it."""

import ctypes
import faulthandler
import io
import json
import os
import sys
from pathlib import Path
from typing import Any

from . import frameworks
from .errors import CaseError, Unsupported, failure_of
from .libraries import Loader
from .pytorch.work import TorchWork
from .session import Session
from .user_files import UserFile, import_file, path_of
from .watch import Watch
from .work import Request, UserWork, Work

ASK = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)
RUN = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64)


class Imports:
    """The user's files and their frameworks."""

    def __init__(self, handover: Request) -> None:
        self.file = import_file(Path(path_of(handover["file"]))) if handover["file"] else None
        name = handover["framework"] or frameworks.first_imported() or "numpy"
        try:
            self.framework = self.reference_framework = frameworks.framework_named(name, handover["device"])
        except Unsupported as error:
            # A missing library is an error for a kernel in C too.
            raise (CaseError(str(error)) if self.file else error) from None
        self.reference_file: UserFile | None = None
        if handover["reference_file"]:
            self.import_reference(Path(path_of(handover["reference_file"])))

    def import_reference(self, path: Path) -> None:
        self.reference_file = self.file if self.file and self.file.path == path else import_file(path)
        name = frameworks.first_named_in(self.reference_file.module)
        if self.reference_file is not self.file and name and name != self.framework.name:
            self.reference_framework = frameworks.framework_named(name, "cpu")


class Server:
    def __init__(self, handover: Request, warnings: list[str]) -> None:
        self.warnings = warnings
        self.imports: Imports | CaseError
        try:
            self.imports = Imports(handover)
        except CaseError as error:
            self.imports = error
        self.watch = Watch()
        self.session: Session | None = None
        self.failure: dict[str, str] = {}
        self.reply = ctypes.create_string_buffer(0)

    def open(self, case: Request) -> dict[str, Any]:
        imports = self.imports
        if isinstance(imports, CaseError):
            raise imports
        work: Work
        reference: Work | None = None
        if imports.file:
            label = f"{imports.file.path.name}:{case['function']}"
            work = UserWork(imports.framework, case, imports.file.function(case["function"]), case["function"])
            if imports.reference_file:
                name = case["reference"]
                reference = UserWork(imports.reference_framework, case, imports.reference_file.function(name), name)
        else:
            label = case["function"]
            work = TorchWork(imports.framework, case)
            reference = TorchWork(imports.framework, case, in_float64=True)
        self.session = Session(work, reference, label, self.watch)
        return {
            "label": label,
            "kernel": f"{label} [{imports.framework.version}]",
            "hash": imports.file.sha256 if imports.file else "",
            "warnings": self.warnings,
        }

    def answer(self, request: Request) -> dict[str, Any]:
        name = request["request"]
        if name == "failure":
            return self.failure
        try:
            if name == "close":
                self.session = None
                return {"reply": None}
            return {"reply": getattr(self if name == "open" else self.session, name)(request)}
        except BaseException as error:
            culprit = self.session.label if self.session else "tbench"
            return failure_of(error, "the reference" if name == "expected" else culprit)

    def ask(self, request: bytes) -> int:
        text = json.dumps(self.answer(json.loads(request)), ensure_ascii=False)
        self.reply = ctypes.create_string_buffer(text.encode(errors="replace"))
        return ctypes.addressof(self.reply)

    def run(self, iterations: int) -> float:
        """Apart from `ask`, since it comes between single iterations and should leave the caches as they are."""
        assert self.session is not None
        try:
            return self.session.run(iterations)
        except BaseException as error:
            self.failure = failure_of(error, self.session.label)
            return -1


def main() -> int:
    descriptor, *replaced = sys.argv[1:]
    text = os.pread(int(descriptor), os.fstat(int(descriptor)).st_size, 0)
    handover = json.loads(text)
    own_folder = str(Path(__file__).parents[1])
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != own_folder]
    # An error keeps only the last lines, and the stack of C would crowd out Python's.
    faulthandler.enable(all_threads=False, **({"c_stack": False} if sys.version_info >= (3, 14) else {}))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # so that the last lines before a crash are not lost

    loader = Loader(path_of(handover["worker"]), [path_of(file) for file in handover["libraries"]], replaced)
    folder = os.getcwd()
    server = Server(handover, loader.warnings())
    os.chdir(folder)  # the request may hold relative paths
    try:
        library = loader.load()
    except CaseError as error:
        print(error, file=sys.stderr)
        return 1
    os.close(int(descriptor))
    return library.tbench_serve_in_python(text, ASK(server.ask), RUN(server.run))
