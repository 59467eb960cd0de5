"""Each way in which another project can use Coxa."""

import os
import re
import shlex
import shutil
import sys
import unittest
from pathlib import Path

from harness import CMAKE, HERE, HIPCC, PREFIX, PROGRAMS, UserTest, needs

CTYPES = """
import ctypes, sys
count = ctypes.c_int()
print(ctypes.CDLL(sys.argv[1]).hipGetDeviceCount(ctypes.byref(count)), count.value)
"""


class CMakeProjects(UserTest):
    def configure(self, flavour: str, *options: str, prefix: Path = PREFIX) -> None:
        generator = [f"-G{os.environ['TEST_GENERATOR']}", f"-DCMAKE_MAKE_PROGRAM={os.environ['TEST_MAKE']}"]
        project = ["-S", str(PROGRAMS), "-B", flavour, f"-DFLAVOUR={flavour}", f"-DCMAKE_PREFIX_PATH={prefix}"]
        self.output(CMAKE, *generator, *project, *options, PATH=f"{prefix}/bin:{os.defpath}")

    def test_the_hip_language_beside_the_machines_compiler(self) -> None:
        needs("g++")
        self.configure("language", "-DCMAKE_CXX_COMPILER=g++")
        self.output(CMAKE, "--build", "language")
        self.assertEqual(self.output("language/sum"), "2080\n")
        self.assertEqual(self.output("language/host_only"), "hello\n")
        self.assertEqual(self.output("language/compile"), "HIPRTC_SUCCESS\n")

    def test_hip_device_with_hipcc_as_the_compiler(self) -> None:
        self.configure("device", f"-DCMAKE_CXX_COMPILER={HIPCC}", "-DGPU_TARGETS=gfx90a")
        self.output(CMAKE, "--build", "device", "--target", "sum")
        self.assertEqual(self.output("device/sum", COXA_GPU="gfx90a"), "2080\n")

    def test_the_old_module_builds_programs_and_libraries(self) -> None:
        needs("g++")
        self.configure("module", "-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_BUILD_TYPE=Debug")
        self.output(CMAKE, "--build", "module", "--target", "sum", "rocm_version")
        self.assertEqual(self.output("module/sum"), "2080\n")
        self.assertEqual(self.output("module/rocm_version"), "7.15\n")

    def test_fetch_content_gives_the_targets(self) -> None:
        # Building would compile the whole product a second time.
        options = [f"-DCOXA_SOURCE={HERE.parents[1]}", f"-DCMAKE_CXX_COMPILER={os.environ['TEST_CLANG']}"]
        options += [f"-DCMAKE_C_COMPILER={gcc}"] if (gcc := shutil.which("gcc", path=os.defpath)) else []
        self.configure("fetch", *options, prefix=Path(os.environ["TEST_DEPS"]).resolve())
        plan = self.output(CMAKE, "--build", "fetch", "--target", "help")
        self.assertIn("amdhip64", plan)
        self.assertNotIn("tools_test", plan)
        for rules in [*self.work.glob("fetch/build.ninja"), *self.work.glob("fetch/**/link.txt")]:
            self.assertFalse("-L/usr/lib/gcc" in rules.read_text(), "the machine's C++ library would be linked")

    def test_the_documented_fetch_content_steps_configure_with_the_machines_cmake(self) -> None:
        needs("cmake", "git", "make", "cc")
        if not Path(os.environ["TEST_DEPS"], ".complete").exists():
            self.skipTest("this build did not use scripts/deps")
        version = re.findall(r"\d+", self.output("cmake", "--version"))
        if (int(version[0]), int(version[1])) < (3, 25):
            self.skipTest("the machine's CMake is older than 3.25")
        home = str(Path(os.environ["TEST_DEPS"]).resolve().parent)
        printed = self.output(HERE.parents[1] / "scripts/test-fetch-content", "--configure-only", COXA_DEPS_HOME=home)
        self.assertIn("Generating done", printed)


class HostCompilers(UserTest):
    def test_pkg_config(self) -> None:
        needs("gcc", "g++", "pkg-config")
        flags = self.output("pkg-config", "--cflags", "--libs", "hip", PKG_CONFIG_PATH=f"{PREFIX}/lib/pkgconfig")
        for compiler, standard in [("gcc", "-std=c99"), ("g++", "-std=c++11")]:
            with self.subTest(compiler):
                source = PROGRAMS / "host_only.c"
                self.output(compiler, standard, "-Wall", "-Wextra", "-Werror", source, *shlex.split(flags))
                self.assertEqual(self.output("./a.out"), "hello\n")

    def test_ctypes(self) -> None:
        python = shutil.which("python3", path=os.defpath) or sys.executable
        printed = self.output(python, "-c", CTYPES, PREFIX / "lib/libamdhip64.so", COXA_GPU="gfx942,gfx1100")
        self.assertEqual(printed, "0 2\n")


if __name__ == "__main__":
    unittest.main()
