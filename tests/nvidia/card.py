"""Runs the tests of COXA_ENGINE=nvidia on this machine's card: each case in a process of its own, many at once.

left-out.tsv names the cases that cannot apply. The results folder gets results.tsv, with a row for each case, and
failures.txt, with all that the failed ones printed.
"""

import argparse
import ctypes
import os
import re
import shlex
import signal
import sys
import tarfile
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from cases import CATCH2_SKIPPED, attempt, cases_of, rows_of
from suites import SUITES, TARGETS, USUAL_TARGETS

HERE = Path(__file__).resolve().parent
PASSED, FAILED, NOT_RUN = "passed", "failed", "not run"
SKIPPED, LEFT_OUT, NOT_PACKED = "skipped", "left out", "not packed"
VERDICTS = [PASSED, FAILED, NOT_RUN, SKIPPED, LEFT_OUT, NOT_PACKED]
NEEDS_COMPILER = "the compiler"  # in left-out.tsv: such a case runs from a build tree, but not from a pack
# Processes share the card, so none may take all that it has free.
DEFAULT_SETTINGS = {"COXA_GPU_MEMORY": "4G"}
SLOWEST_SHOWN, CAUSES_SHOWN, NAMES_SHOWN = 5, 20, 3


@dataclass(frozen=True)
class Case:
    suite: str
    target: str
    name: str
    program: Path
    arguments: list[str]
    settings: dict[str, str]
    needs: str = ""  # from left-out.tsv

    @property
    def title(self) -> str:
        return f"{self.suite} {self.target}: {self.name}"


@dataclass(frozen=True)
class Result:
    case: Case
    verdict: str
    seconds: float = 0
    output: str = ""


