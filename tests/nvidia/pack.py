"""Packs the NVIDIA engine's tests into a folder that runs on any machine with a card and Python 3.10 or later.

It holds no compiler, no LLVM and no JIT. Each part is an archive of its own, made again only if its files changed.
"""

import argparse
import hashlib
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cases
from snippets import assembled_snippets
from suites import PROGRAMS

HERE = Path(__file__).resolve().parent
LAUNCHER = '#!/bin/sh\nexec python3 -B "$(dirname "$0")/card.py" "$@"\n'
ENGINE = ["prefix/lib/libcoxa-gpu.so"]
RUNTIME = ["prefix/lib/libamdhip64.so.7", "prefix/lib/libhiprtc.so.7", "prefix/bin/coxa"]
ROCR = "prefix/lib/libhsa-runtime64.so.1"
SYSTEM_FOLDERS = ("/lib", "/usr/lib")

Part = dict[str, Path]  # the files, by their names in the unpacked tree


def libraries_of(files: list[Path]) -> dict[str, Path]:
    """All that they load, but for the C library."""
    listing = subprocess.check_output(["ldd", *files], text=True)
    found = re.findall(r"(?m)^\t(\S+) => (/.*) \(0x", listing)
    return {name: Path(path) for name, path in found if not path.startswith(SYSTEM_FOLDERS)}


def parts_of(tree: Path) -> dict[str, Part]:
    def part(paths: list[Path]) -> Part:
        return {str(path.relative_to(tree)): path for path in paths}

    parts = {"engine": part([tree / name for name in ENGINE]), "runtime": part([tree / name for name in RUNTIME])}
    programs = [tree / name for name in PROGRAMS]
    for program in programs:
        parts[program.name] = part([program])
        if fixtures := sorted([*program.parent.glob("*.co"), *program.parent.glob("*.so")]):
            parts[f"{program.name}-fixtures"] = part(fixtures)
    parts["snippets"] = part(assembled_snippets(tree))

    needed = libraries_of([*programs, *(tree / name for name in [*ENGINE, *RUNTIME, ROCR])])
    if large := [name for name in needed if re.search("LLVM|comgr|coxa-jit", name)]:
        sys.exit(f"A pack has no room for {', '.join(large)}, which the engine or a test now needs.")
    parts["libraries"] = part([tree / ROCR])
    packed = {Path(name).name for files in parts.values() for name in files}
    parts["libraries"] |= {f"prefix/lib/coxa/{name}": needed[name] for name in sorted(needed.keys() - packed)}
    return parts


def content_of(path: Path) -> bytes:
    if path.suffix == ".co":
        return path.read_bytes()
    return subprocess.check_output(["llvm-strip", "--strip-unneeded", path, "-o", "-"])


def write_archive(archive: Path, files: Part) -> bool:
    """False if it already held these files."""
    digest = hashlib.sha256()
    for name, path in files.items():
        digest.update(name.encode() + path.read_bytes())
    headers = {"comment": digest.hexdigest()}
    if archive.exists():
        with tarfile.open(archive) as old:
            if old.pax_headers == headers:
                return False
    partial = archive.with_suffix(".partial")
    with tarfile.open(partial, "w:xz", preset=2, pax_headers=headers) as new:
        for name, path in files.items():
            content = content_of(path)
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            new.addfile(entry, io.BytesIO(content))
    partial.replace(archive)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    folder: Path = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()) and not (folder / "card.py").exists() or (folder / "pack.py").exists():
        sys.exit(f"{folder} is neither empty nor a pack.")
    for path in HERE / "card.py", HERE / "suites.py", HERE / "left-out.tsv", Path(cases.__file__):
        shutil.copy(path, folder)
    (folder / "run").write_text(LAUNCHER)
    (folder / "run").chmod(0o755)

    parts = {folder / f"{name}.tar.xz": files for name, files in parts_of(options.tree.resolve()).items()}
    for stale in set(folder.glob("*.tar.xz")) - parts.keys():
        stale.unlink()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        written = sum(pool.map(write_archive, parts, parts.values()))
    size = sum(archive.stat().st_size for archive in parts) / 2**20
    print(f"Packed {written} of {len(parts)} parts anew; {size:.1f} MiB in all. To run the tests: {folder / 'run'}")


if __name__ == "__main__":
    main()
