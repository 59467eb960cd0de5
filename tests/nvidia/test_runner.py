"""What scripts/test-nvidia reports, tried with the interpreter and with programs whose ends are known."""

import ctypes.util
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from cases import rows_of

HERE = Path(__file__).resolve().parent
# A runner whose cases are shell commands.
STAND_IN = """
import sys, card, pathlib
ENDS = {"passes": "true", "skips": "exit 4", "fails": "echo the cause; exit 1", "hangs": "sleep 100", "last": "true"}
sys.exit(card.main(lambda tree: [
    card.Case("sh", "gfx942", name, pathlib.Path("/bin/sh"), ["-c", command], {}) for name, command in ENDS.items()]))
"""
# One whose cases are those of known_ends.cpp.
IN_BATCHES = """
import sys, card
program = lambda tree: tree / "tests/nvidia/known_ends"
sys.exit(card.main(lambda tree: [
    card.Case("known_ends", "gfx942", name, program(tree), arguments, {}, can_share=True)
    for name, arguments in card.cases_of(program(tree))]))
"""


class Runner(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.results = Path(folder.name)

    def start(self, *words: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-B", *words, "--tree", os.environ["TEST_BUILD"], "--results", str(self.results)]
        return subprocess.run(command, cwd=HERE, capture_output=True, text=True, check=False)

    def verdicts(self, *options: str, runner: str = STAND_IN) -> dict[str, str]:
        self.assertEqual(self.start("-c", runner, "--engine=interpreter", "--jobs=1", *options).returncode, 1)
        return {row["case"].split()[-1]: row["verdict"] for row in rows_of(self.results / "results.tsv")}

    def test_real_cases_run_and_each_exception_names_one(self) -> None:
        done = self.start("card.py", "--engine=interpreter", "integer intrinsics", "scalar bit operations")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual([row["verdict"] for row in rows_of(self.results / "results.tsv")], ["passed"] * 5)

    def test_failures_are_kept_and_can_be_run_again(self) -> None:
        failed = {"fails": "failed", "hangs": "failed"}
        others = {"passes": "passed", "skips": "skipped", "last": "passed"}
        self.assertEqual(self.verdicts("--timeout=2"), failed | others)
        self.assertRegex((self.results / "failures.txt").read_text(), "(?s)the cause.*Stopped after 2 seconds")
        self.assertEqual(self.verdicts("--timeout=2", "--failed"), failed)

    def test_only_the_lone_result_of_a_case_that_ends_its_batch_counts(self) -> None:
        failed = dict.fromkeys(["fails", "crashes", "hangs", "spoils-exit"], "failed")
        passed = dict.fromkeys(
            ["passes,[oddly]", "passes-too", "needs-to-be-first", "forks", "forks-late", "sets"], "passed"
        )
        self.assertEqual(self.verdicts("--timeout=1", runner=IN_BATCHES), failed | passed | {"skips": "skipped"})
        retried = re.findall(r"(?m)^#### .* (.*)", (self.results / "batches.txt").read_text())
        self.assertEqual(retried, ["needs-to-be-first", "fails", "crashes", "hangs", "spoils-exit"])

    def test_a_run_that_is_cut_short_does_not_pass(self) -> None:
        self.assertEqual(self.verdicts("--budget=1", "hangs|last"), {"hangs": "not run", "last": "not run"})

    @unittest.skipIf(ctypes.util.find_library("cuda"), "this machine may have a card")
    def test_it_fails_without_a_card(self) -> None:
        done = self.start("card.py")
        self.assertEqual(done.returncode, 1)
        self.assertIn("need an NVIDIA card", done.stderr)


if __name__ == "__main__":
    unittest.main()
