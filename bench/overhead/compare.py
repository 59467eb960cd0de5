"""Runs the overhead workloads on Coxa and on AMD's runtimes in turn, and prints medians with their quartiles."""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from chart import Bar, draw

HERE = Path(__file__).parent
Samples = dict[str, list[float]]


@dataclass
class Workload:
    name: str
    label: str
    is_timed: bool = True


WORKLOADS = [
    Workload("launch", "Enqueue a kernel launch"),
    Workload("chain-launch", "Launch a 1,000-node chain graph"),
    Workload("chain-build", "Build a 1,000-node chain graph"),
    Workload("chain-instantiate", "Instantiate a 1,000-node chain graph"),
    Workload("fork-join-launch", "Launch a 4 x 25 fork-join graph"),
    Workload("malloc", "hipMalloc + hipFree, 4 KiB"),
    Workload("malloc-async", "hipMallocAsync + hipFreeAsync"),
    Workload("event-record", "hipEventRecord"),
    Workload("stream", "Create a stream, launch, wait, destroy"),
    Workload("pointer", "Pointer attributes, 10,000 live blocks"),
    Workload("module", "Load a module, get a function, unload"),
    Workload("start", "dlopen to first finished launch"),
    Workload("memory", "Peak memory at first finished launch", is_timed=False),
    Workload("round-trip", "Launch and synchronise"),
    Workload("two-threads", "Enqueue while another thread does"),
    Workload("event-edge", "Launch, record, wait on another stream"),
    Workload("node-update", "Update 1 node of 100 and launch"),
    Workload("graph-update", "hipGraphExecUpdate of 100 nodes and launch"),
    Workload("copy-in", "hipMemcpy of 64 bytes to the device"),
    Workload("copy-out", "hipMemcpy of 64 bytes to the host"),
    Workload("copy-queued", "Enqueue a 64-byte device copy"),
]
RUNS = {
    "kernels": "1,000 kernels",
    "copy-out": "200 times a kernel, then a copy to the host",
    "copy-in": "200 times a kernel, then a copy to the device",
    "chain": "200 launches of a chain of 100",
    "fork-join": "200 launches of the fork-join graph",
}
COUNTS = {
    "acquires": "System acquires",
    "releases": "System releases",
    "interrupts": "Interrupts",
    "wake-ups": "Host wake-ups",
}


