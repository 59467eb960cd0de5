"""Builds and runs the runtime's tests on the GPUs that COXA_GPU selects, and writes a report to send in.

Cases run one at a time, each in a process of its own. left-out.tsv names those that need more than any one GPU.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path
from typing import TextIO

from cases import CATCH2_SKIPPED, attempt, cases_of, rows_of

HERE = Path(__file__).resolve().parent
# The simplest come first: a later case may leave a GPU unusable.
EXAMPLES = {"demo": "examples", "solver": "examples"}
SUITES = {
    **EXAMPLES,
    "api_test": "tests/api",
    "device_tests": "tests/device",
    "memory_test": "tests/memory",
    "texture_test": "tests/texture",
    "stream_test": "tests/stream",
    "graph_test": "tests/graph",
}


def build(tree: Path, suites: list[str], targets: list[str]) -> bool:
    def configure(targets: list[str]) -> None:
        subprocess.run(["cmake", tree, f"-DCOXA_TEST_TARGETS={';'.join(targets)}"], check=True)

    configure(targets)
    try:
        return subprocess.run([HERE.parents[1] / "scripts/build", *suites], check=False).returncode == 0
    finally:
        configure([])


def reasons_to_leave_out(devices: int) -> dict[tuple[str, str], str]:
    rows = rows_of(HERE / "left-out.tsv")
    return {(row["suite"], row["case"]): row["needs"] for row in rows if devices < 2 or row["needs"] != "two GPUs"}


def check(tree: Path, suites: list[str], is_built: bool, report: TextIO) -> bool:
    def say(text: str) -> None:
        for stream in sys.stdout, report:
            print(text.rstrip(), file=stream, flush=True)
        os.fsync(report.fileno())  # a fault in a GPU can take the machine with it

    coxa = tree / "prefix/bin/coxa"
    say(f"COXA_GPU={os.environ['COXA_GPU']} on {platform.platform()}")
    status, description = attempt(coxa, "info")
    say(description)
    if status != 0:
        return False
    devices = json.loads(subprocess.check_output([coxa, "info", "--json"]))["devices"]
    if not is_built and not build(tree, suites, [device["target"].split(":")[0] for device in devices]):
        say("The tests did not build for these GPUs. Please add the compiler's messages to this report.")
        return False

    left_out = reasons_to_leave_out(len(devices))
    totals: Counter[str] = Counter()
    for suite in suites:
        program = tree / SUITES[suite] / suite
        for name, arguments in [("the example", [])] if suite in EXAMPLES else cases_of(program):
            if needs := left_out.get((suite, name)):
                result, output = "left out", f"needs {needs}"
            else:
                status, output = attempt(program, *arguments)
                result = {0: "passed", CATCH2_SKIPPED: "left out"}.get(status, "FAILED")
                output += f"exit status {status}"
            totals[result] += 1
            say(f"{result:<8}  {suite}: {name}")
            if result != "passed":
                say(textwrap.indent(output[-4000:], " " * 10))
    say(", ".join(f"{totals[result]} {result.lower()}" for result in ["passed", "FAILED", "left out"]))
    return not totals["FAILED"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("suites", nargs="*", help=", ".join(SUITES))
    parser.add_argument("--built", action="store_true", help="the tests are already built for these GPUs")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no suite is named {', '.join(unknown)}; there are {', '.join(SUITES)}")
    path = arguments.build / "hardware-report.txt"
    with path.open("w") as report:
        passed = check(arguments.build, arguments.suites or list(SUITES), arguments.built, report)
    print(f"The report is in {path}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
