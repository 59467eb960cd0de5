"""Puts what Coxa uses of its conda environment into the prefix, which then needs nothing but the system's C library.

The runtime part is ROCR, with its libraries and Coxa's in lib/coxa. The compiler part is comgr, and libexec/coxa, which
has the environment's own shape so that each program there still finds its files.
"""

import argparse
import json
import mmap
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

TRIPLE = "x86_64-conda-linux-gnu"
PRIVATE = Path("lib/coxa")
TOOLCHAIN = Path("libexec/coxa")
ROCR = "libhsa-runtime64.so.1"
COMGR = "libamd_comgr.so.2"
LINKED_BY_COXA = ["libstdc++.so.6", "libgcc_s.so.1", "libz.so.1", "libzstd.so.1", "libelf.so.1", "libdw.so.1"]
COMPILED_INTO_COXA = ["cli11", "fmt", "llvmdev", "msgpack-cxx", "nlohmann_json"]


class Bundle:
    def __init__(self, environment: Path, prefix: Path) -> None:
        self.environment, self.prefix = environment, prefix
        self.taken: set[Path] = set()

    def clear(self, name: Path) -> Path:
        path = self.prefix / name
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def link(self, name: Path, target: Path) -> None:
        self.clear(name).symlink_to(os.path.relpath(target, name.parent))

    def take(self, source: Path, name: Path, run_path: str = "") -> None:
        """A file that needs no change is a hard link where it can be, since every build tree has a prefix."""
        source, copy = source.resolve(), self.clear(name)
        self.taken.add(source)
        home = os.fsencode(self.environment)
        if run_path or mentions(source, home):
            contents = with_system_paths(source.read_bytes(), home)
            copy.write_bytes(with_run_path(contents, run_path) if run_path else contents)
            shutil.copymode(source, copy)
            return
        try:
            os.link(source, copy)
        except OSError:
            shutil.copy(source, copy)

    def mirror(self, *patterns: str) -> None:
        for pattern in patterns:
            files = [path for path in self.environment.glob(pattern) if path.is_file()]
            if not files:
                raise SystemExit(f"{self.environment} has no {pattern}")
            for file in files:
                self.take(file, TOOLCHAIN / file.relative_to(self.environment))

    def take_rocm_library(self, soname: str, helpers: Path) -> None:
        name = Path("lib", soname)
        self.take(self.environment / name, name, run_path=f"$ORIGIN/{os.path.relpath(helpers, 'lib')}")
        self.link(name.with_suffix(""), name)

    def needed_by(self, files: Iterable[Path]) -> set[str]:
        """The environment's libraries that loading these files brings in."""
        found: set[str] = set()
        while files:
            listing = subprocess.check_output([self.environment / "bin/llvm-readelf", "-d", *files], text=True)
            names = set(re.findall(r"\(NEEDED\).*\[(.+)\]", listing)) - found
            files = [path for name in names if (path := self.environment / "lib" / name).exists()]
            found |= names
        return {name for name in found if (self.environment / "lib" / name).exists()}

    def add_runtime(self) -> None:
        self.clear(PRIVATE)
        libraries = self.environment / "lib"
        for name in {*LINKED_BY_COXA, *self.needed_by([libraries / name for name in [ROCR, *LINKED_BY_COXA]])}:
            self.take(libraries / name, PRIVATE / name, run_path="$ORIGIN")
        self.take_rocm_library(ROCR, PRIVATE)
        self.add_licences("runtime", COMPILED_INTO_COXA)

    def add_compiler(self, programs: list[str]) -> None:
        self.clear(TOOLCHAIN)
        sources = [self.environment / "bin" / program for program in programs]
        first_names: dict[int, Path] = {}
        for source in sources:
            name = TOOLCHAIN / "bin" / source.name
            first = first_names.setdefault(source.stat().st_ino, name)
            if first == name:
                self.take(source, name)
            else:
                self.link(name, first)

        for library in self.needed_by([*sources, self.environment / "lib" / COMGR]):
            if (self.prefix / PRIVATE / library).exists():
                self.link(TOOLCHAIN / "lib" / library, PRIVATE / library)
            else:
                self.mirror(f"lib/{library}")
        self.take_rocm_library(COMGR, TOOLCHAIN / "lib")
        self.mirror("lib/clang/*/include/**/*", "lib/clang/*/lib/*/*", "lib/clang/*/share/*", "lib/amdgcn/bitcode/*")
        self.take(self.environment / "lib/libomp.so", Path("llvm/lib/libomp.so"))
        for folder in ("include/hsa", "include/amd_comgr"):
            for header in (self.environment / folder).iterdir():
                self.take(header, Path(folder, header.name))
        self.add_missing_isa_versions()
        self.add_host_libraries()
        self.add_licences("compiler")

    def add_missing_isa_versions(self) -> None:
        """Clang wants a file for each target that holds its number. The device libraries predate the newest targets."""
        clang = [str(self.environment / "bin/clang"), "--target=amdgcn-amd-amdhsa", "-nogpulib"]
        known = subprocess.check_output([*clang, "--print-supported-cpus"], stderr=subprocess.STDOUT, text=True)
        for major, minor, step in re.findall(r"\bgfx(\d+)(\d)([0-9a-f])$", known, re.MULTILINE):
            file = self.prefix / TOOLCHAIN / f"lib/amdgcn/bitcode/oclc_isa_version_{major}{minor}{step}.bc"
            if not file.exists():
                number = int(major) * 1000 + int(minor) * 100 + int(step, 16)
                module = f"@__oclc_ISA_version = linkonce_odr hidden addrspace(4) constant i32 {number}"
                options = ["-x", "ir", "-c", "-emit-llvm", "-w", "-", "-o", str(file)]
                subprocess.run([*clang, *options], input=module, text=True, check=True)

    def add_host_libraries(self) -> None:
        """GCC's headers and start-up files, and a C library to link against for a machine that has none installed."""
        (gcc,) = (path.relative_to(self.environment) for path in self.environment.glob(f"lib/gcc/{TRIPLE}/*"))
        self.mirror(f"{gcc}/include/**/*", f"{gcc}/*.[ao]", f"{gcc}/libgcc_s.so")
        self.link(TOOLCHAIN / gcc / "libstdc++.so", PRIVATE / "libstdc++.so.6")
        self.link(TOOLCHAIN / gcc / "libgcc_s.so.1", PRIVATE / "libgcc_s.so.1")
        sysroot = f"{TRIPLE}/sysroot"
        self.mirror(f"{sysroot}/usr/include/**/*", f"{sysroot}/lib64/*", f"{sysroot}/usr/lib64/*")
        options = f"--gcc-install-dir=<CFGDIR>/../{gcc}\n--sysroot=<CFGDIR>/../{sysroot}\n"
        (self.prefix / TOOLCHAIN / f"bin/{TRIPLE}.cfg").write_text(options)

    def add_licences(self, part: str, also: Iterable[str] = ()) -> None:
        """For each package that a file was taken from: which build it is, and the licences that scripts/deps kept."""
        folder = self.clear(Path("share/doc/coxa", part))
        kept = self.environment / "share/licenses"
        taken = {str(path.relative_to(self.environment.resolve())) for path in self.taken}
        index = "Packages of conda-forge, whose recipes name their sources. Only paths in their files were changed.\n\n"
        for record in sorted(self.environment.glob("conda-meta/*.json")):
            package = json.loads(record.read_text())
            name = package["name"]
            if name not in also and taken.isdisjoint(package["files"]):
                continue
            index += f"{name} {package['version']} {package['build']}: {package['license']}\n"
            (folder / name).mkdir(parents=True)
            # GCC's packages have only the exception, and libelf's only the lesser licence, that add to the GPL.
            if "GPL-3" in package["license"]:
                shutil.copyfile(kept / "binutils_impl_linux-64/COPYING3", folder / name / "COPYING3")
            texts = kept / ("gcc-libs" if "GCC-exception" in package["license"] else name)
            shutil.copytree(texts, folder / name, dirs_exist_ok=True)
        (folder / "PACKAGES").write_text(index)