def output_of(*command: Path | str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass
class Runtime:
    """A HIP runtime on one copy of ROCR, and what has been measured of it."""

    library: Path
    rocr: Path
    version: str = ""
    samples: Samples = field(default_factory=lambda: defaultdict(list))

    def collect(self, program: Path, *arguments: Path | str) -> None:
        self.add(output_of(program, self.library, self.rocr, *arguments))

    def add(self, output: str) -> None:
        """Adds one figure for each workload: the median of this process's batches."""
        for line in output.splitlines():
            name, *values = line.split()
            if name == "version":
                self.version = values[0]
            else:
                self.samples[name].append(statistics.median(map(float, values)))


def describe(name: str, values: list[float]) -> str:
    low, middle, high = statistics.quantiles(values, method="inclusive") if len(values) > 1 else values * 3
    units = [(2.0**20, "MiB")] if name == "memory" else [(1e6, "ms"), (1e3, "µs"), (1, "ns")]
    scale, unit = next(each for each in units if middle >= each[0])
    digits = 0 if middle >= 100 * scale else 1 if middle >= 10 * scale else 2
    return f"{middle / scale:.{digits}f} {unit} ({low / scale:.{digits}f}-{high / scale:.{digits}f})"


def report_times(ours: Runtime, peer: Runtime) -> list[Bar]:
    print(f"| Work | Coxa | AMD {peer.version} | Lead |\n|---|---|---|---|")
    bars, timed = [], []
    for each in WORKLOADS:
        if each.name not in ours.samples:
            continue
        mine, theirs = ours.samples[each.name], peer.samples[each.name]
        lead = statistics.median(theirs) / statistics.median(mine)
        print(f"| {each.label} | {describe(each.name, mine)} | {describe(each.name, theirs)} | {lead:.1f}x |")
        bars.append(Bar(each.label, lead))
        timed += [lead] * each.is_timed
    print(f"\nGeometric mean of the {len(timed)} timed rows' leads: {statistics.geometric_mean(timed):.1f}x\n")
    return bars


def report_counts(ours: Runtime, peer: Runtime) -> None:
    print(f"| Coxa; AMD {peer.version} | {' | '.join(COUNTS.values())} |\n|{'---|' * (len(COUNTS) + 1)}")
    for run, label in RUNS.items():
        cells = (
            "; ".join(f"{statistics.median(each.samples[f'{run}:{count}']):,.0f}" for each in (ours, peer))
            for count in COUNTS
        )
        print(f"| {label} | {' | '.join(cells)} |")
    print()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/overhead/run", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--pinned", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--peer", type=Path, help="another libamdhip64, to measure before AMD's 6.3.3")
    parser.add_argument("--peer-rocr", type=Path, help="the libhsa-runtime64 for that one, and for Coxa beside it")
    parser.add_argument("--counts", action="store_true", help="count what hardware charges for, instead of timing")
    parser.add_argument("--rounds", type=int, default=9, help="processes for each runtime (default: 9)")
    parser.add_argument("--chart", type=Path, help="draw the leads over the first peer in this SVG file")
    parser.add_argument("--only", nargs="+", default=[], choices=[each.name for each in WORKLOADS], metavar="WORKLOAD")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if options.peer_rocr and not options.peer:
        parser.error("--peer-rocr needs --peer")
    if options.counts and (options.chart or options.only):
        parser.error("--chart and --only are for times, not for --counts")
    return options


def main() -> None:
    options = parse_options()
    on_hardware = Path("/dev/kfd").exists() and not options.counts
    os.environ.setdefault("COXA_GPU", "hardware" if on_hardware else "gfx942")
    prefix, programs = options.build / "prefix", options.build / "bench/overhead"
    coxa, rocr = prefix / "lib/libamdhip64.so", prefix / "lib/libhsa-runtime64.so.1"
    peers = [Runtime(options.peer, options.peer_rocr or rocr)] if options.peer else []
    pairs = [(Runtime(coxa, peer.rocr), peer) for peer in [*peers, Runtime(options.pinned, rocr)]]
    floor = Runtime(coxa, rocr)

    with tempfile.TemporaryDirectory() as folder:
        bundle, bare = Path(folder, "kernel.hipfb"), Path(folder, "kernel.co")
        # AMD's 6.3.3 cannot load a later version of code object.
        compiler = [prefix / "bin/hipcc", "--genco", "-O2", "-mcode-object-version=5", HERE / "kernel.hip"]
        output_of(*compiler, "-o", bundle)
        output_of(*compiler, "--no-gpu-bundle-output", "-o", bare)
        program = programs / ("overhead_count" if options.counts else "overhead_measure")
        for done in range(options.rounds):
            print(f"round {done + 1} of {options.rounds}", file=sys.stderr)
            for runtime in itertools.chain(*pairs):
                runtime.collect(program, bundle, *options.only)
            if not options.counts:
                floor.add(output_of(programs / "overhead_floor", bare))

    if options.counts:
        for pair in pairs:
            report_counts(*pair)
        return
    bars = [report_times(*pair) for pair in pairs]
    print(f"A raw packet and its doorbell: {describe('launch', floor.samples['launch'])}")
    if options.chart:
        title = f"Host overhead: AMD {pairs[0][1].version}'s cost divided by Coxa's"
        gpu = "an AMD GPU" if os.environ["COXA_GPU"] == "hardware" else "the software GPU"
        options.chart.write_text(draw(title, f"Both runtimes on {gpu}. Log scale; longer is better for Coxa.", bars[0]))


if __name__ == "__main__":
    main()
