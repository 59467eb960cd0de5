"""Runs the tests of COXA_ENGINE=nvidia on this machine's card, in batches side by side.

Starting CUDA is slow, so cases share a process unless they fork or change the environment. A case that does not pass
in its batch runs again alone, and only that result counts. A process that starts holds up every other's calls of the
driver, so the lone cases come last, and few at a time. left-out.tsv names the cases that cannot apply.

The results folder gets results.tsv, with a row for each case; failures.txt, with all that the failed ones printed; and
batches.txt, with what the batches printed that ended badly.
"""

import argparse
import contextlib
import ctypes
import math
import os
import re
import select
import shlex
import signal
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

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
ALONE_AT_ONCE = 2
NEEDS_OWN_PROCESS = 75  # an exit status, from batch.cpp
CUDA_START_SECONDS = 0.85  # the driver starts one process at a time, machine-wide
STARTING_AT_ONCE = 3
SCREENING_SECONDS = 3


@dataclass(frozen=True)
class Case:
    suite: str
    target: str
    name: str
    program: Path
    arguments: list[str]
    settings: dict[str, str]
    needs: str = ""  # from left-out.tsv
    can_share: bool = False  # whether the program has batch.cpp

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
            yield Case(suite.name, suite.target, name, program, arguments, suite.settings, need, can_share=True)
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


def batches_of(cases: list[Case], jobs: int) -> list[list[Case]]:
    """Neighbours tend to be slow together, so they go to different batches."""
    alike = defaultdict(list)
    for case in cases:
        alike[case.program, case.target, *case.settings.items()].append(case)
    size = math.ceil(len(cases) / jobs) * 2
    batches = []
    for group in alike.values():
        count = math.ceil(len(group) / size)
        batches += [group[first::count] for first in range(count)]
    return batches


class Batch:
    """A process that runs several cases of one program, and reports on them as batch.cpp describes."""

    def __init__(self, cases: list[Case], environment: dict[str, str]) -> None:
        program = cases[0].program
        self.output = tempfile.TemporaryFile()  # noqa: SIM115 (end() closes it)
        self.unread = b""
        self.reports, writer = os.pipe()
        self.arguments = ["--order", "decl", ",".join(case.arguments[0] for case in cases)]
        self.process = subprocess.Popen(
            [program, *self.arguments],
            stdout=self.output,
            stderr=self.output,
            env={**environment, "TEST_BATCH": str(writer)},
            cwd=program.parent,
            pass_fds=[writer],
            start_new_session=True,
        )
        os.close(writer)

    def next_report(self, deadline: float) -> str:
        """Empty if the process ends, or the deadline comes, first."""
        while b"\n" not in self.unread:
            is_ready = select.select([self.reports], [], [], max(deadline - time.monotonic(), 0))[0]
            if not is_ready or not (more := os.read(self.reports, 4096)):
                return ""
            self.unread += more
        line, _, self.unread = self.unread.partition(b"\n")
        return line.decode()

    def end(self, deadline: float) -> tuple[int, str]:
        """The exit status and all that was printed."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(max(deadline - time.monotonic(), 0))
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        os.close(self.reports)
        with self.output:
            self.output.seek(0)
            return self.process.wait(), self.output.read().decode(errors="replace")


class Stagger:
    """Holds processes back here, where no clock runs, rather than in the driver's queue."""

    def __init__(self, start_seconds: float) -> None:
        self.longest = start_seconds * STARTING_AT_ONCE
        self.changed = threading.Condition()
        self.starting: dict[int, float] = {}  # by thread: when its process may be taken to have started

    def wait_for_turn(self) -> None:
        with self.changed:
            while len(ends := [end for end in self.starting.values() if end > time.monotonic()]) >= STARTING_AT_ONCE:
                self.changed.wait(min(ends) - time.monotonic())
            self.starting[threading.get_ident()] = time.monotonic() + self.longest

    def has_started(self) -> None:
        with self.changed:
            self.starting.pop(threading.get_ident(), None)
            self.changed.notify_all()


