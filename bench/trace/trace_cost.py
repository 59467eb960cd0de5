"""What `coxa trace` adds to each launch: a traced run against a plain one, from the command's start to its end."""

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
PROGRAM = BUILD / "bench/trace/bench_launches"
SETTINGS = {"COXA_GPU": "gfx942", **os.environ}


def seconds(*command: str | Path) -> tuple[float, float]:
    """By the clock, and of the processors in all the command's processes."""

    def now() -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), usage.ru_utime + usage.ru_stime

    before = now()
    subprocess.run(command, env=SETTINGS, capture_output=True, check=True)
    after = now()
    return after[0] - before[0], after[1] - before[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--launches", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=7, help="of each kind, in turn; the table has their medians")
    parser.add_argument("--coxa", type=Path, default=BUILD / "prefix/bin/coxa")
    options = parser.parse_args()

    print(f"{'us for each launch':20} {'plain':>7} {'traced':>7} {'added':>7} {'ratio':>6} {'CPU added':>10} bytes")
    rows = {"one wait at the end": options.launches, "a wait after 100": 100, "a wait after each": 1}
    for name, batch in rows.items():
        program = [str(PROGRAM), str(options.launches), str(batch)]
        pairs = []
        for _ in range(options.runs):
            with tempfile.TemporaryDirectory() as folder:
                trace = Path(folder) / "trace.json"
                untraced = seconds(options.coxa, "run", "--", *program)
                pairs.append((untraced, seconds(options.coxa, "trace", "-o", trace, "--", *program)))
                size = trace.stat().st_size // options.launches
        plain, plain_cpu, traced, traced_cpu = (
            statistics.median(pair[kind][clock] for pair in pairs) * 1e6 / options.launches
            for kind in (0, 1)
            for clock in (0, 1)
        )
        added = f"{traced - plain:7.1f} {traced / plain:6.1f} {traced_cpu - plain_cpu:10.1f}"
        print(f"{name:20} {plain:7.1f} {traced:7.1f} {added} {size:5}")


if __name__ == "__main__":
    main()
