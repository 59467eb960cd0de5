"""Listing the cases of a Catch2 program, and running each in a process of its own."""

import contextlib
import csv
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

CATCH2_SKIPPED = 4


def attempt(
    *command: str | Path, seconds: float = 120, environment: Mapping[str, str] | None = None, folder: Path | None = None
) -> tuple[int, str]:
    """The exit status and all that was printed. Children that the command leaves behind end with it."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, env=environment, cwd=folder, start_new_session=True
        )
        try:
            status, remark = process.wait(seconds), ""
        except subprocess.TimeoutExpired:
            status, remark = -signal.SIGKILL, f"\nStopped after {seconds:.0f} seconds.\n"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        return status, output.read().decode(errors="replace") + remark


def cases_of(program: Path, choice: str = "") -> Iterator[tuple[str, list[str]]]:
    """Each case's name, and the arguments that run it. In `choice`, [#stem] stands for a source file's cases."""
    options = ["--list-tests", "--reporter", "json", "--order", "decl", "--filenames-as-tags"]
    done = subprocess.run([program, *options, *([choice] if choice else [])], capture_output=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{program} did not list its cases: status {done.returncode}\n{done.stderr.decode(errors='replace')}")
    for case in json.loads(done.stdout)["listings"]["tests"]:
        yield case["name"], [re.sub(r'([\\,\[\]"*~])', r"\\\1", case["name"])]


def rows_of(table: Path) -> list[dict[str, str]]:
    with table.open() as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