class Run:
    """One pass over the chosen cases. Its methods run on many threads; `lock` guards the results and the files."""

    def __init__(self, options: argparse.Namespace, is_packed: bool, start: float) -> None:
        self.options = options
        self.is_packed = is_packed
        self.deadline = start + options.budget
        start_seconds = CUDA_START_SECONDS if options.engine == "nvidia" else 0
        self.stagger = Stagger(start_seconds)
        # CUDA starts within a process's first case, at worst behind every other job.
        self.first_timeout = options.timeout + start_seconds * options.jobs
        self.lock = threading.Lock()
        self.results: list[Result] = []
        self.files: dict[str, TextIO] = {}
        self.processes = self.retries = 0

    def settings_of(self, case: Case) -> dict[str, str]:
        return {**DEFAULT_SETTINGS, **case.settings, "COXA_ENGINE": self.options.engine}

    def excuse_of(self, case: Case) -> str | None:
        if case.needs == NEEDS_COMPILER:
            return NOT_PACKED if self.is_packed else None
        return LEFT_OUT if case.needs and not self.options.left_out else None

    def may_share(self, case: Case) -> bool:
        """Tries the case where HIP cannot start. One that forks or sets a variable only later leaves its batch then."""
        if not case.can_share or time.monotonic() >= self.deadline:
            return False
        environment = {**os.environ, **self.settings_of(case), "COXA_ENGINE": "none", "TEST_BATCH": "1"}
        command = [str(case.program), "--abort", *case.arguments]
        status, _ = attempt(*command, seconds=SCREENING_SECONDS, environment=environment, folder=case.program.parent)
        return status != NEEDS_OWN_PROCESS

    def may_start_process(self) -> bool:
        if time.monotonic() < self.deadline:
            self.stagger.wait_for_turn()
        if time.monotonic() >= self.deadline:
            self.stagger.has_started()
            return False
        with self.lock:
            self.processes += 1
        return True

    def result_alone(self, case: Case) -> Result:
        if not self.may_start_process():
            return Result(case, NOT_RUN)
        start = time.monotonic()
        seconds = min(self.first_timeout, self.deadline - start)
        environment = {**os.environ, **self.settings_of(case)}
        status, output = attempt(
            case.program, *case.arguments, seconds=seconds, environment=environment, folder=case.program.parent
        )
        self.stagger.has_started()
        taken = time.monotonic() - start
        if status == 0:
            # A table of instructions may have no row for this target.
            return Result(case, SKIPPED if "\nassertions: - none -" in output else PASSED, taken)
        if status == CATCH2_SKIPPED:
            return Result(case, SKIPPED, taken)
        if status == -signal.SIGKILL and self.first_timeout > taken >= seconds:
            return Result(case, NOT_RUN, taken)
        return Result(case, FAILED, taken, f"{output.rstrip()}\nexit status {status}\n")

    def run_together(self, waiting: dict[str, Case]) -> Case | None:
        """Takes from `waiting` what one process gets through. Gives the case, if any, that must run again alone."""
        cases = list(waiting.values())
        batch = Batch(cases, {**os.environ, **self.settings_of(cases[0])})
        start = time.monotonic()
        deadline = min(start + self.first_timeout, self.deadline)
        case = result = None
        while waiting and start < self.deadline and (report := batch.next_report(deadline)):
            case, result = waiting.pop(report.removeprefix("started ")), None
            verdict = batch.next_report(deadline)
            self.stagger.has_started()
            if verdict not in (PASSED, SKIPPED):
                break
            result = Result(case, verdict, time.monotonic() - start)
            start = time.monotonic()
            deadline = min(start + self.options.timeout, self.deadline)
            if waiting:  # the last case also answers for how the process ends
                self.record(result)
                case = result = None
        status, output = batch.end(min(deadline, self.deadline))
        self.stagger.has_started()
        if result and status in (0, CATCH2_SKIPPED):
            self.record(result)
            return None
        case = case or waiting.pop(next(iter(waiting)))
        if status != NEEDS_OWN_PROCESS and time.monotonic() < self.deadline:
            with self.lock:
                self.retries += 1
                command = self.command_of(case, batch.arguments)
                self.files["batches.txt"].write(f"#### {case.title}\n$ {command}\n{abridged(output)}\n")
                self.files["batches.txt"].write(f"exit status {status}\n\n")
        return case

    def run_batch(self, cases: list[Case]) -> list[Case]:
        """Gives those that must run alone."""
        waiting = {case.name: case for case in cases}
        suspects = []
        while len(waiting) > 1 and self.may_start_process():
            if suspect := self.run_together(waiting):
                suspects.append(suspect)
        return [*suspects, *waiting.values()]

    def command_of(self, case: Case, arguments: list[str]) -> str:
        settings = [f"{name}={value}" for name, value in self.settings_of(case).items()]
        return shlex.join([*settings, case.program.name, *arguments])

    def record(self, result: Result) -> None:
        case = result.case
        with self.lock:
            self.results.append(result)
            self.files["results.tsv"].write(f"{result.verdict}\t{result.seconds:.2f}\t{case.title}\n")
            if result.verdict != FAILED:
                return
            command = self.command_of(case, case.arguments)
            self.files["failures.txt"].write(f"#### {case.title}\n$ {command}\n{abridged(result.output)}\n")
            if sum(result.verdict == FAILED for result in self.results) == self.options.max_failures:
                self.deadline = 0

    def results_of(self, cases: list[Case]) -> list[Result]:
        folder: Path = self.options.results
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as stack:
            for name in "results.tsv", "failures.txt", "batches.txt":
                self.files[name] = stack.enter_context((folder / name).open("w", buffering=1))
            self.files["results.tsv"].write("verdict\tseconds\tcase\n")
            for case in cases:
                if excuse := self.excuse_of(case):
                    self.record(Result(case, excuse))
            cases = [case for case in cases if not self.excuse_of(case)]
            pool = stack.enter_context(ThreadPoolExecutor(self.options.jobs))
            try:
                sharing: list[Case] = []
                alone: list[Case] = []
                for case, may_share in zip(cases, pool.map(self.may_share, cases), strict=True):
                    (sharing if may_share else alone).append(case)
                suspects = [
                    case for rest in pool.map(self.run_batch, batches_of(sharing, self.options.jobs)) for case in rest
                ]
                few = min(ALONE_AT_ONCE, self.options.jobs) if self.options.engine == "nvidia" else self.options.jobs
                pool = stack.enter_context(ThreadPoolExecutor(few))
                list(pool.map(lambda case: self.record(self.result_alone(case)), suspects + alone))
            finally:
                self.deadline = 0
        print(f"{self.processes} processes; {self.retries} cases went wrong in a batch and ran again alone")
        return self.results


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


def parse_options(most_jobs: int) -> argparse.Namespace:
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
    jobs = min(len(os.sched_getaffinity(0)), most_jobs)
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
    add("--jobs", type=count, default=jobs, metavar="N", help="processes at once; %(default)s by default")
    add("--timeout", type=count, default=60, metavar="SECONDS", help="for each case; %(default)s by default")
    add("--budget", type=count, default=float("inf"), metavar="SECONDS", help="for the whole run")
    add("--max-failures", type=count, metavar="N", help="start no more cases after so many failures")
    add("--results", type=Path, metavar="FOLDER", help="by default nvidia-results, in the build tree or the pack")
    add("--unpack-to", type=Path, metavar="FOLDER", help="keep a pack's files there")
    options = parser.parse_intermixed_args()
    options.results = options.results or options.tree / "nvidia-results"
    return options


def main(
    find_cases: Callable[[Path], Iterable[Case]] = all_cases, more_archives: Iterable[Path] = (), most_jobs: int = 16
) -> int:
    start = time.monotonic()
    options = parse_options(most_jobs)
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
