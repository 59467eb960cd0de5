"""Turns functions.tsv and the public headers into the entry points, their exports and the coverage page."""

import re
import sys
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

PER_THREAD = "_spt"
DECLARATION = re.compile(r"HIP_PUBLIC_API\s+([^;(#]+?)\s*\b(\w+)\(([^;]*)\);")
HIPRTC_DECLARATION = re.compile(r"^(hiprtcResult|const char\*) (hiprtc\w+)\(([^;]*)\);", re.MULTILINE)
DEFINITION = re.compile(r"^(?:\[\[.*\]\] )?\w[\w ]*[ *]+(\w+)\(\s*Call\b", re.MULTILINE)


@dataclass
class Function:
    area: str
    name: str
    version: str
    flags: list[str]
    result: str = ""
    parameters: tuple[str, ...] = ()
    defined: bool = False

    @property
    def alias_of(self) -> str:
        return next((flag.removeprefix("alias=") for flag in self.flags if flag.startswith("alias=")), "")

    @property
    def verb(self) -> str:
        """The function in coxa::api that does the work."""
        return self.alias_of or self.name.removesuffix(PER_THREAD)

    @property
    def arguments(self) -> list[str]:
        return [re.findall(r"\w+", parameter)[-1] for parameter in self.parameters]

    @property
    def returns_code(self) -> bool:
        return self.result == "hipError_t"


def read_functions(root: Path) -> list[Function]:
    headers = "".join(path.read_text() for path in sorted((root / "include/hip").rglob("*.h")))
    headers = re.sub(r"//.*|\s*HIP_DEFAULT\([^()]*\)", "", headers)
    signatures = {name: (result, " ".join(listed.split())) for result, name, listed in DECLARATION.findall(headers)}
    defined = {name for path in (root / "src/api").glob("*.cpp") for name in DEFINITION.findall(path.read_text())}

    functions = []
    for row in (root / "src/api/functions.tsv").read_text().splitlines():
        if row.startswith("#"):
            continue
        area, name, version, flags = row.split("\t")
        function = Function(area, name, version, flags.split(","))
        function.result, listed = signatures[function.alias_of or name]
        function.parameters = () if listed in ("", "void") else tuple(part.strip() for part in listed.split(","))
        function.defined = function.verb in defined
        functions.append(function)
    return functions


def read_hiprtc_functions(root: Path) -> list[Function]:
    declared = HIPRTC_DECLARATION.findall((root / "include/hip/hiprtc.h").read_text())
    return [
        Function("hiprtc", name, "hip_5.3" if "Bitcode" in name else "hip_4.2", [], result, tuple(listed.split(",")))
        for result, name, listed in declared
    ]


def hiprtc_forwarder(function: Function) -> str:
    """HIP 5 and 6 had HIPRTC in libamdhip64 too. With no default version, only what was linked then sees it there."""
    name = function.name
    failure = "HIPRTC_ERROR_INTERNAL_ERROR" if function.result == "hiprtcResult" else '"libhiprtc is missing"'
    return f"""extern "C" HIP_PUBLIC_API {function.result} forward_{name}({",".join(function.parameters)}) {{
  auto* const target = reinterpret_cast<decltype(&{name})>(api::find_in_hiprtc("{name}"));
  return target ? target({", ".join(function.arguments)}) : {failure};
}}
asm(".symver forward_{name}, {name}@{function.version}");
"""


def verb_signature(function: Function) -> str:
    result = "Status" if function.returns_code else function.result
    return f"{result} {function.verb}({', '.join(['Call call', *function.parameters])})"


def declarations(functions: list[Function]) -> str:
    verbs = "".join(f"{verb_signature(function)};\n" for function in functions if function.name == function.verb)
    return f"#pragma once\nnamespace coxa::api {{\n{verbs}}}\n"


