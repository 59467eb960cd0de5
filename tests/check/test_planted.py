"""Each planted bug is reported at its own lines, and no correct program is reported at all."""

import itertools
import unittest

from checked import BUILD, SOURCES, CheckTest, marked_lines, planted, reported_lines

BUILDS = list(itertools.product(["O0", "O2"], ["gfx942", "gfx1100"]))


class Planted(CheckTest):
    def test_each_bug_is_reported_at_its_lines(self) -> None:
        for level, gpu in BUILDS:
            bugs = marked_lines([source for source in SOURCES.glob("*.hip") if source.stem != "warnings"], gpu)
            self.assertGreaterEqual(len(bugs), 45)
            for (case, kind), lines in bugs.items():
                with self.subTest(case, level=level, gpu=gpu):
                    status, report, text = self.check(planted(level), "bug", case, gpu=gpu)
                    self.assertEqual((status, reported_lines(report["findings"], kind)), (1, lines), text)

    def test_a_report_says_what_unset_bits_decided(self) -> None:
        uses = {"decides_a_store": "branch", "decides_an_address": "address", "through_shared": "output"}
        for (level, gpu), (case, use) in itertools.product(BUILDS, uses.items()):
            with self.subTest(case, level=level, gpu=gpu):
                _, report, text = self.check(planted(level), "bug", case, gpu=gpu)
                self.assertEqual([each["used"]["as"] for each in report["findings"] if "used" in each], [use], text)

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

    def test_a_module_may_be_unloaded_while_its_kernels_are_queued(self) -> None:
        case = "A module lists its functions\\, and its handles die with it"
        self.assert_clean(BUILD / "tests/library/library_test", case, gpu="gfx942,gfx1100")

    def test_the_examples_get_no_report(self) -> None:
        for example in ["demo", "solver"]:
            with self.subTest(example):
                self.assert_clean(BUILD / "examples" / example)


if __name__ == "__main__":
    unittest.main()
