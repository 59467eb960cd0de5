"""Turns functions.tsv and the public headers into the entry points, their exports and the coverage page."""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

PER_THREAD = "_spt"
DECLARATION = re.compile(r"HIP_PUBLIC_API\s+([^;(#]+?)\s*\b(\w+)\(([^;]*)\);")
HIPRTC_DECLARATION = re.compile(r"^(hiprtcResult|const char\*) (hiprtc\w+)\(([^;]*)\);", re.MULTILINE)
DEFINITION = re.compile(r"^(?:\[\[.*\]\] )?(\w[\w <>]*[ *]+)(\w+)\(\s*Call\b", re.MULTILINE)
TRANSFERS = ("Result<Copy> ", "Result<Fill> ")
NODE = "WorkResult "
STANDINGS = ("inert", "fails")


@dataclass
class Function:
    area: str
    name: str
    version: str
    number: int = 0
    flags: tuple[str, ...] = ()
    result: str = ""
    parameters: tuple[str, ...] = ()
    verb: str = ""  # the declaration of its own function in coxa::api, if it has one
    call: str = ""  # what does the work; empty if nothing does
    standing: str = "missing"  # or "working", or one of STANDINGS
    reason: str = ""  # for one of STANDINGS

    def option(self, key: str) -> str:
        return next((flag.partition("=")[2] for flag in self.flags if flag.startswith(key + "=")), "")

    @property
    def arguments(self) -> list[str]:
        return [re.findall(r"\w+", parameter)[-1] for parameter in self.parameters]

    @property
    def returns_code(self) -> bool:
        return self.result == "hipError_t"


def bind(function: Function, functions: dict[str, Function], verbs: dict[str, str]) -> None:
    """Finds the verb that does a function's work, and writes the statement that calls it."""
    named = functions[function.option("alias") or function.name]
    name = next(filter(None, map(named.option, ("same", "sets", "sets_linear"))), named.name)
    is_queued = name not in verbs and verbs.get(name.removesuffix("Async")) in TRANSFERS
    name = name.removesuffix("Async") if is_queued else name
    if name not in verbs:
        return
    function.standing = next((flag for flag in functions[name].flags if flag in STANDINGS), "working")
    function.reason = functions[name].reason
    own = functions[name].parameters[4 if verbs[name] == NODE else 0 :]
    if name == function.name:
        function.verb = f"{verbs[name]}{name}({', '.join(['Call call', *own])})"
    given, form = function.arguments, "{}"
    if is_queued:
        form = f"run_on(call, {given.pop()}, {{}})"
    elif verbs[name] in TRANSFERS:
        form = "run_now(call, {})"
    elif verbs[name] == NODE:
        action = "add" if name == function.name else "set" if function.option("sets") else "set_linear"
        count = 4 if action == "add" else 2 if "Exec" in function.name else 1
        target = f"api::{'NewNode' if action == 'add' else 'NodeTarget'}::at({', '.join(given[:count])})"
        given, form = given[count:], f"[&]() -> coxa::Status {{{{ return TRY({target}).{action}({{}}); }}}}()"
    function.call = form.format(f"api::{name}({', '.join(['call', *given] + ['{}'] * (len(own) - len(given)))})")


def read_functions(root: Path) -> list[Function]:
    headers = "".join(path.read_text() for path in sorted((root / "include/hip").rglob("*.h")))
    headers = re.sub(r"//.*|\s*__COXA_DEFAULT\([^()]*\)", "", headers)
    signatures = {name: (result, " ".join(listed.split())) for result, name, listed in DECLARATION.findall(headers)}
    sources = "".join(path.read_text() for path in (root / "src/api").glob("*.cpp"))
    verbs = {name: result for result, name in DEFINITION.findall(sources)}

    functions = {}
    for row in re.findall(r"^[^#].*", (root / "src/api/functions.tsv").read_text(), re.MULTILINE):
        area, name, version, number, flags, *reason = row.split("\t")
        function = functions[name] = Function(area, name, version, int(number), tuple(flags.strip("-").split(",")))
        function.reason = "".join(reason)
        function.result, listed = signatures[function.option("alias") or name]
        function.parameters = () if listed in ("", "void") else tuple(part.strip() for part in listed.split(","))
    for function in functions.values():
        bind(function, functions, verbs)
    return list(functions.values()) + [
        replace(each, area="spt", name=each.name + PER_THREAD, version=each.option("spt"), verb="")
        for each in functions.values()
        if each.option("spt")
    ]


def read_hiprtc_functions(root: Path) -> list[Function]:
    declared = HIPRTC_DECLARATION.findall((root / "include/hip/hiprtc.h").read_text())
    return [
        Function("hiprtc", name, "hip_5.3" if "Bitcode" in name else "hip_4.2", 0, (), result, tuple(listed.split(",")))
        for result, name, listed in declared
    ]


