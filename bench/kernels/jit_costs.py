"""How long the JIT takes to compile, and how compute-bound kernels scale from one core to all."""

import os
import re
import statistics
import subprocess
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
KERNELS = BUILD / "bench/kernels/bench_kernels"
COMPUTE_BOUND = ["product", "all_pairs", "mandelbrot"]


def run(*command: str | Path, **settings: str) -> str:
    environment = {"COXA_GPU": "gfx942", **os.environ, **settings}
    return subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT, text=True)


def report_compile_times(label: str, *command: str | Path) -> None:
    log = run(*command, COXA_ENGINE="jit", COXA_LOG="gpu", XDG_CACHE_HOME=os.devnull)
    found = re.findall(r"of (\d+) instructions, compiled in ([\d.]+) ms", log)
    units = [(float(time), int(size)) for size, time in found]
    median = statistics.median(time for time, _ in units)
    slowest, size = max(units)
    print(f"{label}: median {median:.0f} ms; slowest {slowest:.0f} ms, for {size} instructions")


def kernel_times(cores: list[int]) -> list[float]:
    table = run("taskset", "-c", ",".join(map(str, cores)), KERNELS, "--runs", "30", *COMPUTE_BOUND, COXA_ENGINE="jit")
    return [float(time) for time in re.findall(r"^\w+ +[\d.]+ \| +([\d.]+)", table, re.MULTILINE)]


def main() -> None:
    report_compile_times("The benchmark's kernels", KERNELS, "--runs", "0")
    report_compile_times("One large kernel", BUILD / "bench/kernels/bench_large_kernel")
    cores = sorted(os.sched_getaffinity(0))
    # Taking turns gives both the same chance of a moment with no other load.
    rounds = [(kernel_times(cores[:1]), kernel_times(cores)) for _ in range(5)]
    for index, name in enumerate(COMPUTE_BOUND):
        alone, together = (min(times[side][index] for times in rounds) for side in (0, 1))
        print(f"{name}: {alone / together:.2f} times as fast on {len(cores)} cores as on one")


if __name__ == "__main__":
    main()
