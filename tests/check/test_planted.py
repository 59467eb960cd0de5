"""Each planted bug is reported at its own lines, and no correct program is reported at all."""

import itertools
import re
import unittest
from pathlib import Path

from checked import BUILD, SOURCES, CheckTest, planted

BUILDS = list(itertools.product(["O0", "O2"], ["gfx942", "gfx1100"]))


def marked_bugs() -> dict[tuple[str, str], set[tuple[str, int]]]:
    """The lines that the sources mark, by case and kind. A mark on a line of its own is for the next line."""
    bugs: dict[tuple[str, str], set[tuple[str, int]]] = {}
    for source in SOURCES.glob("*.hip"):
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if mark := re.search(r"// (out-of-bounds|use-after-free|uninitialized|race) in ([\w, ]+)$", line):
                for case in mark[2].split(", "):
                    bugs.setdefault((case, mark[1]), set()).add((source.name, number + line.strip().startswith("//")))
    return bugs


class Planted(CheckTest):
    def test_each_bug_is_reported_at_its_lines(self) -> None:
        bugs = marked_bugs()
        self.assertGreaterEqual(len(bugs), 30)
        for (level, gpu), ((case, kind), lines) in itertools.product(BUILDS, bugs.items()):
            with self.subTest(case, level=level, gpu=gpu):
                status, report, text = self.check(planted(level), "bug", case, gpu=gpu)
                reported = set()
                for finding in report["findings"]:
                    for access in finding["accesses"] if finding["kind"] == kind else []:
                        frames = [(Path(frame["file"]).name, frame["line"]) for frame in access.get("stack", [])]
                        reported.update([frame for frame in frames if frame[0].endswith(".hip")][:1])
                self.assertEqual((status, reported), (1, lines), text)

    def test_corrected_twins_and_lock_free_patterns_get_no_report(self) -> None:
        cases = self.output(planted()).split()
        for level, gpu in BUILDS:
            with self.subTest(level=level, gpu=gpu):
                self.assert_clean(planted(level), "twin", *cases, gpu=gpu)

    def test_textures_and_surfaces_are_watched(self) -> None:
        program = BUILD / "tests/check/planted_images"
        self.assert_clean(program, gpu="gfx1100")
        for kind in ["uninitialized", "use-after-free", "race"]:
            _, report, text = self.check(program, kind, gpu="gfx1100")
            self.assertEqual({finding["kind"] for finding in report["findings"]} - {"leak"}, {kind}, text)

    def test_the_examples_get_no_report(self) -> None:
        for example in ["demo", "solver"]:
            with self.subTest(example):
                self.assert_clean(BUILD / "examples" / example)


if __name__ == "__main__":
    unittest.main()
