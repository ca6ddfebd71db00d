"""The manual's examples run as written."""

import doctest
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs/python.md"


def test_the_examples_give_the_output_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = MANUAL.read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, MANUAL.name, str(MANUAL), 0)
    outcome = doctest.DocTestRunner().run(examples)
    assert outcome.attempted > 0 and outcome.failed == 0
