"""What coxa check prints, and what its warnings change."""

import os
import unicodedata
import unittest

from scripted_log import Entry, Outcome, ScriptedTest, access, finding

LONG = "lib::Pack<" * 60 + "int" + " >" * 60
NAMES = {
    "plain": "plain",
    "void ns::fill<int, 4u>(int*, unsigned long)": "ns::fill",
    "(anonymous namespace)::Grid<float>::at(int) const &&": "Grid::at",
    "void run<(anonymous namespace)::Tag>((anonymous namespace)::Tag)": "run",
    "step<double>(int)::{lambda(int, long)#2}::operator()(int, long) const": "step::lambda",
    "main::$_0::operator()(int) const": "main::lambda",
    "Body::operator()(Team const&) const::{lambda(int)#1}::operator()(int) const": "Body::operator()::lambda",
    "Key<int>::operator<(Key<int> const&) const": "Key::operator<",
    "bool operator< <int>(Key<int>, Key<int>)": "operator<",
    "Log& operator<< <char>(Log&, char)": "operator<<",
    "Key::operator>>=(int)": "Key::operator>>=",
    "Key::operator<=>(Key) const": "Key::operator<=>",
    "Pointer<int>::operator->() const": "Pointer::operator->",
    "Row<int>::operator[](int)": "Row::operator[]",
    "Half::operator unsigned int() const": "Half::operator unsigned int",
    "Pool::operator new[](unsigned long)": "Pool::operator new[]",
    "decltype (({parm#1}->get)()) call<Box*>(Box*)": "call",
    "std::enable_if<(3)<(4), int const*>::type pick<3, (Mode)1>(int (&) [3])": "pick",
    "void each<Key::operator<(Key)::{lambda()#1}>(int)": "each",
    "label[abi:cxx11](int) [clone .cold]": "label",
    "Outer::{unnamed type#1}::~Inner()": "Outer::unnamed::~Inner",
    "operator_count<int>::cooperator(int)": "operator_count::cooperator",
    "_ZN3lib12_GLOBAL__N_1L4sortIiEEvPT_": "lib::sort",
    "größe(int*)": "größe",
    "broken>(": "broken>(",
}


class TextTest(ScriptedTest):
    def assert_fits(self, outcome: Outcome) -> None:
        for report in outcome.text.split("\n\n"):
            self.assertLessEqual(len(report.splitlines()), 24, report)
        for line in outcome.text.split("\n"):
            self.assertLessEqual(sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line), 120, line)
            self.assertFalse([c for c in line if unicodedata.category(c) in ("Cc", "Cf", "Zl")], ascii(line))


