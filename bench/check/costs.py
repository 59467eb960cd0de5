"""Compares the checker with the interpreter: the time of each benchmark kernel, and memory as more is touched."""

import math
import os
import re
import subprocess
import sys
from pathlib import Path
from statistics import median

BUILD = Path(__file__).resolve().parents[2] / "build"
CHECK = [str(BUILD / "prefix/bin/coxa"), "check", "--"]
PROCESSES = 5
# These are also run at 16 times the size, which is far beyond the caches.
LARGE = ["triad", "stencil", "scan", "histogram", "sparse"]
SETTINGS = {"COXA_GPU": "gfx942", **os.environ, "COXA_ENGINE": "interpreter"}


def output(*command: str | Path) -> str:
    """Fails if the checker reports anything."""
    result = subprocess.run(command, env=SETTINGS, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(result.stdout + result.stderr)
    return result.stdout


def kernel_times(launcher: list[str], options: list[str]) -> dict[str, float]:
    table = output(*launcher, BUILD / "bench/kernels/bench_kernels", *options)
    return {name: float(time) for name, time in re.findall(r"^(\w+) +[\d.]+ \| +([\d.]+)", table, re.MULTILINE)}


def compare(title: str, *options: str) -> None:
    """Each figure is the median over processes, which take turns."""
    turns = [(kernel_times([], list(options)), kernel_times(CHECK, list(options))) for _ in range(PROCESSES)]
    plain, checked = ({name: median(times[name] for times in side) for name in side[0]} for side in zip(*turns))
    print(f"{title:14} {'interpreter':>11} {'checker':>9} {'ratio':>6}")
    for name, time in plain.items():
        print(f"{name:14} {time:11.1f} {checked[name]:9.1f} {checked[name] / time:6.1f}")
    mean = math.prod(checked[name] / time for name, time in plain.items()) ** (1 / len(plain))
    print(f"{'geometric mean':36} {mean:6.1f}\n")


def main() -> None:
    compare("ms", "--runs", "3")
    compare("ms, large", "--runs", "1", "--large", *LARGE)

    print(f"{'MiB allocated':>13} {'touched':>8} {'added by the checker':>21}")
    for allocated, touched in [(16, 16), (2048, 16), (2048, 64), (2048, 256)]:
        program = [str(BUILD / "bench/check/bench_touch"), str(allocated), str(touched)]
        print(f"{allocated:13} {touched:8} {int(output(*CHECK, *program)) - int(output(*program)):21}")


if __name__ == "__main__":
    main()