def mentions(file: Path, text: bytes) -> bool:
    if file.stat().st_size == 0:
        return False
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        return contents.find(text) >= 0


def with_system_paths(contents: bytes, home: bytes) -> bytes:
    """Conda wrote the environment's path into some C strings, such as that of libdrm's list of product names."""
    strings = re.escape(home) + rb"[^\0]*(?=\0)"
    return re.sub(strings, lambda string: string[0].replace(home, b"/usr").ljust(len(string[0]), b"\0"), contents)


def with_run_path(contents: bytes, run_path: str) -> bytes:
    """A conda library's run path is followed by the filler that took the place of a far longer one.

    The loader reads 17 bytes of it in any case, which Valgrind before 3.22 reports as an error. So it is padded.
    """
    new = (run_path + "/." * ((17 - len(run_path)) // 2)).encode() + b"\0"
    places = [found for found in re.finditer(rb"\$ORIGIN/[^\0]*\0[X\0]*", contents) if len(found[0]) >= len(new)]
    if len(places) != 1:
        raise SystemExit(f"a library has no room for the run path {run_path}")
    return contents[: places[0].start()] + new + contents[places[0].start() + len(new) :]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["runtime", "compiler"])
    parser.add_argument("environment", type=Path)
    parser.add_argument("prefix", type=Path)
    parser.add_argument("programs", nargs="*", help="those of the compiler part")
    arguments = parser.parse_args()
    bundle = Bundle(arguments.environment, arguments.prefix)
    if arguments.part == "runtime":
        bundle.add_runtime()
    else:
        bundle.add_compiler(arguments.programs)


if __name__ == "__main__":
    main()
