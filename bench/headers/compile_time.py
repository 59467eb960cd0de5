"""Compares the processor time that a trivial program takes to compile with our headers and with another HIP's.

Exits with status 1 if ours are the slower.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAM = """#include <hip/hip_runtime.h>
__global__ void fill(int* out) { out[threadIdx.x] = 1; }
int main() { fill<<<1, 1>>>(nullptr); }
"""


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compile_seconds(hipcc: Path, headers: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "fill.hip")
        source.write_text(PROGRAM)
        options = [f"-I{headers}", "-std=c++17", "--offload-arch=gfx942", "-c"]
        before = children_seconds()
        subprocess.run([hipcc, *options, source, "-o", source.with_suffix(".o")], check=True)
        return children_seconds() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where Coxa is installed")
    parser.add_argument("peer", type=Path, help="the folder that holds the other hip/hip_runtime.h")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    if not (arguments.peer / "hip/hip_runtime.h").is_file():
        parser.error(f"{arguments.peer} has no hip/hip_runtime.h")

    hipcc = arguments.prefix / "bin/hipcc"
    folders = (arguments.prefix / "include", arguments.peer)
    rounds = [[compile_seconds(hipcc, folder) for folder in folders] for _ in range(arguments.runs)]
    ours, peer = map(min, zip(*rounds, strict=True))
    print(f"ours {ours:.2f} s, peer {peer:.2f} s, ratio {ours / peer:.2f}")
    sys.exit(ours > peer)


if __name__ == "__main__":
    main()
