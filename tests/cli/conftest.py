"""Runs the command that NEARSTONE_COMMAND names, each test in a folder of its own."""

import contextlib
import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

PIPED_JSON = ["-", "--input-format", "jsonl"]


def json_lines(items, field):
    """From a dict, or from pairs, of id and value."""
    pairs = items.items() if isinstance(items, dict) else items
    return json_rows({"id": id_, field: value} for id_, value in pairs)


def json_rows(rows):
    return "".join(json.dumps(row, default=list) + "\n" for row in rows).encode()


class Command:
    """The short cuts use the index "index"."""

    def __init__(self, path):
        self.path = path
        self.build_options = []

    def line(self, *arguments):
        return [self.path, *map(str, arguments)]

    def run(self, *arguments, status=0, stdin=b"", **options):
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run(
            self.line(*arguments), input=stdin, stderr=subprocess.PIPE, timeout=120, **options
        )
        done.stdout = (done.stdout or b"").decode()
        done.stderr = done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def rows(self, *arguments, **options):
        return [json.loads(line) for line in self.run(*arguments, **options).stdout.splitlines()]

    def error(self, *arguments, status=1, **options):
        """The message of a call that must fail and leave the test's folder as it was."""
        before = sorted(Path().rglob("*"))
        message = self.run(*arguments, status=status, **options).stderr.splitlines()[-1]
        assert sorted(Path().rglob("*")) == before
        assert message.startswith("nearstone: ")
        return message

    def refusal(self, *arguments, status=1, **options):
        """The message of a write that must fail and leave the items as they were."""
        before = self.whole_items()
        message = self.run(*arguments, status=status, **options).stderr.splitlines()[-1]
        assert self.whole_items() == before
        return message

    def peak_mib(self, *arguments):
        # A child's peak starts at its parent's, so the parent has to be a small process.
        script = (
            "import resource, subprocess, sys;"
            "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        line = [sys.executable, "-S", "-c", script, *self.line(*arguments)]
        return int(subprocess.check_output(line)) / 1024

    def on_terminal(self, *arguments, status=0):
        screen, device = pty.openpty()
        shown = b""
        with subprocess.Popen(self.line(*arguments), stdout=device, stderr=device) as process:
            os.close(device)
            # That error is how a terminal says that its other end has closed.
            with contextlib.suppress(OSError):
                while piece := os.read(screen, 4096):
                    shown += piece
        os.close(screen)
        assert process.returncode == status
        return shown.decode()

    def build(self, *arguments, **options):
        """Returns the summary."""
        return self.run("build", "index", *arguments, *self.build_options, **options).stderr

    def create(self, *arguments):
        return self.run("create", "index", *arguments, *self.build_options).stderr

    def add(self, *arguments, **options):
        return self.run("add", "index", *arguments, **options).stderr

    def delete(self, *arguments, **options):
        return self.run("delete", "index", *arguments, **options).stderr

    def build_items(self, items, *arguments, field="vector"):
        return self.build(*PIPED_JSON, *arguments, stdin=json_lines(items, field))

    def build_rows(self, rows, *arguments, index="index"):
        line = ["build", index, *PIPED_JSON, *arguments, *self.build_options]
        return self.run(*line, stdin=json_rows(rows)).stderr

    def update_rows(self, rows):
        return self.run("update", "index", *PIPED_JSON, stdin=json_rows(rows)).stderr

    def add_items(self, items, *arguments):
        return self.add(*PIPED_JSON, *arguments, stdin=json_lines(items, "vector"))

    def exported(self, index="index"):
        """The values, by id."""
        return dict(list(row.values())[:2] for row in self.rows("export", index, "-"))

    def whole_items(self, index="index"):
        """With the attributes, by id."""
        return {row["id"]: row for row in self.rows("export", index, "-")}

    def info(self, index="index"):
        (info,) = self.rows("info", index)
        return info

    def hits(self, *arguments, **options):
        rows = self.rows("search", "index", *arguments, **options)
        return [(row["id"], row["distance"]) for row in rows]

    def near(self, vector, *arguments):
        return self.hits("--vector", ",".join(map(str, vector)), *arguments)

    def items(self):
        """Everything in the index, by id."""
        info = self.info()
        field = info["type"] if info["dimensions"] == 0 else "vector"
        query = "" if field != "vector" else str([1] * info["dimensions"])
        hits = self.hits(f"--{field}", query, "-k", info["count"], "--exact")
        ids = [id_ for id_, _ in hits]
        return {row["id"]: row[field] for row in self.rows("get", "index", "--", *ids)}


@pytest.fixture
def nearstone(tmp_path, monkeypatch):
    command = Command(Path(os.environ["NEARSTONE_COMMAND"]).resolve())
    monkeypatch.chdir(tmp_path)
    return command


@pytest.fixture(params=["lsh", "kdtree"])
def each_kind(nearstone, request):
    nearstone.build_options = ["--kind", request.param]


@pytest.fixture
def write(nearstone):
    """Writes text, bytes or an array into the test's folder, and returns the file's name."""

    def write_file(name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            np.save(name, content)
        else:
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write_file


@pytest.fixture
def clustered():
    """Makes seeded float32 vectors, which lie around the same 50 centres whatever the seed."""

    def make(rows, dimensions, seed=1):
        centres = np.random.default_rng(0).standard_normal((50, dimensions), dtype=np.float32)
        random = np.random.default_rng(seed)
        noise = random.standard_normal((rows, dimensions), dtype=np.float32)
        return 2 * centres[random.integers(50, size=rows)] + noise

    return make
