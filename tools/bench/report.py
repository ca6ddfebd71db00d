"""Collects the findings of a suite in a Markdown page, with its targets at the top."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from .files import read_json, replacing, write_json
from .plots import Plot, draw

OUTCOMES = {True: "met", False: "**missed**", None: "not measured"}


@dataclass(frozen=True)
class Verdict:
    what: str
    target: str
    measured: str
    met: bool | None  # None if there was nothing to compare with.


@dataclass
class Finding:
    """What one section found on one data set."""

    title: str
    paragraphs: list[str]
    verdicts: list[Verdict]
    plot: Plot | None = None


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def mebibytes(size: float) -> str:
    return f"{size / 2**20:,.1f}"


class Report:
    """A run replaces the findings that it measures again, and keeps the others in the folder."""

    def __init__(self, folder: Path, suite: str, sections: Sequence[str], preface: str) -> None:
        self.folder, self.suite, self.sections, self.preface = folder, suite, sections, preface
        self.page, self.store = folder / f"{suite}.md", folder / f"{suite}.json"
        # By data set, then by section.
        self.findings: dict[str, dict[str, Any]] = read_json(self.store) or {}

    def add(self, data: str, section: str, finding: Finding) -> str:
        """Rewrites the page, and returns the finding's part of it."""
        paragraphs = [f"### {finding.title}", *finding.paragraphs]
        if finding.plot:
            plot = f"{self.suite}-{data}-{section}.svg"
            with replacing(self.folder / plot) as draft:
                draw(draft, f"{data}: {finding.title.lower()}", finding.plot)
            paragraphs.append(f"![{finding.plot.subject} on {data}](<{plot}>)")
        text = "\n\n".join(paragraphs)
        verdicts = [asdict(verdict) for verdict in finding.verdicts]
        self.findings.setdefault(data, {})[section] = {"text": text, "verdicts": verdicts}
        write_json(self.store, self.findings)
        self.write_page()
        return text

    def findings_on(self, data: str) -> list[Any]:
        return [self.findings[data][name] for name in self.sections if name in self.findings[data]]

    def targets(self) -> str:
        rows = (
            [
                data,
                verdict["what"],
                verdict["target"],
                verdict["measured"],
                OUTCOMES[verdict["met"]],
            ]
            for data in self.findings
            for finding in self.findings_on(data)
            for verdict in finding["verdicts"]
        )
        return table(["data", "what", "target", "measured", "outcome"], rows)

    def write_page(self) -> None:
        paragraphs = [f"# Benchmark: {self.suite}", self.preface, "## Targets", self.targets()]
        for data in self.findings:
            paragraphs += [f"## {data}", *(finding["text"] for finding in self.findings_on(data))]
        with replacing(self.page) as draft:
            draft.write_text("\n\n".join(paragraphs) + "\n")
