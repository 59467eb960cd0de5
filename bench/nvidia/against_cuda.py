"""Runs the benchmark as CUDA, and as HIP for each AMD target, and prints each row's time divided by CUDA's."""

import argparse
import contextlib
import os
import re
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parent / "../../build/bench/nvidia"
PEER = "nvcc"
FLATTERING = 0.5  # a kernel with a lower ratio is left out of the mean

# By row: seconds, or why there are none.
Results = dict[str, float | str]


def run_once(command: list[str], settings: dict[str, str], seconds: float) -> tuple[list[str], str | None]:
    """Gives the lines that the program printed, and why it failed, if it did."""
    try:
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired as expired:
        return (expired.stdout or b"").decode().splitlines(), "out of time"
    except OSError as error:
        return [], str(error)
    status = done.returncode
    ending = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    reason = f"{done.stderr.decode(errors='replace').strip()} ({ending})".lstrip()
    return done.stdout.decode().splitlines(), reason if status != 0 else None


def measure(command: list[str], settings: dict[str, str], rows: list[str], seconds: float) -> Results:
    """Starts the program again after each row that ends it."""
    results: Results = {}
    deadline = time.monotonic() + seconds
    while left := rows[len(results) :]:
        lines, failure = run_once(command + left, settings, deadline - time.monotonic())
        for row, line in zip(left, lines[1:], strict=False):
            results[row] = "wrong result" if line == "wrong" else float(line)
        unfinished = rows[len(results) :]
        if failure and not unfinished and "wrong" not in lines:
            results[left[-1]] = f"after this row: {failure}"
        can_go_on = lines and time.monotonic() < deadline
        results |= dict.fromkeys(unfinished[:1] if can_go_on else unfinished, failure or "no result")
    return results


def card() -> str:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader", "--id=0"]
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        return subprocess.check_output(query, text=True, timeout=10).strip().replace(", ", ", driver ")
    return "no NVIDIA card found"


def ratios(own: Results, peer: Results) -> dict[str, float]:
    pairs = {row: (result, peer.get(row)) for row, result in own.items()}
    return {row: a / b for row, (a, b) in pairs.items() if isinstance(a, float) and isinstance(b, float)}


def print_table(groups: dict[str, str], sides: dict[str, Results]) -> None:
    compared = {side: ratios(results, sides.get(PEER, {})) for side, results in sides.items() if side != PEER}
    print(f"{'microseconds':26}" + "".join(f" | {side:>9}" + f" {'ratio':>6}" * (side != PEER) for side in sides))
    for row, group in groups.items():
        line = f"{group:6} {row:19}"
        for side, results in sides.items():
            result = results[row]
            line += f" | {1e6 * result:9.1f}" if isinstance(result, float) else f" | {'FAILED':>9}"
            if side in compared:
                line += f" {compared[side][row]:6.2f}" if row in compared[side] else f" {'-':>6}"
        print(line)


def print_summary(side: str, groups: dict[str, str], found: dict[str, float]) -> None:
    kernels = [row for row, group in groups.items() if group == "kernel"]
    measured = {row: found[row] for row in kernels if row in found}
    counted = {row: ratio for row, ratio in measured.items() if ratio >= FLATTERING}
    if counted:
        omitted = [
            f"{row} ({'over twice as fast' if row in found else 'FAILED'})" for row in kernels if row not in counted
        ]
        mean = statistics.geometric_mean(counted.values())
        without = f", without {', '.join(omitted)}" if omitted else ""
        print(f"{side}: geometric mean of {len(counted)} kernels {mean:.2f}{without}")
    for label, among in ("kernel", measured), ("row", found):
        if among:
            worst = max(among, key=among.__getitem__)
            print(f"{side}: worst {label} {worst}, {among[worst]:.2f}")


def print_failures(sides: dict[str, Results]) -> bool:
    """Says whether there were any."""
    failures: dict[tuple[str, str], list[str]] = {}
    for side, results in sides.items():
        for row, result in results.items():
            if isinstance(result, str):
                failures.setdefault((side, result), []).append(row)
    for (side, reason), rows in failures.items():
        print(f"{side}: FAILED {', '.join(rows)}: {reason}")
    return bool(failures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="*", help="regular expressions for the rows or groups to run; by default all")
    parser.add_argument("--programs", type=Path, default=BUILD, help="the folder of the programs that ./build makes")
    parser.add_argument("--gpu", action="append", choices=["gfx942", "gfx1100"], help="by default both")
    parser.add_argument("--engine", default="nvidia", help="the value of COXA_ENGINE")
    parser.add_argument("--small", action="store_true", help="use sizes that suit a CPU")
    parser.add_argument("--no-peer", action="store_true", help="leave out CUDA, and so the ratios")
    parser.add_argument("--timeout", type=float, default=60, help="seconds for each column")
    options = parser.parse_args()

    hip, cuda = (str(options.programs.resolve() / name) for name in ("bench_nvidia", "bench_nvidia_peer"))
    listed, failure = run_once([hip, "--list"], {}, options.timeout)
    wanted = re.compile("|".join(options.filter))
    groups = {row: group for row, group in map(str.split, listed) if wanted.search(row) or wanted.fullmatch(group)}
    if not groups:
        sys.exit(failure or "no row matches; the rows and their groups are:\n" + "\n".join(listed))

    programs: dict[str, tuple[str, dict[str, str]]] = {} if options.no_peer else {PEER: (cuda, {})}
    for gpu in options.gpu or ["gfx942", "gfx1100"]:
        programs[gpu] = hip, {"COXA_GPU": gpu, "COXA_ENGINE": options.engine}
    print(f"{card()}; COXA_ENGINE={options.engine}{'; small sizes' * options.small}\n", flush=True)
    sides = {
        side: measure([program] + ["--small"] * options.small, settings, list(groups), options.timeout)
        for side, (program, settings) in programs.items()
    }
    print_table(groups, sides)
    print()
    for side, results in sides.items():
        if side != PEER:
            print_summary(side, groups, ratios(results, sides.get(PEER, {})))
    sys.exit(print_failures(sides))


if __name__ == "__main__":
    main()
