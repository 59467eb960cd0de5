"""Translates every kernel of the tests with `coxa ptx`, and has NVIDIA's assembler check the result. It needs no card.

Only kernels with image instructions, or that read a split barrier's state, may be refused.
Without ptxas, it translates and then counts as skipped.
"""

import argparse
import hashlib
import os
import re
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cases import attempt
from snippets import assembled_snippets

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77
# The GPU that runs the code for each target. The tests hold code for others too, only to see it refused.
GPUS = {name: name for name in ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201")} | {"gfx11-generic": "gfx1100"}
# As the driver compiles it: each function by itself.
PTXAS_OPTIONS = ["--gpu-name=sm_90", "--compile-only", "--Ofast-compile=max"]
ALLOWED_REFUSAL = re.compile("image instructions|the state of a split barrier")
BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
AMDGPU_ELF = re.compile(rb"\x7fELF.{14}\xe0\x00", re.DOTALL)


@dataclass(frozen=True)
class Subject:
    file: Path
    gpu: str
    kernels: int
    size: int


def code_objects_in(content: bytes) -> Iterator[bytes]:
    if AMDGPU_ELF.match(content):
        yield content
        return
    # A bundle's magic is followed by its small count of entries. That tells it from a mere string.
    for bundle in re.finditer(BUNDLE + rb"([\x01-\xff])\0{7}", content):
        at = bundle.end()
        for _ in range(ord(bundle[1])):
            offset, size, name_size = struct.unpack_from("<3Q", content, at)
            at += 24 + name_size
            if AMDGPU_ELF.match(code := content[bundle.start() + offset :][:size]):
                yield code


def subjects_in(file: Path) -> Iterator[Subject]:
    by_gpu: dict[str, list[bytes]] = {}
    for code in code_objects_in(file.read_bytes()):
        target = re.search(rb"amdgcn-amd-amdhsa--(gfx[0-9a-f]+(?:(?:-\d+)?-generic)?)", code)
        if target and (gpu := GPUS.get(target[1].decode())):
            by_gpu.setdefault(gpu, []).append(code)
    for gpu, codes in by_gpu.items():
        names = {name for code in codes for name in re.findall(rb"\0([\w.$\x80-\xff]+)\.kd(?=\0)", code)}
        # A constructor has a descriptor too, but is only ever called.
        if kernels := {name for name in names if not name.startswith(b"_GLOBAL__")}:
            yield Subject(file, gpu, len(kernels), sum(map(len, codes)))


def files_of(tree: Path) -> list[Path]:
    """The tests' programs, libraries and code objects, and the runtime's own kernels."""
    files = {*assembled_snippets(tree), *((tree / f"src/stream/kernels/{gpu}.co") for gpu in GPUS.values())}
    for folder, folders, names in os.walk(tree / "tests"):
        folders[:] = [name for name in folders if name != "CMakeFiles"]
        paths = (Path(folder, name) for name in names)
        files |= {path for path in paths if path.suffix == ".co" or os.access(path, os.X_OK)}
    return sorted(files)


def find_ptxas() -> Path | None:
    found = subprocess.run([ROOT / "scripts/deps", ROOT / "ptxas.yml"], stdout=subprocess.PIPE, text=True, check=False)
    return Path(found.stdout.strip(), "bin/ptxas") if found.returncode == 0 else None


class Checker:
    def __init__(self, coxa: Path, ptxas: Path | None, folder: Path) -> None:
        self.coxa = coxa
        self.ptxas = ptxas
        self.folder = folder  # holds an empty file for each module that has assembled, and the text of those that fail
        self.seen: dict[str, Subject] = {}
        self.seconds: dict[Subject, tuple[float, float]] = {}

    def assemble(self, subject: Subject, module: bytes) -> str:
        digest = hashlib.sha256(f"{self.ptxas} {PTXAS_OPTIONS}".encode() + module).hexdigest()[:24]
        assembled = self.folder / f"{digest}.assembled"
        if not self.ptxas or self.seen.setdefault(digest, subject) is not subject or assembled.exists():
            return ""
        text = self.folder / f"{digest}.ptx"
        text.write_bytes(module)
        with tempfile.NamedTemporaryFile() as binary:
            status, output = attempt(self.ptxas, *PTXAS_OPTIONS, text, "-o", binary.name, seconds=600)
        if status != 0:
            return f"ptxas gave status {status} for {text}:\n{output}"
        text.unlink()
        assembled.touch()
        return ""

    def problem_with(self, subject: Subject) -> str:
        start = time.monotonic()
        command: list[str | Path] = [self.coxa, "ptx", "--gpu", subject.gpu, subject.file]
        done = subprocess.run(command, capture_output=True, check=False)
        translated = time.monotonic()
        refusals = done.stderr.decode(errors="replace").splitlines()
        wrong = [line for line in refusals if not ALLOWED_REFUSAL.search(line)]
        if wrong or done.returncode != bool(refusals):
            return "\n".join([f"coxa ptx gave status {done.returncode}:", *wrong])
        entries = len(re.findall(rb"\.entry\s", done.stdout))
        if entries + len(refusals) < subject.kernels:
            return f"of {subject.kernels} kernels, {entries} were translated and {len(refusals)} refused"
        problem = self.assemble(subject, done.stdout) if entries else ""
        self.seconds[subject] = translated - start, time.monotonic() - translated
        return problem

    def forget_other_modules(self) -> None:
        for path in self.folder.iterdir():
            if path.stem not in self.seen:
                path.unlink()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="check only where 'GPU FILE' has this expression")
    parser.add_argument("--coxa", type=Path, help="by default the build tree's")
    options = parser.parse_args()
    tree = Path(os.environ.get("TEST_BUILD", ROOT / "build")).resolve()

    def title(subject: Subject) -> str:
        return f"{subject.gpu} {subject.file.relative_to(tree)}"

    subjects = [subject for file in files_of(tree) for subject in subjects_in(file)]
    subjects = [subject for subject in subjects if re.search(options.pattern, title(subject))]
    if not subjects:
        sys.exit("No file matches.")
    subjects.sort(key=lambda subject: -subject.size)
    checker = Checker(options.coxa or tree / "prefix/bin/coxa", find_ptxas(), tree / "ptx-modules")
    checker.folder.mkdir(exist_ok=True)
    failures = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for subject, problem in zip(subjects, pool.map(checker.problem_with, subjects)):
            if problem:
                failures += 1
                print(f"FAILED {title(subject)}", *problem.splitlines()[:8], sep="\n    ", flush=True)
    if not options.pattern:
        checker.forget_other_modules()

    print("Seconds to translate, and to assemble:")
    for subject, seconds in sorted(checker.seconds.items(), key=lambda item: -sum(item[1]))[:5]:
        print(f"{seconds[0]:7.1f} {seconds[1]:7.1f}  {title(subject)}")
    print(*(f"{sum(seconds[step] for seconds in checker.seconds.values()):7.1f}" for step in (0, 1)), " all")
    print(f"{sum(subject.kernels for subject in subjects)} kernels in {len(subjects)} modules; {failures} failed")
    if not checker.ptxas:
        print("Nothing was assembled, since ptxas could not be had.")
    return 1 if failures else 0 if checker.ptxas else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