class Reading(TextTest):
    def through(self, library: str, depth: int = 12) -> list[Entry]:
        return [self.frame(library, 1 + n, f"void lib::layer{n}<{LONG}>({LONG})") for n in range(depth)]

    def test_names_are_shortened(self) -> None:
        entries = [finding("race", access(self.frame("a.hip", 1 + n, name))) for n, name in enumerate(NAMES)]
        outcome = self.check(entries)
        self.assertEqual([found["location"]["function"] for found in outcome.report["findings"]], list(NAMES.values()))
        self.assertEqual([found["accesses"][0]["kernel"] for found in outcome.report["findings"]], list(NAMES))

    def test_a_race_deep_in_templates_fits_a_screen_and_leads_with_the_users_line(self) -> None:
        library = self.through("../opt/include/lib/core.hpp")
        own = [self.frame("src/a.hip", 20 + n, f"void own{n}<{LONG}>()") for n in range(9)]
        launch = (*library, *own)
        sides = [access(*library, *own[n:], *library, launch=launch, operation=n) for n in (0, 1)]
        entry = finding("race", *sides, detail="Some words. " * 40)
        entry["memory"] |= {"allocated_at": launch, "freed_at": launch}
        outcome = self.check([entry])
        self.assert_fits(outcome)
        self.assertTrue(outcome.text.startswith("coxa: error: race at src/a.hip:20\n"), outcome.text)
        for words in ["| statement(20);", "| statement(21);", "which calls lib::layer11 (12 library frames)"]:
            self.assertIn(words, outcome.text)
        self.assertNotIn("core.hpp", outcome.text)
        self.assertEqual(outcome.report["findings"][0]["accesses"][0]["stack"], sides[0]["stack"])
        self.assertIn(f"core.hpp:7 in void lib::layer6<{LONG}>({LONG})\n", self.check([entry], "--verbose").text)

    def test_a_librarys_kernel_leads_with_its_launch(self) -> None:
        library = self.through("../opt/include/lib/core.hpp")
        text = self.check([finding("out-of-bounds", access(*library, launch=(*library, self.frame("a.hip", 7))))]).text
        self.assertIn("error: access out of bounds at a.hip:7\n", text)
        self.assertIn("launched by lib::layer11\n      a.hip:7 in work\n        | statement(7);\n", text)

    def test_whose_a_file_is(self) -> None:
        for file in ["vendor/lib/LICENSE.txt", "module/.git", "part/CMakeLists.txt", "../other/COPYING"]:
            self.frame(file, 1)
        for file, options, is_own in [
            ("include/app/a.h", [], True),
            ("part/include/a.h", [], True),
            ("../loose/a.h", [], True),
            ("build/installed/include/lib/a.h", [], False),
            ("include/hip/hip_runtime.h", [], False),
            ("vendor/lib/src/a.h", [], False),
            ("module/a.cpp", [], False),
            ("../other/a.h", [], False),
            ("vendor/lib/src/a.h", ["--own", "vendor/"], True),
            ("vendor/lib/src/a.h", ["--own", "vendor", "--library", "vendor/lib/src"], False),
            ("include/app/a.h", ["--library", "include"], False),
            ("include/app/a.h", ["--library", "inc"], True),
        ]:
            with self.subTest(file, options=options):
                entry = finding("race", access(self.frame(file, 1), self.frame("main.hip", 2)))
                [found] = self.check([entry], *options).report["findings"]
                self.assertEqual(found["location"]["line"], 1 if is_own else 2)

    def test_a_run_outside_the_source_tree_with_a_frameworks_main(self) -> None:
        for file in ["../lib/LICENSE", "../framework/LICENSE", "../build/CMakeCache.txt"]:
            self.frame(file, 1)
        library = self.through("../lib/src/core.hpp")
        launch = (*library, self.frame("tests/a.cpp", 9), self.frame("../framework/main.cc", 3, "main"))
        outcome = self.check([finding("race", access(*library, launch=launch))], folder=self.top / "build")
        self.assertEqual(outcome.report["findings"][0]["location"]["file"], str(self.app / "tests/a.cpp"))

    def test_one_cause_is_printed_once_and_the_json_has_all(self) -> None:
        def overrun(line: int, type_name: str, path: int) -> Entry:
            inner = self.frame("../opt/include/lib.h", path)
            return finding("out-of-bounds", access(inner, self.frame("a.hip", line, f"void f<{type_name}>()")))

        entries = [overrun(5, "int", 1), overrun(5, "float", 1), overrun(5, "int", 2), overrun(6, "int", 1)]
        outcome = self.check([*entries, {"id": "1.1", "repeats": 10}])
        self.assertEqual(outcome.text.count("coxa: error"), 2)
        self.assertIn("4 errors found at 2 places, seen 14 times", outcome.text)
        found = [(each["group"], each["count"]) for each in outcome.report["findings"]]
        self.assertEqual((outcome.report["errors"], found), (4, [(0, 1), (0, 11), (0, 1), (1, 1)]))
        self.assertEqual(self.check(entries, "-v").text.count("coxa: error"), 4)

    def test_any_text_and_any_file_is_harmless(self) -> None:
        lines = [
            b"\xef\xbb\xbf\ta\x1b[2J\tb\x00\xff\xc2\x9b\xe2\x80\xae;",
            b"x" * 2_000_000,
            "語".encode() * 200,
            b"last",
        ]
        (self.app / "odd.hip").write_bytes(b"\r\n".join(lines))
        os.mkfifo(self.app / "pipe.hip")
        (self.app / "folder.hip").mkdir()
        (self.app / "zero.hip").symlink_to("/dev/zero")
        (self.app / "loop.hip").symlink_to("loop.hip")
        frames = [self.frame("odd.hip", line) for line in range(1, 6)]
        frames += [self.frame(f"{name}.hip", 1) for name in ("pipe", "folder", "zero", "loop")]
        frames += [self.frame("a\n\x1b[0m" + "語" * 70 + ".hip", 1, "f\x07\n" + "n" * 5000 + "(int)")]
        frames += [{"function": "", "file": "/gone/" + "d/" * 3000 + "a.hip", "line": 2**31 - 1}]
        entries = [finding("race", access(frame), detail="\x1b" * 500) for frame in frames]
        entries[0]["memory"]["name"] = "v" * 500
        outcome = self.check([*entries, {"kind": "race", "accesses": 3}, {"kind": "new", "accesses": []}])
        self.assertEqual((outcome.status, outcome.report["errors"]), (1, len(frames)))
        self.assert_fits(outcome)
        self.assertIn(r"| a\x1b[2J b\x00\xff\xc2\x9b\xe2\x80\xae;" + "\n", outcome.text)
        self.assertIn("| last\n", outcome.text)
        self.assertEqual(outcome.text.count("cannot read this line"), 2)
        self.assertNotIn("\x1b", self.check(entries, "--verbose").text)

    def test_where_unset_bits_were_used_is_shown_if_it_is_another_line(self) -> None:
        load = self.frame("a.hip", 4)
        for line, shown in [(4, 0), (8, 1)]:
            used = {"as": "branch", "stack": [self.frame("a.hip", line)]}
            text = self.check([finding("uninitialized", access(load, action="read"), used=used)]).text
            self.assertEqual(
                text.count(f"decides a branch at a.hip:{line} in work\n        | statement({line});"), shown
            )


