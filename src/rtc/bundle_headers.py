"""Writes the assembly file that builds headers into libhiprtc.

The symbol coxa_header_bundle is a run of null-terminated strings: each header's name, then its text. An empty name
ends it.
"""

import argparse
import json
from pathlib import Path


def string(text: object) -> str:
    return json.dumps(str(text), ensure_ascii=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--root", type=Path, action="append", help="a header's name is its path below a root")
    parser.add_argument("headers", type=Path, nargs="+")
    arguments = parser.parse_intermixed_args()

    lines = [".section .rodata", ".globl coxa_header_bundle", ".hidden coxa_header_bundle", "coxa_header_bundle:"]
    for header in arguments.headers:
        root = max(root for root in arguments.root if header.is_relative_to(root))
        lines += [f".asciz {string(header.relative_to(root))}", f".incbin {string(header)}", ".byte 0"]
    lines += [".byte 0", '.section .note.GNU-stack,"",@progbits', ""]
    arguments.output.write_text("\n".join(lines))


if __name__ == "__main__":
    main()
