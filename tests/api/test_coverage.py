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


def listed(heading: str) -> set[str]:
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|.*", section, re.MULTILINE))))


def flagged(flag: str) -> set[str]:
    return {row[1] for row in ROWS if flag in row[4].split(",")}


def verbs() -> dict[str, str]:
    """Each verb's body."""
    sources = "".join(path.read_text() for path in (ROOT / "src/api").glob("*.cpp"))
    found = re.findall(r"^Status (\w+)\(\s*Call\b[^{]*\{( .*\}$|\n(?:.*\n)*?\}$)", sources, re.MULTILINE)
    return {name: body for name, body in found if any(row[1] == name for row in ROWS)}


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

    def test_each_function_has_one_standing(self) -> None:
        headings = ("Working", "Rightly without effect", "Rightly always failing", "Not implemented")
        exported = symbols("--defined-only", BUILD / "prefix/lib/libamdhip64.so") - {"coxa_system_report@@coxa_private"}
        names = [name for heading in headings for name in listed(heading)]
        self.assertCountEqual(names, [name.split("@")[0] for name in exported if "@@" in name])
        self.assertEqual({row[1] for row in ROWS if row[5:]}, flagged("inert") | flagged("fails"))

    def test_a_verb_that_cannot_succeed_is_flagged(self) -> None:
        may_succeed = re.compile(r"\breturn (?!(fail|invalid|not_supported)\()")
        self.assertEqual({name for name, body in verbs().items() if not may_succeed.search(body)}, flagged("fails"))

    def test_a_verb_that_only_checks_is_flagged(self) -> None:
        check = r"(require|check_\w+|\w+_of|\w+_at|\w+_on|call\.\w+)\([^;]*\)"
        only_checks = re.compile(rf"(\s*TRY\({check}\);)*\s*return (\{{\}}|check_\w+\([^;.]*\));\s*\}}")
        idle = {name for name, body in verbs().items() if only_checks.fullmatch(body) and "->" not in body}
        self.assertIn("hipFuncSetSharedMemConfig", idle)
        self.assertEqual(idle - flagged("inert"), {"hipInit"})  # whose entry point starts the runtime

    def test_a_test_calls_each_implemented_function(self) -> None:
        programs = [path for path in BUILD.glob("tests/*/*_test*") if path.is_file() and os.access(path, os.X_OK)]
        called = {name.split("@")[0] for name in symbols("--undefined-only", *programs)}
        for source in (ROOT / "tests/api").glob("*.cpp"):
            called.update(re.findall(r'exported<\w+\([^>]*\)>\("(\w+)"\)', source.read_text()))
        called.update(row[1] for row in ROWS if row[4].removeprefix("alias=") in called)
        working = listed("Working") | listed("Rightly without effect") | listed("Rightly always failing")
        self.assertGreater(len(working), 400)
        self.assertEqual(working - called, set())


if __name__ == "__main__":
    unittest.main()
