"""Under the tools that watch host code, a clean program is clean, and a faulty one is still found out."""

import unittest

from harness import HIPCC, PROGRAMS, UserTest, needs


class HostTools(UserTest):
    def check(self, *command: str, finding: str) -> None:
        clean = self.attempt(*command)
        self.assertEqual((clean.returncode, clean.stderr), (0, ""))
        faulty = self.attempt(*command, "misbehave")
        self.assertNotEqual(faulty.returncode, 0)
        self.assertIn(finding, faulty.stderr)

    def build(self, name: str, *options: str) -> str:
        self.output(HIPCC, "-O1", *options, PROGRAMS / "clean.hip", "-o", name)
        return f"./{name}"

    def test_address_sanitizer(self) -> None:
        self.check(self.build("address", "-Xarch_host", "-fsanitize=address"), finding="detected memory leaks")

    def test_thread_sanitizer(self) -> None:
        self.check(self.build("thread", "-Xarch_host", "-fsanitize=thread"), finding="data race")

    def test_valgrind(self) -> None:
        needs("valgrind")
        valgrind = ["valgrind", "--quiet", "--leak-check=full", "--error-exitcode=9"]
        self.check(*valgrind, self.build("plain"), finding="definitely lost")


if __name__ == "__main__":
    unittest.main()
