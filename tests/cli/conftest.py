"""Runs the command that NEARSTONE_COMMAND names, each test in a folder of its own."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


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

    def build(self, *arguments, **options):
        """Returns the summary."""
        return self.run("build", "index", *arguments, *self.build_options, **options).stderr

    def build_items(self, items, *arguments):
        """From a dict, or from pairs, of id and vector."""
        pairs = items.items() if isinstance(items, dict) else items
        lines = "".join(json.dumps({"id": id_, "vector": list(v)}) + "\n" for id_, v in pairs)
        return self.build("-", "--input-format", "jsonl", *arguments, stdin=lines.encode())

    def info(self):
        (info,) = self.rows("info", "index")
        return info

    def hits(self, *arguments, **options):
        rows = self.rows("search", "index", *arguments, **options)
        return [(row["id"], row["distance"]) for row in rows]

    def near(self, vector, *arguments):
        return self.hits("--vector", ",".join(map(str, vector)), *arguments)

    def items(self):
        """Everything in the index, by id."""
        info = self.info()
        ids = [
            id_ for id_, _ in self.near([1] * info["dimensions"], "-k", info["count"], "--exact")
        ]
        return {row["id"]: row["vector"] for row in self.rows("get", "index", "--", *ids)}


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
