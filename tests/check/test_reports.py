"""What a report holds, and how it is suppressed."""

import unittest

from checked import SOURCES, CheckTest, planted


class Reports(CheckTest):
    def test_an_overrun_names_its_thread_and_allocation(self) -> None:
        _, report, text = self.check(planted(), "bug", "device_overrun")
        [finding] = [finding for finding in report["findings"] if finding["kind"] != "leak"]
        [access] = finding["accesses"]
        self.assertEqual((access["thread"], access["block"], access["bytes"]), ([100, 0, 0], [0, 0, 0], 4))
        self.assertIn("fill(int*, unsigned int)", access["kernel"])
        self.assertEqual((finding["memory"]["size"], finding["memory"]["offset"]), (400, 400))
        self.assertTrue(any("device_overrun" in frame["function"] for frame in finding["memory"]["allocated_at"]))
        self.assertIn("0 bytes past the end of 400 bytes of device memory", text)

    def test_a_report_leads_with_the_programs_line_and_folds_hips(self) -> None:
        _, report, text = self.check(planted("O0"), "bug", "device_overrun")
        line = report["findings"][0]["location"]["line"]
        self.assertRegex(text, rf"error: access out of bounds at .*bounds\.hip:{line}\n")
        self.assertIn("| " + (SOURCES / "bounds.hip").read_text().splitlines()[line - 1].strip(), text)
        self.assertIn("allocated by hipMalloc\n", text)
        self.assertNotIn("include/hip", text)
        self.assertIn("include/hip", self.check("--verbose", planted("O0"), "bug", "device_overrun")[2])

    def test_repeats_are_folded(self) -> None:
        _, report, _ = self.check(planted(), "bug", *["device_overrun"] * 3)
        self.assertEqual([found["count"] for found in report["findings"] if found["kind"] != "leak"], [3])

    def test_a_leak_is_a_note(self) -> None:
        status, report, _ = self.check(planted(), "twin", "device_overrun")
        self.assertEqual(status, 0)
        self.assertEqual([(found["kind"], found["total_bytes"]) for found in report["findings"]], [("leak", 400)])

    def test_a_suppression_hides_only_what_it_names(self) -> None:
        program = [str(planted()), "bug", "device_overrun", "blocks_overlap"]
        (self.work / "known").write_text("# accepted\nrace:races.hip\n")
        for options, errors in [
            (["--suppress", "race:bounds.hip"], 2),
            (["--suppress", "out-of-bounds:*fill*"], 1),
            (["--suppressions", "known"], 1),
            (["--suppressions", "known", "--suppress", "out-of-bounds:bounds.hip"], 0),
        ]:
            status, report, text = self.check(*options, *program)
            self.assertEqual(
                (status, report["errors"], report["suppressed"]), (min(errors, 1), errors, 2 - errors), text
            )

    def test_a_fault_gives_its_line_with_no_checker(self) -> None:
        result = self.attempt(planted(), "bug", "null_pointer")
        self.assertEqual(result.returncode, 9)
        self.assertRegex(result.stderr, r"(?s)terminate_text\(char\*, int\).*bounds\.hip:\d+")


if __name__ == "__main__":
    unittest.main()