def entry_point(index: int, function: Function, flags: list[str]) -> str:
    head = f"{function.result} {function.name}({', '.join(function.parameters)})"
    if function.alias_of:
        return f'HIP_PUBLIC_API {head} __attribute__((alias("{function.alias_of}")));\n'
    bits = [f"Entry::k{flag.capitalize()}" for flag in flags if flag != "-"]
    bits += ["Entry::kPerThread"] * function.name.endswith(PER_THREAD)
    bits += ["Entry::kCold"] * (not function.defined or not function.returns_code)
    call = f"api::{function.verb}({', '.join(['entry.call()', *function.arguments])})"
    traced = ", ".join(f'{{"{argument}", {argument}}}' for argument in function.arguments)
    body = f"return entry.leave(entry.admit() ? {call} : entry.refusal());"
    caught = "return entry.leave_by_exception();"
    if not function.returns_code:
        body = f"return {call};"
        caught = "(void)entry.leave_by_exception();" + ("" if function.result == "void" else " return {};")
    return f"""{head} {{
  Entry entry({index}, {" | ".join(bits) or "0"});
  try {{
    if (entry.traced()) entry.trace({{{traced}}});
    {body}
  }} catch (...) {{
    {caught}
  }}
}}
"""


def unsupported(function: Function) -> str:
    body = "return not_supported();" if function.returns_code else "" if function.result == "void" else "return {};"
    return f"{verb_signature(function)} {{ {body} }}\n"


def entries(functions: list[Function], hiprtc: list[Function]) -> str:
    flags = {function.name: function.flags for function in functions}
    missing = "".join(unsupported(each) for each in functions if each.name == each.verb and not each.defined)
    points = "".join(entry_point(index, each, flags[each.verb]) for index, each in enumerate(functions))
    table = "".join(f'  {{"{each.name}", reinterpret_cast<void*>(&::{each.name})}},\n' for each in functions)
    return f"""#include <hip/hip_gl_interop.h>
#include <hip/hiprtc.h>
#include "api/entry.h"
#include "api/hiprtc_library.h"
#pragma clang diagnostic ignored "-Wunused-parameter"
namespace coxa::api {{
{missing}}}
namespace api = coxa::api;
using api::Entry;
extern "C" {{
{points}}}
std::span<const api::Export> api::exports() {{
static const Export table[] = {{
{table}}};
return table;
}}
{"".join(map(hiprtc_forwarder, hiprtc))}"""


def version_script(functions: list[Function]) -> str:
    by_version = groupby(sorted(functions, key=lambda each: each.version), key=lambda each: each.version)
    nodes = [(version, "".join(f"  {each.name};\n" for each in members)) for version, members in by_version]
    nodes.append(("coxa_private", "  coxa_system_report;\n"))
    return "".join(f"{version} {{\nglobal:\n{names}local: *;\n}};\n" for version, names in nodes)


def coverage(functions: list[Function]) -> str:
    def names(members: list[Function]) -> str:
        return ", ".join(f"`{each.name}`" for each in members)

    working = sum(each.defined for each in functions)
    page = f"""# API coverage

<!-- Generated by src/api/generate.py. Run `scripts/build coverage_page` to refresh it. -->

`libamdhip64` exports {len(functions)} functions, and {working} of them work. The rest link, and return
`hipErrorNotSupported` (or nothing, where there is no error code to return). `libhiprtc` is complete.
"""
    for area, group in groupby(functions, key=lambda each: each.area):
        members = list(group)
        page += f"\n## {area}\n"
        for label, defined in (("Working", True), ("Not supported", False)):
            if chosen := [each for each in members if each.defined == defined]:
                page += f"\n{label}: {names(chosen)}\n"
    return page


def main(root: Path, output: Path) -> None:
    functions = read_functions(root)
    hiprtc = read_hiprtc_functions(root)
    output.mkdir(parents=True, exist_ok=True)
    for name, text in (
        ("functions.h", declarations(functions)),
        ("entries.cpp", entries(functions, hiprtc)),
        ("exports.map", version_script(functions + hiprtc)),
        ("api-coverage.md", coverage(functions)),
    ):
        # An unchanged file keeps its time, so that nothing is rebuilt.
        if not (output / name).exists() or (output / name).read_text() != text:
            (output / name).write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
