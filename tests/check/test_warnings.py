"""Each planted mistake is warned of at its own lines on the GPUs whose code shows it, and no twin is warned of."""

import itertools
import unittest

from checked import SOURCES, CheckTest, marked_lines, planted, reported_lines

GPUS = ["gfx90a", "gfx942", "gfx1100", "gfx1201"]
KINDS = ["barrier", "fence", "scope", "host-access"]


class Warnings(CheckTest):
    def test_each_mistake_is_warned_of_at_its_lines(self) -> None:
        for gpu, level in itertools.product(GPUS, ["O0", "O2"]):
            marked = marked_lines([SOURCES / "warnings.hip"], gpu)
            for (case, kind), lines in marked.items():
                with self.subTest(case, level=level, gpu=gpu):
                    status, report, text = self.check(planted(level, "warned"), "bug", case, gpu=f"{gpu},{gpu}")
                    self.assertEqual((status, report["errors"]), (0, 0), text)
                    self.assertEqual({warning["kind"] for warning in report["warnings"]}, {kind}, text)
                    self.assertEqual(reported_lines(report["warnings"], kind), lines, text)
            if gpu == "gfx942":
                self.assertEqual({kind for _, kind in marked}, set(KINDS))

    def test_corrected_twins_get_no_warning(self) -> None:
        cases = self.output(planted("O2", "warned")).split()
        for gpu, level in itertools.product(GPUS, ["O0", "O2"]):
            with self.subTest(level=level, gpu=gpu):
                self.assert_clean(planted(level, "warned"), "twin", *cases, gpu=f"{gpu},{gpu}")

    def test_a_warning_fails_the_run_when_asked(self) -> None:
        status, report, text = self.check("--error", "barrier", planted("O2", "warned"), "bug", "uneven_loop")
        self.assertEqual((status, report["errors"]), (1, 1), text)
        self.assertIn("64 of the block's 128 threads", text)


if __name__ == "__main__":
    unittest.main()
