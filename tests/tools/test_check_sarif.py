"""The SARIF that coxa check writes."""

import re
import unittest
from typing import Any

from scripted_log import Entry, ScriptedTest, access, finding


def place(location: Any) -> tuple[str, int]:
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


class Sarif(ScriptedTest):
    def race(self, first: int, second: int, function: str = "void f<int>()") -> Entry:
        inner = self.frame("../opt/include/lib.h", 1, "Row::operator[](int)")
        launch = (self.frame("main.hip", 40, "main"),)
        sides = [access(inner, self.frame("my src/ü#%:.hip", n, function), launch=launch) for n in (first, second)]
        return finding("race", *sides)

    def results(self, *entries: Entry) -> Any:
        return self.check(list(entries)).sarif["runs"][0]["results"]

    def test_a_result_is_at_the_users_line_from_the_repositorys_root(self) -> None:
        (self.app / "build").mkdir()
        sarif = self.check([self.race(5, 6), self.race(6, 5, "void f<long>()")], folder=self.app / "build").sarif
        self.assertEqual(sarif["version"], "2.1.0")
        [run] = sarif["runs"]
        [result] = run["results"]
        uri = "my%20src/%C3%BC%23%25%3A.hip"
        self.assertEqual([place(each) for each in result["locations"]], [(uri, 5)])
        self.assertEqual(run["originalUriBaseIds"]["%SRCROOT%"]["uri"], self.app.as_uri() + "/")
        self.assertEqual((result["ruleId"], result["level"], result["occurrenceCount"]), ("race", "error", 2))
        self.assertEqual(run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"], "race")
        related = {each["id"]: place(each) for each in result["relatedLocations"]}
        links = [related[int(number)] for number in re.findall(r"\]\((\d+)\)", result["message"]["text"])]
        self.assertEqual(set(links), {(uri, 5), (uri, 6), ("main.hip", 40)})
        frames = [place(frame["location"]) for frame in result["stacks"][0]["frames"]]
        self.assertEqual(frames, [((self.top / "opt/include/lib.h").as_uri(), 1), (uri, 5)])

    def test_a_fingerprint_follows_the_code_and_not_its_line_or_the_run(self) -> None:
        [before] = self.results(self.race(5, 6))
        [other] = self.results(self.race(5, 7))
        source = self.app / "my src/ü#%:.hip"
        source.write_text("\n\n" + source.read_text())
        [after] = self.results(self.race(8, 7, "void f<long>()") | {"address": "0x2040"})
        self.assertEqual(before["partialFingerprints"], after["partialFingerprints"])
        self.assertNotEqual(before["partialFingerprints"], other["partialFingerprints"])
        self.assertEqual(place(after["locations"][0])[1], 7)

    def test_levels_and_findings_with_no_source(self) -> None:
        bare = access({"function": "f()", "file": "0x1a00", "line": 0})
        leak = finding("leak", total_bytes=64)
        results = self.results(finding("fence", bare), finding("race", bare), leak)
        self.assertEqual([result["level"] for result in results], ["warning", "error", "note"])
        self.assertEqual({place(result["locations"][0]) for result in results}, {("sh", 1)})
        self.assertEqual(self.results(), [])

    def test_an_unwritable_file_is_refused_before_the_run(self) -> None:
        (self.top / "report.sarif").mkdir()
        outcome = self.check([self.race(5, 6)])
        self.assertEqual(outcome.status, 2)
        self.assertRegex(outcome.text, r"\Acoxa: cannot write .*report.sarif")


if __name__ == "__main__":
    unittest.main()
