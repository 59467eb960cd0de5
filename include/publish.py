"""Copies the headers into the prefix, shielded from programs' macros.

A program may define N, count or lane as a macro before it includes a header. So each header that programs include is
wrapped in two generated ones: the first sets such macros aside, and the second brings them back. The shield covers every
plain name that the headers use, and the standard headers that they bring, except those that they declare globally:
programs rename those on purpose. Names that AMD's headers lack are covered in any case.
"""

import argparse
import re
import subprocess
from pathlib import Path

PRIVATE_FOLDERS = ("hip/api/", "hip/device/")
ONCE = "#pragma once\n"

# What we declare and HIP 7.15 does not, beside the functions that are marked __COXA_YIELDS.
ADDITIONS = re.compile(
    r"hip(Graph(Cond|Recapture)|Conditional|ExtMemcpy(Attributes|Batch|Signal|Wait)|ExecAffinity|FlushGPUDirect).*"
    r"|hipDevice(FlushGPUDirectRDMAWrites|GetExecAffinitySupport|GetLuid)|hipGraph(Exec|Node)?Get(Local|Tools)?Id"
    r"|hipKernelSet(AttributeForDevice|CacheConfig)|hipLibraryGet(Module|UnifiedFunction)|hipInitDevice"
    r"|hipArrayGetMemoryRequirements|hipMemGetDefaultMemPool|hipModuleEnumerateFunctions"
    r"|hipStreamBeginRecaptureToGraph|HIP_MEMSET_NODE_PARAMS"
    r"|r?index|ffs(ll?)?|basename|b(cmp|copy|zero)"  # from <string.h>
)
# These are macros in C, or cannot be macros in C++.
RESERVED = {"bool", "true", "false", "static_assert", "alignas", "alignof", "defined", "and", "or", "not", "xor"}
NOT_CODE = re.compile(r'//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'|#\s*(?:include|pragma|error).*')
NAME = re.compile(r"\b[A-Za-z_]\w*")


def global_names(code: str) -> set[str]:
    """The names outside all brackets. Linkage blocks do not count as brackets, and templates' parameter lists do."""
    found = set()
    opened: list[str] = []
    for token in re.findall(r"\bextern\s*\{|\btemplate\s*<|[(){}<>]|(?:::)?\b[A-Za-z_]\w*", code):
        in_parameters = opened[-1:] == ["<"]
        if token in ")}" or (token == ">" and in_parameters):
            while opened.pop() == "<" and token != ">":
                pass
        elif token in "({" or (token[-1] == "<" and (in_parameters or token != "<")):
            opened.append(token[-1])
        elif token[-1] == "{":
            opened.append("linkage")
        elif opened.count("linkage") == len(opened):
            found.add(token)
    # A template's parameter may also stand in a return type.
    return found - set(re.findall(r"\b(?:class|typename|int|unsigned|bool)(?:\.\.\.)? (\w+) ?[,>=]", code))


def shielded_names(sources: str, preprocessed: str) -> list[str]:
    sources, preprocessed = NOT_CODE.sub("", sources.replace("\\\n", "")), NOT_CODE.sub("", preprocessed)
    macros = set(re.findall(r"^#define (\w+)", sources + preprocessed, re.MULTILINE))
    macros.update(NAME.findall(" ".join(re.findall(r"^#(?:el)?if.*", sources, re.MULTILINE))))
    code = re.sub(r"^#.*", "", preprocessed, flags=re.MULTILINE)
    plain = {name for name in NAME.findall(sources + code) if not name.startswith("_")}
    yielding = set(re.findall(r"template <class = void>[^;{]*?(\w+) ?\((?!\()[^(){}]*\) \{", code))
    added = yielding | set(filter(ADDITIONS.fullmatch, plain))
    return sorted(((plain - global_names(code)) | added) - macros - RESERVED)


def shields(names: list[str]) -> dict[str, str]:
    """Only the outermost pair acts."""
    raised = "".join(
        f'#ifdef {n}\n#pragma push_macro("{n}")\n#undef {n}\n#define __COXA_HID_{n}\n#endif\n' for n in names
    )
    lowered = "".join(
        f'#ifdef __COXA_HID_{n}\n#undef __COXA_HID_{n}\n#pragma pop_macro("{n}")\n#endif\n' for n in names
    )
    return {
        "hip/shield/raise.h": '#pragma push_macro("__COXA_SHIELDED")\n#ifndef __COXA_SHIELDED\n'
        "#define __COXA_SHIELDED\n#include <hip/shield/set_aside.h>\n#endif\n",
        "hip/shield/lower.h": '#pragma pop_macro("__COXA_SHIELDED")\n#ifndef __COXA_SHIELDED\n'
        "#include <hip/shield/bring_back.h>\n#endif\n",
        "hip/shield/set_aside.h": raised,
        "hip/shield/bring_back.h": lowered,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("destination", type=Path)
    parser.add_argument("--clang", nargs=argparse.REMAINDER, required=True, help="a command that compiles HIP")
    arguments = parser.parse_args()
    root = Path(__file__).parent
    headers = {str(path.relative_to(root)): path.read_text() for path in sorted(root.glob("*/**/*.h*"))}
    public = [name for name in headers if name.startswith("hip/") and not name.startswith(PRIVATE_FOLDERS)]

    command = [*arguments.clang, "-std=c++20", "--offload-host-only", "-nogpulib", "-E", "-dD", "-P", "-w", "-"]
    preprocessed = subprocess.check_output(command, input="".join(f"#include <{n}>\n" for n in public), text=True)
    headers |= shields(shielded_names("".join(headers.values()), preprocessed))
    for name in public:
        opening = headers[name].replace(ONCE, ONCE + "#include <hip/shield/raise.h>\n")
        headers[name] = opening + "#include <hip/shield/lower.h>\n"
    for name, text in headers.items():
        (arguments.destination / name).parent.mkdir(parents=True, exist_ok=True)
        (arguments.destination / name).write_text(text)


if __name__ == "__main__":
    main()
