"""What COXA_ENGINE=nvidia says when it cannot or must not use a card, and what `coxa ptx` says of bad input."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["TEST_BUILD"])
COXA = BUILD / "prefix/bin/coxa"
PROGRAM = BUILD / "tests/nvidia/one_kernel"
MOCK = BUILD / "tests/nvidia/mock"


def run(*command: str | Path, driver: Path = MOCK, **settings: str) -> subprocess.CompletedProcess[str]:
    """The libcuda.so.1 in `driver` hides any that the machine has."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("COXA_")}
    folders = ":".join(filter(None, [str(driver), os.environ.get("LD_LIBRARY_PATH")]))
    environment |= {"COXA_ENGINE": "nvidia", "LD_LIBRARY_PATH": folders, **settings}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False, timeout=60)


class UnusableCard(unittest.TestCase):
    def assert_refused(self, done: subprocess.CompletedProcess[str], cause: str) -> None:
        self.assertRegex(done.stderr, f"COXA_ENGINE=nvidia, but {cause}")
        self.assertEqual((done.returncode, done.stdout.split()), (1, ["hipErrorNoDevice", "0"]), done.stderr)

    def test_no_driver(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            # The loader stops at a file that is no library, and so never reaches a real driver.
            Path(folder, "libcuda.so.1").touch()
            self.assert_refused(run(PROGRAM, driver=Path(folder)), "there is no NVIDIA driver: .*libcuda.so.1")

    def test_no_card(self) -> None:
        self.assert_refused(run(PROGRAM, MOCK_INIT_RESULT="100"), "the NVIDIA driver finds no card")
        self.assert_refused(run(PROGRAM, MOCK_CARDS="0", COXA_GPU="gfx942"), "the NVIDIA driver finds no card")

    def test_old_driver(self) -> None:
        self.assert_refused(run(PROGRAM, MOCK_VERSION="11070"), "the NVIDIA driver is for CUDA 11.7, and 11.8 is")

    def test_driver_that_cannot_start(self) -> None:
        self.assert_refused(run(PROGRAM, MOCK_INIT_RESULT="803"), r"CUDA cannot start: the mock refuses \(803\)")

    def test_old_card(self) -> None:
        self.assert_refused(run(PROGRAM, MOCK_CAPABILITY="61"), "the Mock Card is too old: .* is 6.1, and 7.0 is")

    def test_card_without_virtual_memory(self) -> None:
        self.assert_refused(run(PROGRAM, MOCK_VIRTUAL_MEMORY="0"), "the driver offers no virtual memory on the Mock")

    def test_the_oldest_driver_and_card_get_as_far_as_a_context(self) -> None:
        self.assert_refused(run(PROGRAM, MOCK_VERSION="11080", MOCK_CAPABILITY="70"), "CUDA cannot make a context")


class OnTheCpu(unittest.TestCase):
    def assert_ran(self, done: subprocess.CompletedProcess[str], reason: str) -> None:
        self.assertEqual(done.stderr.count(f"{reason} runs kernels on the CPU, though COXA_ENGINE=nvidia"), 1)
        self.assertEqual((done.returncode, done.stdout.split()), (0, ["hipSuccess", "42"]), done.stderr)

    def test_check(self) -> None:
        self.assert_ran(run(COXA, "check", "--", PROGRAM), "coxa check")

    def test_strict_mode(self) -> None:
        self.assert_ran(run(PROGRAM, COXA_STRICT="1"), "strict mode")


class Ptx(unittest.TestCase):
    def assert_refused(self, cause: str, *arguments: str | Path) -> None:
        done = run(COXA, "ptx", *arguments)
        self.assertGreater(done.returncode, 0)
        self.assertRegex(done.stderr, cause)
        self.assertEqual(done.stdout, "")

    def test_good_input(self) -> None:
        done = run(COXA, "ptx", "--gpu=gfx942", "--kernel=store", "--block=32,32", PROGRAM)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"\.entry \w*store")

    def test_no_such_file(self) -> None:
        self.assert_refused("absent.*No such file", MOCK / "absent")

    def test_no_code_for_the_target(self) -> None:
        self.assert_refused("cannot translate .*test_without_card.py", __file__)
        self.assert_refused("it has no kernel for gfx1100", "--gpu=gfx1100", BUILD / "src/stream/kernels/gfx942.co")

    def test_unknown_target(self) -> None:
        self.assert_refused('"gfx943" is no target', "--gpu=gfx943", PROGRAM)

    def test_unknown_kernel(self) -> None:
        self.assert_refused('it has no kernel "stor" for gfx942', "--kernel=stor", PROGRAM)

    def test_bad_block(self) -> None:
        for block in "0", "-1", "1025", "many", "8,0", "1,1,1,1":
            with self.subTest(block):
                self.assert_refused("--block", f"--block={block}", PROGRAM)
        self.assert_refused("a block has at most 1024 threads", "--block=32,33", PROGRAM)


if __name__ == "__main__":
    unittest.main()
