"""Runs programs under coxa check."""

import json
import os
import re
from pathlib import Path
from typing import Any

from harness import PREFIX, UserTest

BUILD = Path(os.environ["TEST_BUILD"])
SOURCES = Path(__file__).resolve().parent / "programs"


MARK = re.compile(r"// ([a-z-]+) in (\w+(?:, \w+)*)(?: on ([\w ]+))?$")

Lines = set[tuple[str, int]]


def planted(level: str = "O2", program: str = "planted") -> Path:
    return BUILD / f"tests/check/{level}/{program}_{level}"


def marked_lines(sources: list[Path], gpu: str) -> dict[tuple[str, str], Lines]:
    """The lines that the sources mark, by case and kind. A mark on a line of its own is for the next line of code."""
    marked: dict[tuple[str, str], Lines] = {}
    for source in sources:
        marks = []
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if (mark := MARK.search(line)) and gpu in (mark[3] or gpu).split():
                marks += [(case, mark[1]) for case in mark[2].split(", ")]
            while marks and not line.strip().startswith("//"):
                marked.setdefault(marks.pop(), set()).add((source.name, number))
    return marked


def reported_lines(findings: list[Any], kind: str) -> Lines:
    """For each access by a kernel or by the host's own code, its innermost line in a program of ours."""
    reported = set()
    for finding in findings:
        for access in finding["accesses"] if finding["kind"] == kind else []:
            stack = access["queued_at"] if access.get("on_host") else access.get("stack", [])
            frames = [(Path(frame["file"]).name, frame["line"]) for frame in stack]
            reported.update([frame for frame in frames if frame[0].endswith(".hip")][:1])
    return reported


class CheckTest(UserTest):
    def check(self, *words: str | Path, gpu: str = "gfx942") -> tuple[int, Any, str]:
        """The exit status, the JSON report and the text of one run."""
        result = self.attempt(PREFIX / "bin/coxa", "check", "--gpu", gpu, "--json", "report.json", *words)
        return result.returncode, json.loads((self.work / "report.json").read_text()), result.stderr

    def assert_clean(self, *words: str | Path, gpu: str = "gfx942") -> None:
        status, report, text = self.check(*words, gpu=gpu)
        self.assertEqual((status, report["errors"], report["warnings"]), (0, 0, []), text)
        self.assertGreater(report["processes"], 0)
