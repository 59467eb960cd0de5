"""The coverage page is current, and what it promises is exported and tested."""

import os
import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TEST_BUILD"])
PAGE = (ROOT / "docs/api-coverage.md").read_text()
ROWS = [line.split("\t") for line in (ROOT / "src/api/functions.tsv").read_text().splitlines() if line[0] != "#"]


def symbols(option: str, *files: Path) -> set[str]:
    listing = subprocess.check_output([os.environ["TEST_NM"], option, "--dynamic", *files], text=True)
    return set(re.findall(r" [A-Z] (\S+)", listing))


class Coverage(unittest.TestCase):
    def test_the_page_is_current(self) -> None:
        generated = (BUILD / "src/generated/api/api-coverage.md").read_text()
        self.assertEqual(PAGE, generated, "run scripts/build coverage_page")

    def test_the_exports_are_the_described_ones(self) -> None:
        exported = symbols("--defined-only", BUILD / "prefix/lib/libamdhip64.so")
        exported.remove("coxa_system_report@@coxa_private")
        described = {f"{row[1]}@@{row[2]}" for row in ROWS}
        described |= {f"{row[1]}_spt@@{version}" for row in ROWS for version in re.findall(r"spt=([^,]+)", row[4])}
        self.assertEqual({name for name in exported if "@@" in name}, described)

    def test_a_test_calls_each_working_function(self) -> None:
        programs = [path for path in BUILD.glob("tests/*/*_test*") if path.is_file() and os.access(path, os.X_OK)]
        called = {name.split("@")[0] for name in symbols("--undefined-only", *programs)}
        for source in (ROOT / "tests/api").glob("*.cpp"):
            called.update(re.findall(r'exported<\w+\([^>]*\)>\("(\w+)"\)', source.read_text()))
        called.update(row[1] for row in ROWS if row[4].removeprefix("alias=") in called)
        working = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^Working: .*", PAGE, re.MULTILINE))))
        self.assertGreater(len(working), 400)
        self.assertEqual(working - called, set())


if __name__ == "__main__":
    unittest.main()
