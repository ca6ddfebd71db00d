"""The command line of `tools/dev bench`."""

from __future__ import annotations

import argparse
import os
import platform
import re
import sys
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from . import OURS
from .datasets import CACHE, Dataset
from .dense.suite import Dense
from .families.suite import Families
from .field import Field, note
from .filters.suite import Filters
from .report import Report
from .sets.suite import Sets
from .spatial.suite import Spatial
from .suite import Suite
from .worker import WorkerError
from .writes.suite import Writes

SUITES: dict[str, Suite[Any]] = {
    "dense": Dense(),
    "spatial": Spatial(),
    "sets": Sets(),
    "families": Families(),
    "writes": Writes(),
    "filters": Filters(),
}
# tools/dev lists here the packages that would not install, each with pip's reason.
NOT_INSTALLED = CACHE / "not-installed.txt"


def peers_named(peers: Sequence[str], text: str) -> list[str]:
    """The peer of that name, or else all whose names start so."""
    named = [name for name in peers if name.lower() == text.lower()]
    if found := named or [name for name in peers if name.lower().startswith(text.lower())]:
        return found
    raise argparse.ArgumentTypeError(f"no peer is called {text!r}; they are {', '.join(peers)}")


def data_source(names: Sequence[str], text: str) -> str:
    if text in names or Path(text).is_file():
        return text
    raise argparse.ArgumentTypeError(f"{text!r} is neither a file nor one of {', '.join(names)}")


def add_options(parser: argparse.ArgumentParser, suite: Suite[Any]) -> None:
    add, names = parser.add_argument, [recipe.name for recipe in suite.recipes]
    add(
        "--data",
        nargs="+",
        type=partial(data_source, names),
        help=f"{', '.join(names)}, or {suite.own_files} (default: {' '.join(suite.data)})",
    )
    add("--sections", nargs="+", choices=suite.sections, default=list(suite.sections))
    add(
        "--peers",
        nargs="*",
        type=partial(peers_named, suite.peers),
        metavar="NAME",
        help=f"names or their beginnings; with none, {OURS} runs alone: {', '.join(suite.peers)}",
    )
    add("--quick", action="store_true", help="less data and short passes")
    if suite.prepare_peers:
        add("--prepare", action="store_true", help="only build and sweep the peers")
    add(
        "--output",
        type=Path,
        default=Path(__file__).parents[2] / "build/bench",
        metavar="FOLDER",
        help="a run replaces only the sections that it measures (default: build/bench)",
    )
    suite.add_options(parser)


def parse_arguments(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/dev bench",
        description="Runs nearstone and its peers side by side, and writes tables and plots. "
        f"Data sets and the peers' indexes and sweeps are kept in {CACHE}.",
    )
    parser.set_defaults(prepare=False)
    choices = parser.add_subparsers(dest="suite", help="dense by default; each has its own --help")
    for name, suite in SUITES.items():
        own = choices.add_parser(
            name,
            help=suite.summary,
            epilog=f"examples:\n{suite.examples}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        add_options(own, suite)
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["dense", *arguments]
    return parser.parse_args(arguments)


def load(suite: Suite[Any], source: str, options: argparse.Namespace) -> Dataset:
    note(f"{source}: preparing the data")
    named = {recipe.name: recipe for recipe in suite.recipes}
    try:
        return (named.get(source) or suite.own_data(Path(source), options)).prepare()
    except (OSError, ValueError, KeyError, EOFError) as error:
        sys.exit(f"cannot prepare {source}: {error}")


def circumstances(field: Field, quick: bool) -> list[str]:
    """What a reader needs to weigh a finding: the data, the machine, and who is missing."""
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    facts = [
        f"{field.dataset.extent()}, {field.dataset.metric}",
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
    options = parse_arguments(sys.argv[1:])
    suite = SUITES[options.suite]
    peers = list(suite.quick_peers if options.quick else suite.peers)
    if options.peers is not None:
        peers = [name for names in options.peers for name in names]
    sources = options.data or (suite.quick_data if options.quick else suite.data)
    datasets = {Path(source).name: load(suite, source, options) for source in sources}

    if options.prepare and suite.prepare_peers:
        for label, dataset in datasets.items():
            note(f"{label}: peers")
            suite.prepare_peers(suite.field(dataset, peers, options))
        return

    report = Report(options.output, options.suite, list(suite.sections), suite.preface)
    measured = False
    for label, dataset in datasets.items():
        field = suite.field(dataset, peers, options)
        with field.kept:
            for section in options.sections:
                note(f"{label}: {section}")
                field.failures, field.versions = {}, set()
                if finding := suite.sections[section](field):
                    finding.paragraphs += circumstances(field, options.quick)
                    print(report.add(label, section, finding), end="\n\n", flush=True)
                    measured = True
                else:
                    note("  not meant for this data")
    if not measured:
        sys.exit("none of these sections is meant for this data; see --help")
    print(f"{report.targets()}\n\nWritten to {report.page}")


if __name__ == "__main__":
    try:
        main()
    except WorkerError as failure:
        sys.exit(f"{OURS} failed: {failure}")
