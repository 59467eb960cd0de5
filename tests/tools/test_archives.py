"""Each archive stands alone. Where the tests run as root, it is unpacked by root and used by another user."""

import json
import mmap
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from harness import CMAKE, HERE, HIPCC, PREFIX, PROGRAMS, UserTest

BUILD = Path(os.environ["TEST_BUILD"])
SOURCE = HERE.parents[1]
LEFT_BEHIND = [str(Path(os.environ["TEST_DEPS"]).resolve()), str(BUILD), f"{SOURCE}/src", f"{SOURCE}/include"]
C_LIBRARY = re.compile(r"(lib(c|m|dl|rt|pthread|resolv|util)|ld-linux-x86-64)\.so\.\d")
NOBODY = 65534


def has_path(contents: mmap.mmap, path: bytes) -> bool:
    """The middle of a longer path does not count: packages remember where they were built."""
    return contents.find(path) >= 0 and bool(re.search(rb"(?<![a-z0-9])" + re.escape(path), contents))


class Archive(UserTest):
    archive: Path
    prefix: Path
    home: Path

    @classmethod
    def unpack(cls, config: str, *options: str) -> None:
        cls.output(CMAKE.with_name("cpack"), "--config", BUILD / config, "-B", cls.work, *options)
        (cls.archive,) = cls.work.glob("coxa-*.tar.*")
        shutil.rmtree(cls.work / "_CPack_Packages")

        # TMPDIR may be closed to other users.
        place = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="coxa archive ", dir="/tmp"))).resolve()
        place.chmod(0o755)
        cls.output(CMAKE, "-E", "chdir", place, CMAKE, "-E", "tar", "xf", cls.archive)
        (unpacked,) = place.iterdir()
        cls.prefix = unpacked.rename(place / "moved prefix")
        cls.home = place / "home"
        cls.home.mkdir()
        cls.home.chmod(0o777)

    def give(self, *files: Path) -> None:
        for file in files:
            Path(shutil.copy(file, self.home)).chmod(0o755)

    def as_user(self, *command: str | Path, **settings: str) -> subprocess.CompletedProcess[str]:
        """Whoever the user is, the loader's log shows that no library comes from what the archive leaves behind."""
        other: dict[str, Any] = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        settings |= {"PATH": f"{self.prefix}/bin:{os.defpath}", "HOME": str(self.home), "COXA_GPU": "gfx942"}
        settings |= {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": f"{self.home}/loader"}
        result = subprocess.run(
            command, cwd=self.home, env=settings, capture_output=True, text=True, timeout=240, check=False, **other
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        loaded = []
        for log in self.home.glob("loader.*"):
            loaded += re.findall(r"calling init: (.*)", log.read_text())
            log.unlink()
        self.assertTrue(loaded)
        outside = [path for path in loaded if not path.startswith(str(self.prefix))]
        self.assertEqual([path for path in outside if not C_LIBRARY.fullmatch(Path(path).name)], [])
        return result

    def check_that_nothing_points_outside(self) -> None:
        for path in self.prefix.rglob("*"):
            self.assertEqual(path.stat().st_mode & 0o026, 0o004, f"all may read {path}, and only its owner write it")
            if path.is_symlink():
                self.assertFalse(path.readlink().is_absolute(), path)
                self.assertTrue(path.resolve().is_relative_to(self.prefix), path)
            elif path.is_file() and path.stat().st_size:
                with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as contents:
                    self.assertEqual([name for name in LEFT_BEHIND if has_path(contents, name.encode())], [], path)
                    is_loadable = contents[:4] == b"\x7fELF" and contents[16] in (2, 3)
                # The sysroot is only linked against.
                if is_loadable and "sysroot" not in path.parts:
                    self.check_libraries_of(path)

    def check_libraries_of(self, file: Path) -> None:
        dynamic = self.output(PREFIX / "llvm/bin/llvm-readelf", "-d", file)
        entries = [entry for path in re.findall(r"PATH\).*\[(.+)\]", dynamic) for entry in path.split(":")]
        folders = [Path(entry.replace("$ORIGIN", str(file.parent))).resolve() for entry in entries]
        self.assertEqual([folder for folder in folders if not folder.is_relative_to(self.prefix)], [], file)
        for name in re.findall(r"\(NEEDED\).*\[(.+)\]", dynamic):
            found = C_LIBRARY.fullmatch(name) or any((folder / name).exists() for folder in folders)
            self.assertTrue(found, f"{file} needs {name}")

    def check_licences(self, part: str, *some_packages: str) -> None:
        folder = self.prefix / "share/doc/coxa" / part
        packages = re.findall(r"^(\S+) \S+ \S+: ", (folder / "PACKAGES").read_text(), re.MULTILINE)
        self.assertLessEqual(set(some_packages), set(packages))
        for package in packages:
            self.assertTrue(any((folder / package).iterdir()), package)


class Whole(Archive):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.unpack("CPackConfig.cmake", "-G", "TZST")  # gzip would take a minute

    def test_nothing_points_outside(self) -> None:
        self.check_that_nothing_points_outside()
        self.check_licences("compiler", "clang-22", "lld", "rocm-comgr", "rocm-device-libs")

    def test_a_run_path_to_lib_brings_only_rocms_libraries_and_the_cxx_library(self) -> None:
        names = {path.name for path in self.prefix.glob("lib/*.so*")}
        self.assertLessEqual({"libhsa-runtime64.so", "libhsa-runtime64.so.1", "libamd_comgr.so.2"}, names)
        others = {name.split(".")[0] for name in names if not re.match("lib(coxa|amd|hip|hsa|rocm)", name)}
        self.assertEqual(others, {"libstdc++", "libgcc_s"})

    def test_the_demo_builds_and_runs(self) -> None:
        self.give(SOURCE / "examples/demo.cpp", SOURCE / "examples/check.h")
        said = self.as_user("hipcc", "-v", "-O1", "demo.cpp", "-o", "demo").stderr
        self.assertEqual([name for name in LEFT_BEHIND if name in said], [])
        self.as_user("./demo")

    def test_a_machine_with_no_c_headers_gets_the_prefixes(self) -> None:
        self.give(PROGRAMS / "sum.hip", PROGRAMS / "term.hip")
        (sysroot,) = self.prefix.glob("libexec/coxa/*/sysroot")
        # hipcc adds --sysroot=/ only on a machine that has them, and not for a clang that is named to it.
        named = f"{self.prefix}/libexec/coxa/bin/."
        said = self.as_user("hipcc", "-M", "--cuda-host-only", "sum.hip", HIP_CLANG_PATH=named).stdout
        self.assertIn(f"{sysroot.parent.name}/sysroot/usr/include/stdio.h", said)
        self.as_user("hipcc", "sum.hip", "-o", "sum", HIP_CLANG_PATH=named)
        self.assertEqual(self.as_user("./sum").stdout, "2080\n")


class Runtime(Archive):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.unpack("CPackRuntimeConfig.cmake")

    def test_nothing_points_outside(self) -> None:
        self.check_that_nothing_points_outside()
        self.check_licences("runtime", "rocr-runtime", "libstdcxx", "llvmdev")

    def test_it_is_small_and_has_no_compiler(self) -> None:
        self.assertLess(self.archive.stat().st_size, 64 << 20)
        self.assertEqual([path for path in self.prefix.rglob("*") if re.search("clang|comgr|libLLVM", path.name)], [])

    def test_a_program_that_was_built_elsewhere_runs(self) -> None:
        self.output(HIPCC, PROGRAMS / "sum.hip", "-o", "sum")
        self.give(self.work / "sum")
        result = self.as_user("coxa", "run", "--", "./sum", COXA_ENGINE="jit", COXA_LOG="gpu")
        self.assertEqual(result.stdout, "2080\n")
        self.assertIn("compiled in", result.stderr)
        self.assertEqual(self.as_user("coxa", "check", "--", "./sum").stdout, "2080\n")

    def test_info(self) -> None:
        result = self.as_user("coxa", "info", "--json")
        report = json.loads(result.stdout)
        (device,) = report["devices"]
        self.assertRegex(device["target"], "^gfx942")
        self.assertEqual(report["rocr"], f"{self.prefix}/lib/libhsa-runtime64.so.1")
        self.assertEqual((report["comgr"], device["hiprtc_compiler"], result.stderr), ("", "none", ""))
        self.assertIn("is missing", report["comgr_error"])

    def test_a_missing_rocr_is_named(self) -> None:
        rocr = self.prefix / "lib/libhsa-runtime64.so.1"
        self.addCleanup(rocr.rename(self.home / "elsewhere").rename, rocr)
        result = self.attempt(self.prefix / "bin/coxa", "info")
        self.assertEqual(result.returncode, 1)
        self.assertIn(f'"{rocr}" is missing', result.stdout)


if __name__ == "__main__":
    unittest.main()