def open_card() -> str:
    """The first card's name. The driver stays open, which saves each case from waking the card."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        sys.exit(f"These tests need an NVIDIA card, and this machine has no driver for one: {error}")
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    status = cuda.cuInit(0) or cuda.cuDeviceGet(ctypes.byref(device), 0) or cuda.cuDeviceGetName(name, 256, device)
    if status != 0:
        sys.exit(f"These tests need an NVIDIA card, and the driver finds none: CUDA error {status}")
    return name.value.decode()


def unpack(archives: list[Path], tree: Path) -> None:
    def extract(path: Path) -> None:
        with tarfile.open(path, "r|xz") as archive:
            for entry in archive:
                # Archives share folders, and tarfile fails if another thread makes one first.
                (tree / entry.name).parent.mkdir(parents=True, exist_ok=True)
                archive.extract(entry, tree, filter="data")

    with ThreadPoolExecutor() as pool:
        list(pool.map(extract, archives))
    # The programs' own run paths lead to the tree that they were built in.
    folders = [str(tree / "prefix/lib"), str(tree / "prefix/lib/coxa"), os.environ.get("LD_LIBRARY_PATH")]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))


def all_cases(tree: Path) -> Iterator[Case]:
    needs = {(row["suite"], row["target"], row["case"]): row["needs"] for row in rows_of(HERE / "left-out.tsv")}
    unused = set(needs)
    for suite in SUITES:
        program = tree / suite.path
        for name, arguments in cases_of(program, suite.choice):
            keys = (suite.name, suite.target, name), (suite.name, "all", name)
            unused.difference_update(keys)
            need = needs.get(keys[0]) or needs.get(keys[1], "")
            yield Case(suite.name, suite.target, name, program, arguments, suite.settings, need)
    if unused:
        sys.exit(f"left-out.tsv names cases that do not exist: {sorted(unused)}")


def choose(cases: Iterable[Case], options: argparse.Namespace) -> list[Case]:
    chosen = [case for case in cases if not options.patterns or any(p.search(case.title) for p in options.patterns)]
    if options.skip:
        chosen = [case for case in chosen if not options.skip.search(case.title)]
    if options.failed is not None:
        earlier = Path(options.failed or options.results / "results.tsv")
        if not earlier.is_file():
            sys.exit(f"There are no earlier results in {earlier}")
        titles = {row["case"] for row in rows_of(earlier) if row["verdict"] in (FAILED, NOT_RUN)}
        chosen = [case for case in chosen if case.title in titles]
    targets = options.targets or (TARGETS if options.failed is not None else USUAL_TARGETS)
    return [case for case in chosen if case.target in targets][:: options.every]


class Run:
    """One pass over the chosen cases."""

    def __init__(self, options: argparse.Namespace, is_packed: bool, start: float) -> None:
        self.options = options
        self.is_packed = is_packed
        self.deadline = start + options.budget

    def settings_of(self, case: Case) -> dict[str, str]:
        return {**DEFAULT_SETTINGS, **case.settings, "COXA_ENGINE": self.options.engine}

    def result_of(self, case: Case) -> Result:
        if case.needs == NEEDS_COMPILER:
            if self.is_packed:
                return Result(case, NOT_PACKED)
        elif case.needs and not self.options.left_out:
            return Result(case, LEFT_OUT)
        start = time.monotonic()
        seconds = min(self.options.timeout, self.deadline - start)
        if seconds <= 0:
            return Result(case, NOT_RUN)
        environment = {**os.environ, **self.settings_of(case)}
        status, output = attempt(
            case.program, *case.arguments, seconds=seconds, environment=environment, folder=case.program.parent
        )
        taken = time.monotonic() - start
        if status == 0:
            # A table of instructions may have no row for this target.
            return Result(case, SKIPPED if "\nassertions: - none -" in output else PASSED, taken)
        if status == CATCH2_SKIPPED:
            return Result(case, SKIPPED, taken)
        if status == -signal.SIGKILL and self.options.timeout > taken >= seconds:
            return Result(case, NOT_RUN, taken)
        return Result(case, FAILED, taken, f"{output.rstrip()}\nexit status {status}\n")

    def results_of(self, cases: list[Case]) -> list[Result]:
        folder: Path = self.options.results
        folder.mkdir(parents=True, exist_ok=True)
        results = []
        failures = 0
        with (
            (folder / "results.tsv").open("w", buffering=1) as table,
            (folder / "failures.txt").open("w", buffering=1) as log,
            ThreadPoolExecutor(self.options.jobs) as pool,
        ):
            table.write("verdict\tseconds\tcase\n")
            try:
                for future in as_completed([pool.submit(self.result_of, case) for case in cases]):
                    results.append(result := future.result())
                    case = result.case
                    table.write(f"{result.verdict}\t{result.seconds:.2f}\t{case.title}\n")
                    if result.verdict != FAILED:
                        continue
                    settings = [f"{name}={value}" for name, value in self.settings_of(case).items()]
                    command = shlex.join([*settings, case.program.name, *case.arguments])
                    log.write(f"#### {case.title}\n$ {command}\n{abridged(result.output)}\n")
                    failures += 1
                    if failures == self.options.max_failures:
                        self.deadline = 0
            finally:
                self.deadline = 0
        return results


def abridged(output: str, limit: int = 20_000) -> str:
    return output if len(output) <= limit else f"{output[: limit // 2]}\n[...]\n{output[-limit // 2 :]}"


def first_lines(output: str) -> str:
    """How a failure begins, without Catch2's banners."""
    banners = r"(?ms)^(Filters:|Randomness seeded)[^\n]*|^~{70,}.*?for options$|^-{70,}$.*?^\.{70,}$|^={70,}$.*?\n\n?"
    text = re.sub(r"(?m)^(test cases|assertions):.*|^/\S*/(?=\S+:\d+:)", "", re.sub(banners, "", output))
    stopped = re.search(r"(?m)^Stopped after \d+ seconds\.$", text)
    return " ".join((stopped[0] if stopped else text).split())[:300]


