"""Runs the overhead workloads on Coxa and on AMD's runtime in turn, and prints medians with their quartiles."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from chart import Bar, draw

Samples = dict[str, list[float]]


@dataclass
class Workload:
    name: str
    label: str
    target: float = 1  # the lead to reach
    headline: bool = True  # it counts towards the geometric mean


WORKLOADS = [
    Workload("launch", "Enqueue a kernel launch", 3),
    Workload("chain-launch", "Launch a 1,000-node chain graph", 10),
    Workload("chain-build", "Build that graph", 3),
    Workload("chain-instantiate", "Instantiate that graph", 4),
    Workload("fork-join-launch", "Launch a 4 x 25 fork-join graph", 5),
    Workload("malloc", "hipMalloc + hipFree, 4 KiB", 3),
    Workload("malloc-async", "hipMallocAsync + hipFreeAsync", 10),
    Workload("event-record", "hipEventRecord", 3),
    Workload("stream", "Create + destroy a stream", 10),
    Workload("pointer", "Pointer attributes, 10,000 live blocks", 3),
    Workload("module", "Load a module, get a function, unload"),
    Workload("start", "dlopen to first finished launch", 5),
    Workload("memory", "Peak memory by then", 3),
    Workload("round-trip", "Launch and synchronise", headline=False),
    Workload("two-threads", "Enqueue while another thread does", headline=False),
    Workload("event-edge", "Launch, record, wait on another stream", headline=False),
    Workload("node-update", "Update 1 node of 100 and launch", headline=False),
    Workload("graph-update", "hipGraphExecUpdate of 100 nodes and launch", headline=False),
    Workload("copy-in", "hipMemcpy of 64 bytes to the device", headline=False),
    Workload("copy-out", "hipMemcpy of 64 bytes to the host", headline=False),
    Workload("copy-queued", "Enqueue a 64-byte device copy", headline=False),
]


def output_of(*command: Path | str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def collect(samples: Samples, *command: Path | str) -> None:
    """Adds one figure for each workload: the median of this process's batches."""
    for line in output_of(*command).splitlines():
        name, *values = line.split()
        samples[name].append(statistics.median(map(float, values)))


def describe(name: str, values: list[float]) -> str:
    low, middle, high = statistics.quantiles(values, method="inclusive") if len(values) > 1 else values * 3
    units = [(2.0**20, "MiB")] if name == "memory" else [(1e6, "ms"), (1e3, "µs"), (1, "ns")]
    scale, unit = next(each for each in units if middle >= each[0])
    digits = 0 if middle >= 100 * scale else 1 if middle >= 10 * scale else 2
    return f"{middle / scale:.{digits}f} {unit} ({low / scale:.{digits}f}-{high / scale:.{digits}f})"


def report(ours: Samples, theirs: Samples, floor: Samples, chart: Path | None) -> None:
    measured = [each for each in WORKLOADS if each.name in ours]
    leads = {name: statistics.median(theirs[name]) / statistics.median(ours[name]) for name in ours}
    print("| Work | Coxa | AMD | Lead | Target |\n|---|---|---|---|---|")
    for each in measured:
        figures = " | ".join(describe(each.name, samples[each.name]) for samples in (ours, theirs))
        missed = ", missed" if leads[each.name] < each.target else ""
        print(f"| {each.label} | {figures} | {leads[each.name]:.1f}x | {each.target:g}x{missed} |")
    headline = [leads[each.name] for each in measured if each.headline]
    print(f"\nGeometric mean of the first {len(headline)} leads: {statistics.geometric_mean(headline):.1f}x")
    print(f"A raw packet and its doorbell: {describe('launch', floor['launch'])}")
    if chart:
        chart.write_text(draw([Bar(each.label, leads[each.name], each.target) for each in measured]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/overhead/run", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peer", type=Path, required=True, help="the other runtime (default: AMD's 6.3.3)")
    parser.add_argument("--rounds", type=int, default=9, help="processes for each runtime (default: 9)")
    parser.add_argument("--chart", type=Path, help="draw the leads in this SVG file")
    parser.add_argument("--only", nargs="+", default=[], choices=[each.name for each in WORKLOADS], metavar="WORKLOAD")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    os.environ.setdefault("COXA_GPU", "hardware" if Path("/dev/kfd").exists() else "gfx942")
    prefix, programs = options.build / "prefix", options.build / "bench/overhead"
    ours: Samples = defaultdict(list)
    theirs: Samples = defaultdict(list)
    floor: Samples = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        bundle, bare = Path(folder, "kernel.hipfb"), Path(folder, "kernel.co")
        compiler = [prefix / "bin/hipcc", "--genco", "-O2", Path(__file__).with_name("kernel.hip")]
        output_of(*compiler, "-o", bundle)
        output_of(*compiler, "--no-gpu-bundle-output", "-o", bare)
        for done in range(options.rounds):
            print(f"round {done + 1} of {options.rounds}", file=sys.stderr)
            for samples, runtime in (ours, prefix / "lib/libamdhip64.so"), (theirs, options.peer):
                collect(samples, programs / "overhead_measure", runtime, bundle, *options.only)
            collect(floor, programs / "overhead_floor", bare)
    report(ours, theirs, floor, options.chart)


if __name__ == "__main__":
    main()
