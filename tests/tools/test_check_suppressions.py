"""Suppressions: how their files may be saved, what their patterns match, and what is said of idle ones."""

import unittest

from scripted_log import Outcome, ScriptedTest, access, finding

LAMBDA = "ns::step<int>(int*)::{lambda(int)#1}::operator()(int) const"


class Suppressions(ScriptedTest):
    def with_file(self, contents: bytes, *options: str) -> Outcome:
        (self.app / "known").write_bytes(contents)
        launch = (self.frame("main.hip", 30, "main"),)
        race = access(self.frame("run #2/größe.hip", 5, LAMBDA), self.frame("a.hip", 6, "bins(int*)"), launch=launch)
        library = self.frame("../opt/include/lib.h", 1, "void lib::Row<int>::operator[]<long>(long)")
        entries = [finding("race", race), finding("out-of-bounds", access(library, launch=launch))]
        return self.check(entries, "--suppressions", "known", *options)

    def test_files_as_people_save_them(self) -> None:
        text = "# Accepted: é\n\nrace:größe.hip\nout-of-bounds:lib.h\n"
        files = [text.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "latin-1")]
        files += [("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-be"), text.strip().encode()]
        changes = [
            ("\n", "\r\n"),
            ("\n", "\r"),
            ("\n", "\n\ufeff"),
            ("\n", " \t\n  "),
            (":", " : "),
            (":", "\t:\u00a0"),
        ]
        changes += [("\n", "  # see a.hip:4\n"), ("\n", "\t#why\n"), ("\n", "\u00a0\n"), ("race", "Race")]
        changes += [("out-of-bounds", "OUT_OF_BOUNDS"), ("lib.h", '"lib.h"'), ("lib.h", r"include\lib.h : 1")]
        for contents in files + [text.replace(*change).encode() for change in changes]:
            with self.subTest(contents):
                outcome = self.with_file(contents)
                self.assertEqual((outcome.status, outcome.report["suppressed"]), (0, 2), outcome.text)
                self.assertNotIn("note", outcome.text)

    def test_what_a_pattern_matches(self) -> None:
        for line, hidden in [
            (f"*:{LAMBDA}", 1),
            ("*:*{lambda(int)#1}*", 1),
            ("*:ns::step::lambda", 1),
            ("*:ns::st...mbda", 1),
            ("*:lib::Row::operator[]", 1),
            ("*:run #2/größe.hip:5", 1),
            ("*:run #2/größe.hip:5  # why", 1),
            ("*:* #2/*", 1),
            ("*:* # all of them", 2),
            ("*:bins", 1),
            ("*:a.hip:6", 1),
            ("*:main.hip:30", 1),
            ("*:main.hip", 0),
            ("*:main", 0),
            ("*:a.hip:60", 0),
            ("*:step", 0),
            ("*:...", 0),
            ("*:*...*", 0),
            ("*:bins #2.hip", 0),
            ("leak:bins", 0),
        ]:
            with self.subTest(line):
                self.assertEqual(self.with_file(line.encode()).report["suppressed"], hidden)

    def test_a_mistake_names_its_file_and_line(self) -> None:
        for line in ["bins", "races:bins", "race:", ":bins"]:
            outcome = self.with_file(f"# first\r\n\r\n{line}\r\n".encode())
            self.assertEqual(outcome.status, 2)
            self.assertIn(f'known:3: "{line}" is no suppression', outcome.text)
        for contents in [b"\xff\xfe\x00\xd8a\x00", "race:bins".encode("utf-32")]:
            self.assertIn('cannot read "known"', self.with_file(contents).text)
        for name in ["missing", ".", "/dev/zero"]:
            self.assertIn(f'cannot read "{name}"', self.check([], "--suppressions", name).text)

    def test_idle_lines_are_noted_and_fail_nothing(self) -> None:
        flawed = ["race: # why", "race:a.hip:6:12", "race:a.hip:0", "race:a.hip:4-8", "race:^bins$", "race:\x07"]
        outcome = self.with_file("\n".join([*flawed, "*:*", "race:bins", "race:gone"]).encode(), "--suppress", "leak:x")
        self.assertEqual(outcome.status, 0)
        for number in range(1, 7):
            self.assertRegex(outcome.text, f'note: known:{number}: ".*" can match nothing')
        self.assertIn('note: known:9: "race:gone" matched nothing in this run', outcome.text)
        self.assertEqual(outcome.text.count("matched nothing"), 2)
        origins = [each["origin"] for each in outcome.report["unused_suppressions"]]
        self.assertEqual(origins, ["--suppress", *(f"known:{number}" for number in [1, 2, 3, 4, 5, 6, 9])])


if __name__ == "__main__":
    unittest.main()
