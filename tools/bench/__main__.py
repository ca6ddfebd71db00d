"""The command line of `tools/dev bench`."""

from __future__ import annotations

import argparse
import os
import platform
import re
import sys
from datetime import date
from pathlib import Path

from . import dense
from .contenders import CONTENDERS, OURS
from .datasets import CACHE, RECIPES, Dataset, prepare
from .field import Field, note
from .report import Report
from .speed import prepare_peers
from .worker import PASS_SECONDS, WorkerError

PEERS = [name for name in CONTENDERS if name != OURS]
QUICK_PASS_SECONDS = 0.1
# tools/dev lists here the packages that would not install, each with pip's reason.
NOT_INSTALLED = CACHE / "not-installed.txt"
EXAMPLES = """examples:
  tools/dev bench dense --quick
  tools/dev bench dense --data sift --sections warm disk --peers zvec --recalls 0.95
  tools/dev bench dense --data embeddings.npy --metric cosine"""


def peers_named(text: str) -> list[str]:
    """The peer of that name, or else all whose names start so."""
    named = [name for name in PEERS if name.lower() == text.lower()]
    if found := named or [name for name in PEERS if name.lower().startswith(text.lower())]:
        return found
    raise argparse.ArgumentTypeError(f"no peer is called {text!r}; they are {', '.join(PEERS)}")


def data_source(text: str) -> str:
    if text in RECIPES or Path(text).is_file():
        return text
    raise argparse.ArgumentTypeError(f"{text!r} is neither a file nor one of {', '.join(RECIPES)}")


def share(text: str) -> float:
    if 0 < float(text) < 1:
        return float(text)
    raise argparse.ArgumentTypeError(f"a recall lies between 0 and 1, and {text} does not")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/dev bench",
        description="Runs nearstone and its peers side by side, and writes tables and plots.\n"
        f"Data sets and the peers' indexes and sweeps are kept in {CACHE}.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("suite", nargs="?", choices=["dense"], default="dense")
    add(
        "--data",
        nargs="+",
        type=data_source,
        help=f"{', '.join(RECIPES)}, a .npy matrix, or an ann-benchmarks HDF5 file "
        f"(default: {' '.join(dense.DATA)})",
    )
    add("--metric", choices=["euclidean", "cosine"], help="for your own file")
    add("--sections", nargs="+", choices=dense.SECTIONS, default=list(dense.SECTIONS))
    add(
        "--peers",
        nargs="*",
        type=peers_named,
        metavar="NAME",
        help=f"names or their beginnings; with none, nearstone runs alone: {', '.join(PEERS)}",
    )
    add("--recalls", nargs="+", type=share, default=[0.9, 0.95, 0.99], help="to compare speeds at")
    add("--quick", action="store_true", help="one data set, a few peers and short passes")
    add("--prepare", action="store_true", help="only build and sweep the peers")
    add(
        "--output",
        type=Path,
        default=Path(__file__).parents[2] / "build/bench",
        metavar="FOLDER",
        help="a run replaces only the sections that it measures (default: build/bench)",
    )
    return parser.parse_args()


def load(source: str, metric: str | None) -> Dataset:
    note(f"{source}: preparing the data")
    try:
        return prepare(source, metric)
    except (OSError, ValueError, KeyError, EOFError) as error:
        sys.exit(f"cannot prepare {source}: {error}")


def circumstances(field: Field, quick: bool) -> list[str]:
    """What a reader needs to weigh a finding: the data, the machine, and who is missing."""
    count, dimensions = field.dataset.items().shape
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    facts = [
        f"{count:,} × {dimensions}, {field.dataset.metric}",
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}",
        f"{date.today()}{', quick mode' if quick else ''}",
        *sorted(field.versions),
    ]
    missing = [f"- {name} failed: {reason}" for name, reason in field.failures.items()]
    if missing and NOT_INSTALLED.exists():
        missing += [f"- Not installed: {line}" for line in NOT_INSTALLED.read_text().splitlines()]
    summary = f"*{'; '.join(facts)}.*"
    return ["\n".join(missing), summary] if missing else [summary]


def main() -> None:
    options = parse_arguments()
    peers = dense.QUICK_PEERS if options.quick else PEERS
    if options.peers is not None:
        peers = [name for names in options.peers for name in names]
    seconds = QUICK_PASS_SECONDS if options.quick else PASS_SECONDS
    sources = options.data or (dense.QUICK_DATA if options.quick else dense.DATA)
    datasets = {Path(source).name: load(source, options.metric) for source in sources}

    report = Report(options.output, options.suite, list(dense.SECTIONS), dense.PREFACE)
    for label, dataset in datasets.items():
        field = Field(dataset, peers, sorted(options.recalls), seconds)
        if options.prepare:
            note(f"{label}: peers")
            prepare_peers(field)
            continue
        for section in options.sections:
            note(f"{label}: {section}")
            field.failures, field.versions = {}, set()
            finding = dense.SECTIONS[section](field)
            finding.paragraphs += circumstances(field, options.quick)
            print(report.add(label, section, finding), end="\n\n", flush=True)
    if not options.prepare:
        print(f"{report.targets()}\n\nWritten to {report.page}")


if __name__ == "__main__":
    try:
        main()
    except WorkerError as failure:
        sys.exit(f"{OURS} failed: {failure}")