def summarise(results: list[Result]) -> None:
    print("Slowest:")
    for result in sorted(results, key=lambda result: -result.seconds)[:SLOWEST_SHOWN]:
        print(f"{result.seconds:6.1f} s  {result.case.title}")

    causes = defaultdict(list)
    for result in results:
        if result.verdict == FAILED:
            causes[first_lines(result.output)].append(result.case.title)
    for cause, titles in sorted(causes.items(), key=lambda item: (-len(item[1]), min(item[1])))[:CAUSES_SHOWN]:
        print(*(f"FAILED {title}" for title in sorted(titles)[:NAMES_SHOWN]), sep="\n", end="")
        print(f", and {len(titles) - NAMES_SHOWN} more" if len(titles) > NAMES_SHOWN else "", cause, sep="\n    ")
    if len(causes) > CAUSES_SHOWN:
        print(f"... and {len(causes) - CAUSES_SHOWN} more kinds of failure")

    groups = defaultdict(list)
    for result in results:
        groups[f"{result.case.suite} {result.case.target}"].append(result)
    print(" " * 26, *(f"{heading:>10}" for heading in [*VERDICTS, "seconds"]))
    for name, group in [*sorted(groups.items()), ("all", results)]:
        counts = Counter(result.verdict for result in group)
        seconds = sum(result.seconds for result in group)
        print(f"{name:<26}", *(f"{counts[verdict] or '-':>10}" for verdict in VERDICTS), f"{seconds:10.0f}")


def parse_options() -> argparse.Namespace:
    def count(text: str) -> int:
        if int(text) < 1:
            raise ValueError(text)
        return int(text)

    def pattern(text: str) -> re.Pattern[str]:
        try:
            return re.compile(text)
        except re.error as error:
            raise argparse.ArgumentTypeError(f"{text}: {error}") from None

    parser = argparse.ArgumentParser(prog="test-nvidia", description=__doc__)
    add = parser.add_argument
    add("--tree", type=Path, default=HERE, help=argparse.SUPPRESS)  # a build tree, or a pack
    add("--check", action="store_true", help=argparse.SUPPRESS)  # stop once the options and the card are found good
    add("patterns", nargs="*", type=pattern, metavar="REGEX", help="run the cases whose 'PROGRAM TARGET: NAME' has one")
    add("--skip", type=pattern, metavar="REGEX", help="but not these")
    add("--target", dest="targets", action="append", choices=TARGETS, help=f"by default {', '.join(USUAL_TARGETS)}")
    add("--failed", nargs="?", const="", metavar="RESULTS.TSV", help="only what the last run failed or did not reach")
    add("--every", type=count, default=1, metavar="N", help="only every Nth case, as a sample")
    add("--left-out", action="store_true", help="try the cases of left-out.tsv too")
    add("--list", action="store_true", help="name the chosen cases, and run none")
    add("--engine", default="nvidia", help="COXA_ENGINE; the others need no card")
    add("--jobs", type=count, default=min(len(os.sched_getaffinity(0)), 16), metavar="N", help="cases at once")
    add("--timeout", type=count, default=60, metavar="SECONDS", help="for each case; %(default)s by default")
    add("--budget", type=count, default=float("inf"), metavar="SECONDS", help="for the whole run")
    add("--max-failures", type=count, metavar="N", help="start no more cases after so many failures")
    add("--results", type=Path, metavar="FOLDER", help="by default nvidia-results, in the build tree or the pack")
    add("--unpack-to", type=Path, metavar="FOLDER", help="keep a pack's files there")
    options = parser.parse_intermixed_args()
    options.results = options.results or options.tree / "nvidia-results"
    return options


def main(find_cases: Callable[[Path], Iterable[Case]] = all_cases, more_archives: Iterable[Path] = ()) -> int:
    start = time.monotonic()
    options = parse_options()
    machine = open_card() if options.engine == "nvidia" and not options.list else "the CPU"
    if options.check:
        return 0
    archives = sorted(options.tree.glob("*.tar.xz")) if not (options.tree / "CMakeCache.txt").exists() else []
    with tempfile.TemporaryDirectory(prefix="coxa-tests-") as scratch:
        tree = ((options.unpack_to or Path(scratch)) if archives else options.tree).resolve()
        if archives:
            unpack([*archives, *more_archives], tree)
        cases = choose(find_cases(tree), options)
        if not cases:
            sys.exit("No case matches.")
        if options.list:
            print(*(case.title + (f" (needs {case.needs})" if case.needs else "") for case in cases), sep="\n")
            return 0
        print(f"{len(cases)} cases with COXA_ENGINE={options.engine} on {machine}, {options.jobs} at once", flush=True)
        results = Run(options, bool(archives), start).results_of(cases)
    summarise(results)
    print(f"It took {time.monotonic() - start:.0f} s. The results are in {options.results}")
    return int(any(result.verdict in (FAILED, NOT_RUN) for result in results))


if __name__ == "__main__":
    sys.exit(main())
