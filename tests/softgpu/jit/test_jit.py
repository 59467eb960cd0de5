"""When kernels are compiled, and what the cache of compiled code survives."""

import os
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import UserTest


class Jit(UserTest):
    def setUp(self) -> None:
        self.cache = self.work / self.id()

    def log(self, rounds: int = 10, engine: str = "jit", **settings: str) -> str:
        """What a run says, which must give the right answer."""
        settings |= {"COXA_ENGINE": engine, "COXA_LOG": "gpu", "XDG_CACHE_HOME": str(self.cache)}
        result = self.attempt(os.environ["TEST_SUBJECT"], str(rounds), **settings)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def entries(self) -> list[Path]:
        files = [path for path in self.cache.rglob("*") if path.is_file()]
        self.assertTrue(files)
        return files

    def test_a_short_program_never_loads_llvm(self) -> None:
        self.assertNotIn("libcoxa-jit", self.log(engine="auto", LD_DEBUG="files"))
        self.assertIn("libcoxa-jit", self.log(engine="jit", LD_DEBUG="files"))

    def test_a_program_may_have_an_llvm_of_its_own(self) -> None:
        self.assertIn("compiled in", self.log(LD_PRELOAD=os.environ["TEST_LLVM"]))
        self.assertNotIn("libLLVM", self.log(LD_DEBUG="files"))

    def test_a_hot_kernel_is_compiled_while_it_runs(self) -> None:
        log = self.log(10_000_000, "auto")
        self.assertIn("engine=interpreter", log)
        self.assertIn("compiled in", log)

    def test_exit_does_not_wait_for_a_compilation(self) -> None:
        settings = {"COXA_GPU": "gfx942", "COXA_ENGINE": "auto", "COXA_LOG": "gpu", "XDG_CACHE_HOME": str(self.cache)}
        result = self.attempt(os.environ["TEST_LEAVER"], LD_DEBUG="files", **settings)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("libcoxa-jit", result.stderr)
        self.assertNotIn("compiled in", result.stderr)

    def test_a_second_run_finds_the_code(self) -> None:
        self.assertNotIn("found in the cache", self.log())
        self.assertNotIn("compiled in", self.log())

    def test_damaged_entries_are_compiled_again(self) -> None:
        self.log()
        for length in [0, 10, 500]:
            for entry in self.entries():
                entry.write_bytes(entry.read_bytes()[:length])
            self.assertNotIn("found in the cache", self.log())
        for entry in self.entries():
            entry.write_bytes(bytes(byte ^ (index == 200) for index, byte in enumerate(entry.read_bytes())))
        self.assertNotIn("found in the cache", self.log())

    def test_code_that_others_could_write_is_not_run(self) -> None:
        self.log()
        for entry in self.entries():
            entry.chmod(0o666)
        self.assertNotIn("found in the cache", self.log())

    def test_a_cache_that_cannot_be_written_is_harmless(self) -> None:
        self.cache.write_text("a file in the folder's place")
        self.assertIn("compiled in", self.log())

    def test_processes_share_a_cache(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.log, range(1, 5)))
        self.assertNotIn("compiled in", self.log())

    def test_old_entries_make_room(self) -> None:
        self.log()
        old = self.entries()
        for entry in old:
            entry.unlink()
            entry.with_name("large").touch()
            os.truncate(entry.with_name("large"), 256 << 20)
        self.log()
        self.assertCountEqual(self.entries(), old)


if __name__ == "__main__":
    unittest.main()