class Warnings(TextTest):
    def entries(self) -> list[Entry]:
        one, other = access(self.frame("a.hip", 1)), access(self.frame("a.hip", 2), action="read")
        waiting = access(self.frame("a.hip", 3), action="barrier")
        del waiting["bytes"]
        host = {"action": "read", "on_host": True, "queued_at": [self.frame("a.hip", 4, "main")]}
        return [
            {"kind": "barrier", "count": 1, "accesses": [waiting], "detail": "Half of the block has ended."},
            finding("fence", one, other),
            finding("scope", one),
            finding("host-access", host, one),
        ]

    def test_they_are_shown_and_change_no_result(self) -> None:
        outcome = self.check(self.entries())
        self.assertEqual((outcome.status, outcome.report["errors"], outcome.report["findings"]), (0, 0, []))
        self.assertEqual([found["severity"] for found in outcome.report["warnings"]], ["warning"] * 4)
        self.assert_fits(outcome)
        for words in [
            "warning: barrier that part of a block skips at a.hip:3\n  barrier reached by thread (2, 0, 0)",
            "  Half of the block has ended.\n\n",
            "  and the read of 4 bytes by thread",
            "  read by the host\n      a.hip:4 in main\n        | statement(4);\n",
            "no errors found; 4 warnings",
        ]:
            self.assertIn(words, outcome.text)

    def test_they_are_errors_when_asked_for(self) -> None:
        for options, kinds in [
            (["--error", "fence"], ["fence"]),
            (["--error", "barrier,scope", "--error=host-access"], ["barrier", "scope", "host-access"]),
            (["--error", "all"], ["barrier", "fence", "scope", "host-access"]),
        ]:
            outcome = self.check(self.entries(), *options)
            self.assertEqual((outcome.status, outcome.report["errors"]), (1, len(kinds)))
            found = [(each["kind"], each["severity"]) for each in outcome.report["findings"]]
            self.assertEqual(found, [(kind, "error") for kind in kinds])
            self.assertEqual(len(outcome.report["warnings"]), 4 - len(kinds))
        refused = self.check([], "--error", "fence,fences")
        self.assertEqual(refused.status, 2)
        self.assertIn('"fences"', refused.text)

    def test_they_are_suppressed_and_counted_apart(self) -> None:
        report = self.check(self.entries(), "--suppress", "*:a.hip:1", "--error", "scope").report
        self.assertEqual((report["suppressed"], report["suppressed_warnings"], len(report["warnings"])), (1, 2, 1))


if __name__ == "__main__":
    unittest.main()
