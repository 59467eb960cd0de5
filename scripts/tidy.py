"""Runs clang-tidy on the named sources, with the build tree's options. scripts/lint calls it.

Each source is read once, however often it is built, and a .hip source for the host alone. The build's precompiled
headers are left out: they may be out of date, and they would hide a missing #include. Parsing the standard library
again for each source would take half of the time, so sources share a precompiled header of what all of them include.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PRECOMPILED = re.compile(r'-Xclang -include(-pch)? -Xclang ("[^"]*"|\S+)|(-Xarch_\w+ )?("?)-Wp,-include-pch,.*?\.pch\4')
# Other projects' headers that take long to parse, and that no macro of ours configures.
SHAREABLE = re.compile(r"/include/(?:c\+\+/(?:[\d.]+/)?(\w+)|(catch2/catch_test_macros\.hpp|llvm/IR/IRBuilder\.h))$")
# Options that those headers do not depend on.
OWN_OPTION = re.compile(r"-D(?!NDEBUG)|-I|-W|--offload-arch=")
# Making a precompiled header costs what it saves about three sources, and fewer headers serve nearly as many.
LEAST_SHARERS = 10


@dataclass(eq=False)
class Source:
    path: str
    folder: str
    command: list[str]  # without the source and the output
    headers: frozenset[str] = frozenset()  # the shareable ones that it includes


def sources_of(paths: list[str]) -> Iterator[Source]:
    """A HIP file that CMake does not build gets an example's options. Clang-tidy guesses those of any other."""
    built = json.loads((ROOT / "build/compile_commands.json").read_text())
    entries = {os.path.realpath(entry["file"]): entry for entry in built}
    example = entries[str(ROOT / "examples/solver.hip")]
    for path in {*entries, *(path for path in paths if path.endswith(".hip"))}:
        entry = entries.get(path, example)
        command = shlex.split(PRECOMPILED.sub("", entry["command"]))
        command = command[: command.index("-o")]
        if "hip" in command:
            command += ["--offload-host-only"] + ["-fgpu-allow-device-init"] * (path not in entries)
        yield Source(path, entry["directory"], command)


def write_database(sources: list[Source], folder: Path) -> Path:
    entries = [
        {"file": each.path, "directory": each.folder, "arguments": [*each.command, "-c", each.path]} for each in sources
    ]
    path = folder / "compile_commands.json"
    path.write_text(json.dumps(entries))
    return path


def find_headers(sources: list[Source], folder: Path, jobs: int) -> None:
    """A source that cannot be scanned shares nothing, and clang-tidy says what is wrong with it."""
    database = write_database(sources, folder)
    command = ["clang-scan-deps", "-j", str(jobs), "-format=experimental-full", f"-compilation-database={database}"]
    scanned = subprocess.run(command, capture_output=True, check=False).stdout
    by_path = {source.path: source for source in sources}
    for unit in json.loads(scanned)["translation-units"] if scanned else []:
        for step in unit["commands"]:
            matches = filter(None, map(SHAREABLE.search, step["file-deps"]))
            by_path[step["input-file"]].headers = frozenset(match[1] or match[2] for match in matches)


@dataclass
class Group:
    command: tuple[str, ...]
    headers: frozenset[str]
    sources: list[Source]

    def precompile(self, name: Path) -> None:
        text, output = name.with_suffix(".cpp"), name.with_suffix(".pch")
        text.write_text("".join(f"#include <{header}>\n" for header in sorted(self.headers)))
        options = ["-w", "-fpch-instantiate-templates", "-S", "-Xclang", "-emit-pch"]
        subprocess.run([*self.command, *options, text, "-o", output], check=True)
        for source in self.sources:
            source.command += ["-include-pch", str(output)]


def groups_of(sources: list[Source]) -> Iterator[Group]:
    """The longest lists of headers come first, so that each source shares as much as it can."""
    alike = defaultdict(list)
    for source in sources:
        alike[tuple(word for word in source.command if not OWN_OPTION.match(word))].append(source)
    for command, rest in alike.items():
        lists = {one.headers & other.headers for one in rest for other in rest} - {frozenset()}
        for headers in sorted(lists, key=lambda headers: (-len(headers), sorted(headers))):
            sharers = [source for source in rest if headers <= source.headers]
            if len(sharers) >= LEAST_SHARERS:
                yield Group(command, headers, sharers)
                rest = [source for source in rest if source not in sharers]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--include", required=True, help="a folder to search after all others")
    parser.add_argument("sources", nargs="+", type=os.path.realpath)
    arguments = parser.parse_args()
    jobs = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))

    known = sorted(sources_of(arguments.sources), key=lambda source: source.path)
    wanted = [source for source in known if source.path in arguments.sources]
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(jobs) as pool:
        folder = Path(name)
        find_headers(wanted, folder, jobs)
        groups = list(groups_of(wanted))
        list(pool.map(Group.precompile, groups, (folder / str(number) for number in range(len(groups)))))
        write_database(known, folder)

        def passes(path: str) -> bool:
            command = ["clang-tidy", "--quiet", f"-p={folder}", f"--extra-arg=-idirafter{arguments.include}", path]
            done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
            print(re.sub(r"(?m)^\d+ warnings? generated.*\n", "", done.stdout), end="", flush=True)
            return done.returncode == 0

        return 0 if all(list(pool.map(passes, arguments.sources))) else 1


if __name__ == "__main__":
    sys.exit(main())
