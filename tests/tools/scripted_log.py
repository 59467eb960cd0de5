"""Runs coxa check on a script that logs findings as the checker would, so that a test can choose each word of them."""

import json
import os
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import COXA

Entry = dict[str, Any]


@dataclass
class Outcome:
    status: int
    text: str
    report: Any
    sarif: Any


def access(*stack: Entry, action: str = "write", launch: tuple[Entry, ...] = (), **fields: Any) -> Entry:
    return {
        "action": action,
        "operation": 1,
        "bytes": 4,
        "kernel": stack[-1]["function"],
        "block": [1, 0, 0],
        "thread": [2, 0, 0],
        "stack": list(stack),
        "queued_at": [{"function": "hipLaunchKernel", "file": "", "line": 0}, *launch],
        **fields,
    }


def finding(kind: str, *accesses: Entry, **fields: Any) -> Entry:
    memory = {"kind": "device memory", "address": "0x1000", "size": 64, "offset": 64}
    return {"kind": kind, "count": 1, "address": "0x1040", "accesses": list(accesses), "memory": memory, **fields}


class ScriptedTest(unittest.TestCase):
    """Each test has a folder of its own, with the user's repository in `app`."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="coxa test ")
        self.addCleanup(folder.cleanup)
        self.top = Path(folder.name).resolve()
        self.app = self.top / "app"
        (self.app / ".git").mkdir(parents=True)

    def frame(self, file: str, line: int, function: str = "work(int*)") -> Entry:
        """The file is relative to the repository. If it is new, its lines read `statement(1);` and so on."""
        path = Path(os.path.normpath(self.app / file))
        if not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"  statement({number});\n" for number in range(1, 100)))
        return {"function": function, "file": str(path), "line": line}

    def check(self, entries: list[Entry], *options: str | Path, folder: Path | None = None) -> Outcome:
        log, report, sarif = (self.top / name for name in ("log", "report.json", "report.sarif"))
        lines = [{"started": 1}, *({"id": f"1.{number}", **entry} for number, entry in enumerate(entries))]
        log.write_text("".join(json.dumps(line) + "\n" for line in lines))
        script = ["sh", "-c", 'cat "$0" >>"$COXA_CHECK_LOG"', str(log)]
        result = subprocess.run(
            [COXA, "check", "--json", report, "--sarif", sarif, *options, "--", *script],
            cwd=folder or self.app,
            env={"PATH": os.defpath},
            capture_output=True,
            timeout=240,
            check=False,
        )
        files = [json.loads(path.read_bytes()) if result.returncode != 2 else None for path in (report, sarif)]
        return Outcome(result.returncode, result.stderr.decode(), *files)
