"""Runs clang-tidy on each of the project's files in a build folder's compile commands, whichever compiler built it."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path


@cache
def header_flags(compiler: str, language: str) -> list[str]:
    """The compiler's own search path. GCC's built-in headers come last, so that clang's take their place."""
    probe = subprocess.run(
        [compiler, "-x", language, "-E", "-v", os.devnull], capture_output=True, text=True, check=True
    )
    listing = probe.stderr.partition("#include <...> search starts here:")[2].partition("End of search list.")[0]
    folders = [Path(line.strip()).resolve() for line in listing.strip().splitlines()]
    built_in = [
        folder
        for folder in folders
        if folder.name == "include-fixed" or ((folder / "stdatomic.h").exists() and (folder / "stddef.h").exists())
    ]
    return [
        "-nostdlibinc",
        *(f"-idirafter{folder}" if folder in built_in else f"-isystem{folder}" for folder in folders),
    ]


def for_clang(entry: dict[str, str]) -> dict[str, object]:
    """Without GCC's precompiled header and tuning flags."""
    words = shlex.split(entry["command"])
    if "-include" in words:
        del words[words.index("-include") : words.index("-include") + 2]
    words = [word for word in words if not word.startswith(("-fsched", "-fmax-errors", "-Winvalid-pch"))]
    flags = header_flags(words[0], "c" if entry["file"].endswith(".c") else "c++")
    arguments = [*words, *flags, "-Wno-unknown-warning-option"]
    return {"directory": entry["directory"], "file": entry["file"], "arguments": arguments}


def is_own(file: Path, build: Path) -> bool:
    """Of what the build generates, only the batches of a unity build hold the project's code."""
    return not file.is_relative_to(build) or file.parent.name == "Unity"


def main(build: Path) -> int:
    entries = json.loads((build / "compile_commands.json").read_text())
    own = {entry["file"]: for_clang(entry) for entry in entries if is_own(Path(entry["file"]), build)}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(own.values())))

        def passes(file: str) -> bool:
            tidy = subprocess.run(
                ["clang-tidy", "--quiet", "-p", folder, file], capture_output=True, text=True, check=False
            )
            if tidy.returncode != 0:
                print(tidy.stdout or tidy.stderr, flush=True)
            return tidy.returncode == 0

        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return 0 if all(list(pool.map(passes, own))) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
