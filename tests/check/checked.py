"""Runs programs under coxa check."""

import json
import os
from pathlib import Path
from typing import Any

from harness import PREFIX, UserTest

BUILD = Path(os.environ["TEST_BUILD"])
SOURCES = Path(__file__).resolve().parent / "programs"


def planted(level: str = "O2") -> Path:
    return BUILD / f"tests/check/{level}/planted_{level}"


class CheckTest(UserTest):
    def check(self, *words: str | Path, gpu: str = "gfx942") -> tuple[int, Any, str]:
        """The exit status, the JSON report and the text of one run."""
        result = self.attempt(PREFIX / "bin/coxa", "check", "--gpu", gpu, "--json", "report.json", *words)
        return result.returncode, json.loads((self.work / "report.json").read_text()), result.stderr

    def assert_clean(self, *words: str | Path, gpu: str = "gfx942") -> None:
        status, report, text = self.check(*words, gpu=gpu)
        self.assertEqual((status, report["errors"]), (0, 0), text)
        self.assertGreater(report["processes"], 0)
