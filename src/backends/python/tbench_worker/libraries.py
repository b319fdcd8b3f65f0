"""Loads the worker's library into a process that belongs to the user's framework.

A process has one library of each name, and tbench shares some names with the frameworks: libstdc++, libgomp, libdnnl.
The framework's are loaded first, so that it runs as it would without tbench. Only where one of them is too old for
tbench does tbench's own, which is newer and so serves both, take its place.
"""

import ctypes
import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import CaseError, interpreter

# Replacing one of these changes no kernel.
COMPILER_RUNTIMES = ("libstdc++.so.6", "libgcc_s.so.1", "libgomp.so.1")
OPENMP_RUNTIME = re.compile(r"/.*/lib(?:gomp|omp|iomp5)[-.][^/\n]*$", re.MULTILINE)
RTLD_DI_LINKMAP = 2


class LinkMap(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("name", ctypes.c_char_p))


def loaded_file(name: str) -> str | None:
    """The file that serves as the library of this name, if one is loaded."""
    try:
        library = ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return None
    entry = ctypes.POINTER(LinkMap)()
    ctypes.CDLL("libdl.so.2").dlinfo(ctypes.c_void_p(library._handle), RTLD_DI_LINKMAP, ctypes.byref(entry))
    return os.fsdecode(entry.contents.name)


def share_openmp() -> bool:
    """Makes tbench's team the framework's, so that the threads which tbench pins and watches are those that work."""
    if hasattr(ctypes.CDLL(None), "GOMP_parallel"):
        return True
    runtime = OPENMP_RUNTIME.search(os.fsdecode(Path("/proc/self/maps").read_bytes()))
    if runtime:
        ctypes.CDLL(runtime[0], os.RTLD_NOLOAD | os.RTLD_GLOBAL)
    return runtime is not None


class Loader:
    def __init__(self, worker: str, own_files: Sequence[str], replaced: Sequence[str]) -> None:
        """Make it before any framework is imported. `replaced` is what an earlier start found too old."""
        self.worker = worker
        self.own: Mapping[str, str] = {os.path.basename(file): file for file in own_files}
        self.replaced: list[str] = []
        for name in replaced:
            self.replace(name)
        while (name := self.try_in_child()) and name not in self.replaced:
            self.replace(name)

    def replace(self, name: str) -> None:
        ctypes.CDLL(self.own[name])
        self.replaced.append(name)

    def try_in_child(self) -> str:
        """The system's libstdc++ is often too old, and learning that after the import would mean importing twice."""
        reading, writing = os.pipe()
        child = os.fork()
        if child == 0:
            try:
                ctypes.CDLL("libstdc++.so.6")
                ctypes.CDLL(self.worker)
            except OSError as failure:
                os.write(writing, (self.too_old(failure) or "").encode())
            finally:
                os._exit(0)
        os.close(writing)
        with open(reading) as pipe:
            name = pipe.read()
        os.waitpid(child, 0)
        return name

    def too_old(self, failure: OSError) -> str | None:
        """The loaded library that lacks what the loader missed, while tbench's of that name has it."""
        missed = re.search(r"version `([^']+)' not found|undefined symbol: (\w+)", str(failure))
        if not missed:
            return None
        wanted = (missed[1] or missed[2]).encode() + b"\0"
        for name, own in self.own.items():
            theirs = loaded_file(name)
            if not theirs or os.path.samefile(theirs, own):
                continue
            if wanted in Path(own).read_bytes() and wanted not in Path(theirs).read_bytes():
                return name
        return None

    def load(self) -> ctypes.CDLL:
        """Call it after the imports. It may start the interpreter again, with one more library replaced."""
        # Between measurements tbench's own threads would spin, on the CPUs that the framework's need.
        is_passive = not share_openmp() and "OMP_WAIT_POLICY" not in os.environ
        if is_passive:
            os.putenv("OMP_WAIT_POLICY", "passive")
        try:
            return ctypes.CDLL(self.worker)
        except OSError as failure:
            name, why = self.too_old(failure), str(failure)
        finally:
            if is_passive:
                os.unsetenv("OMP_WAIT_POLICY")
        if name and name not in self.replaced:
            os.execv(sys.executable, [*sys.orig_argv, name])
        remedy = f"; add `env: {{LD_PRELOAD: {self.own[name]}}}`" if name else ""
        raise CaseError(f"{interpreter()} cannot load tbench's library: {why}{remedy}")

    def warnings(self) -> list[str]:
        return [
            f"this Python's {name} is too old for tbench, so the framework ran with {self.own[name]} in its place"
            for name in self.replaced
            if name not in COMPILER_RUNTIMES
        ]
