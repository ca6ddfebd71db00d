"""Runs clang-tidy on the files of a build, but not again on one that has passed as it now is.

usage: tidy.py BUILD_FOLDER CACHE_FOLDER JOBS FILE...
"""

import hashlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Without carets, clang prints no count of the warnings that it passed over in system headers.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-fno-caret-diagnostics"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def inputs_by_source(build: Path) -> dict[Path, list[Path]]:
    """Each source that was compiled, and then all the headers that this read."""
    records = (
        record.splitlines()
        for record in output_of("ninja", "-C", build, "-t", "deps").split("\n\n")
    )
    inputs = (
        [build / line.strip() for line in lines[1:]]
        for lines in records
        if len(lines) > 1 and lines[0].endswith("(VALID)") and "_fuzz" not in lines[0]
    )
    return {paths[0]: paths for paths in inputs}


def main() -> int:
    build, passed = Path(sys.argv[1]), Path(sys.argv[2])
    passed.mkdir(parents=True, exist_ok=True)
    inputs = inputs_by_source(build)
    commands = {
        Path(entry["file"]): entry["command"]
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    configurations = sorted([ROOT / ".clang-tidy", *ROOT.glob("[lst]*/**/.clang-tidy")])
    setup = [*TIDY, output_of(TIDY[0], "--version"), *map(digest_of, configurations)]

    def passes(source: Path) -> bool:
        mark = None
        if source in inputs:
            facts = "\n".join([*setup, commands[source], *map(digest_of, inputs[source])])
            mark = passed / hashlib.sha256(facts.replace(str(ROOT), "").encode()).hexdigest()
            if mark.exists():
                return True
        # It takes only the time that tests beside it leave.
        is_clean = (
            subprocess.run(["nice", "-n", "19", *TIDY, "-p", build, source], check=False).returncode
            == 0
        )
        if is_clean and mark:
            mark.touch()
        return is_clean

    # The largest go first, so that no core is left alone with one at the end.
    sources = sorted((ROOT / name for name in sys.argv[4:]), key=lambda path: -path.stat().st_size)
    with ThreadPoolExecutor(int(sys.argv[3])) as pool:
        return 0 if all(list(pool.map(passes, sources))) else 1


if __name__ == "__main__":
    sys.exit(main())
