"""What the tests of the installed product share: a scratch folder, and a user's bare environment."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
PREFIX = Path(os.environ["TEST_PREFIX"])
HIPCC = PREFIX / "bin/hipcc"
COXA = PREFIX / "bin/coxa"
CLANG = PREFIX / "llvm/bin/clang"
CMAKE = Path(os.environ["TEST_CMAKE"])


def needs(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program, path=os.defpath):
            raise unittest.SkipTest(f"the machine has no {program}")


class UserTest(unittest.TestCase):
    """Each class of tests works in a folder of its own, outside the source tree."""

    work: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(prefix="coxa test ")
        cls.addClassCleanup(folder.cleanup)
        cls.work = Path(folder.name)

    @classmethod
    def attempt(cls, *command: str | Path, **settings: str) -> subprocess.CompletedProcess[str]:
        environment = {"PATH": os.defpath, "COXA_GPU": "gfx942", **settings}
        return subprocess.run(
            command, cwd=cls.work, env=environment, capture_output=True, text=True, timeout=240, check=False
        )

    @classmethod
    def output(cls, *command: str | Path, **settings: str) -> str:
        """The standard output of a command that must succeed."""
        result = cls.attempt(*command, **settings)
        if result.returncode != 0:
            raise AssertionError(f"{command} gave {result.returncode}:\n{result.stdout}{result.stderr}")
        return result.stdout