def hiprtc_forwarder(function: Function) -> str:
    """HIP 5 and 6 had HIPRTC in libamdhip64 too. With no default version, only what was linked then sees it there.

    dlsym finds the real one, in the library that libamdhip64 needs.
    """
    name = function.name
    failure = "HIPRTC_ERROR_INTERNAL_ERROR" if function.result == "hiprtcResult" else '"libhiprtc is missing"'
    return f"""extern "C" HIP_PUBLIC_API {function.result} forward_{name}({",".join(function.parameters)}) {{
  auto* const target = reinterpret_cast<decltype(&{name})>(api::find_in_hiprtc("{name}"));
  return target ? target({", ".join(function.arguments)}) : {failure};
}}
asm(".symver forward_{name}, {name}@{function.version}");
"""


def declarations(functions: list[Function]) -> str:
    verbs = "".join(f"{function.verb};\n" for function in functions if function.verb)
    return f"#pragma once\nnamespace coxa::api {{\n{verbs}}}\n"


def entry_point(index: int, function: Function) -> str:
    head = f"{function.result} {function.name}({', '.join(function.parameters)})"
    if function.option("alias"):
        return f'HIP_PUBLIC_API {head} __attribute__((alias("{function.option("alias")}")));\n'
    bits = [f"Entry::k{flag.capitalize()}" for flag in function.flags if flag.isalpha() and flag not in STANDINGS]
    bits += ["Entry::kPerThread"] * function.name.endswith(PER_THREAD)
    bits += ["Entry::kCold"] * (not function.call or not function.returns_code)
    nothing = "" if function.result == "void" else "{}"
    call = function.call or ("api::not_supported()" if function.returns_code else nothing)
    traced = ", ".join(
        f'{{"{argument}", {argument}{f", decltype({argument})()" if "*" in parameter else ""}}}'
        for parameter, argument in zip(function.parameters, function.arguments)
    )
    body = f"return entry.leave(entry.admit() ? {call} : entry.refusal());"
    caught = "return entry.leave_by_exception();"
    if not function.returns_code:
        body = f"return {call};"
        caught = f"(void)entry.leave_by_exception(); return {nothing};"
    return f"""{head} {{
  Entry entry({index}, {" | ".join(bits) or "0"});
  [[maybe_unused]] const api::Call call = entry.call();
  try {{
    if (entry.traced()) entry.trace({{{traced}}});
    {body}
  }} catch (...) {{
    {caught}
  }}
}}
"""


def entries(functions: list[Function], hiprtc: list[Function]) -> str:
    points = "".join(entry_point(index, each) for index, each in enumerate(functions))
    table = "".join(f'  {{"{f.name}", reinterpret_cast<void*>(&::{f.name}), {f.number}}},\n' for f in functions)
    return f"""#include <hip/hip_gl_interop.h>
#include <hip/hiprtc.h>
#include "api/entry.h"
#include "api/graph_nodes.h"
#include "api/transfers.h"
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
    def names(members: Iterable[Function]) -> str:
        return ", ".join(f"`{each.name}`" for each in members)

    def having(standing: str) -> list[Function]:
        return [each for each in functions if each.standing == standing]

    def reasons(standing: str) -> str:
        groups = groupby(sorted(having(standing), key=lambda each: each.reason), key=lambda each: each.reason)
        return "| Functions | Why |\n|---|---|\n" + "".join(f"| {names(group)} | {why} |\n" for why, group in groups)

    def by_area(standing: str) -> str:
        groups = groupby(having(standing), key=lambda each: each.area)
        return "| Area | Functions |\n|---|---|\n" + "".join(f"| {area} | {names(group)} |\n" for area, group in groups)

    return f"""# API coverage

<!-- Generated by src/api/generate.py. Run `scripts/build coverage_page` to refresh it. -->

`libamdhip64` exports {len(functions)} functions. [HIPRTC](hiprtc.md) has its own page.

| Functions | Count |
|---|---|
| [Working](#working) | {len(having("working"))} |
| [Rightly without effect](#rightly-without-effect) | {len(having("inert"))} |
| [Rightly always failing](#rightly-always-failing) | {len(having("fails"))} |
| [Not implemented](#not-implemented), and so always failing | {len(having("missing"))} |

## Rightly without effect

These check their arguments and succeed.

{reasons("inert")}
## Rightly always failing

{reasons("fails")}
## Not implemented

These link, and return `hipErrorNotSupported` (or nothing, where there is no error code to return).

{by_area("missing")}
## Working

{by_area("working")}"""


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
