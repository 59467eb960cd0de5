"""The code objects of the instruction tables, which isa_test assembles and keeps beside itself."""

import hashlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import attempt, cases_of
from suites import ISA_TEST


def assembled_snippets(tree: Path) -> list[Path]:
    """Assembles those that are missing, and removes those that the tables no longer use."""
    program = tree / ISA_TEST
    folder = program.parent / "snippets"
    started, complete = folder / "started", folder / "complete"
    digest = hashlib.sha256(program.read_bytes()).hexdigest()

    def assemble(case: tuple[str, list[str]]) -> None:
        status, output = attempt(program, *case[1], environment={**os.environ, "TEST_VARIANT": "none"})
        if status != 0:
            sys.exit(f"isa_test could not assemble '{case[0]}':\n{output}")

    if not complete.exists() or complete.read_text() != digest:
        folder.mkdir(exist_ok=True)
        started.write_text(digest)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(assemble, cases_of(program, "[snippets]")))
        for path in folder.glob("*.co"):
            if path.stat().st_mtime_ns < started.stat().st_mtime_ns:
                path.unlink()
        started.replace(complete)
    return sorted(folder.glob("*.co"))
