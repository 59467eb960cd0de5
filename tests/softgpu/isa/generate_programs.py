"""Writes seeded random programs, made of the parts in program.h, as one C++ file.

usage: generate_programs.py SEED COUNT FILE
"""

import random
import sys
from collections.abc import Callable
from pathlib import Path

INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i32", "u32", "i64", "u64"]
FLOATS = ["f16", "f32", "f32", "f64"]
TYPES = sorted(set(INTEGERS + FLOATS))
RELATIONS = ["<", "<=", ">", ">=", "==", "!="]
STATEMENTS = 12  # at the top level of a phase


def width(kind: str) -> int:
    return int(kind[1:])


class Writer:
    """Writes one phase. Each type has two variables; a uniform expression uses none, and so runs on the scalar unit."""

    def __init__(self, generator: random.Random) -> None:
        self.random = generator
        self.uniform = False
        self.loops = 0

    def pick(self, *choices: Callable[[], str]) -> str:
        return self.random.choice(choices)()

    def variable(self, kind: str) -> str:
        return f"{kind}_{self.random.choice('ab')}"

    def constant(self, kind: str) -> str:
        if kind in FLOATS:
            values = [0.5, 1.0, -1.0, 2.0, -4.0, 0.15915494309189532, 3.0, 1e-5, self.random.uniform(-100, 100)]
            return f"{kind}({self.random.choice(values)})"
        bits = self.random.randrange(width(kind))
        numbers = [self.random.randrange(-17, 66), 1 << bits, (1 << bits) - 1, self.random.getrandbits(width(kind))]
        return f"{kind}({self.random.choice(numbers)}UL)"

    def word(self, depth: int) -> str:
        """64 bits from memory."""
        if self.uniform:
            return f"self.table[(self.block + round * 7 + {self.random.randrange(256)}) % kTableSize]"
        index = self.expression("u32", depth - 1)
        table, slot, own = (
            f"self.table[{index} % kTableSize]",
            f"in.slots[{index} % kThreads]",
            f"self.large[{index} % 40]",
        )
        flat = f"load_flat(self.hash & 1 ? &{table} : self.hash & 2 ? &in.slots[self.id] : &self.large[round])"
        others = [f"self.small[{index} % 8]", f"self.bytes[{index} % 24]", f"in.counters[{index} % 8]"]
        return f"u64({self.random.choice([table, slot, own, flat, *others])})"

    def leaf(self, kind: str, depth: int) -> str:
        chance = self.random.random()
        if chance < 0.2:
            return self.constant(kind)
        if not self.uniform and (chance < 0.8 or depth < 0):
            return self.variable(kind)
        if kind not in FLOATS:
            return f"{kind}({self.word(depth)})"
        return self.pick(lambda: self.reinterpreted(kind, depth), lambda: f"{kind}(i16({self.word(depth)}))")

    def reinterpreted(self, kind: str, depth: int) -> str:
        word = self.word(depth)
        # LLVM 22.1 loses the sign of a byte that it folds into a float instruction's SDWA operand.
        return f"as_{kind}(u8({word}))" if word.startswith("u64(self.bytes") else f"as_{kind}({word})"

    def condition(self, depth: int) -> str:
        kind = self.random.choice(INTEGERS + FLOATS)
        test = (
            f"{self.expression(kind, depth)} {self.random.choice(RELATIONS[:4] * 3 + RELATIONS)} {self.leaf(kind, 0)}"
        )
        if depth > 0 and self.random.random() < 0.3:
            return f"(!({test}) {self.random.choice(['&&', '||', '!='])} {self.condition(depth - 1)})"
        return f"({test})"

    def pair(self, kind: str, depth: int, operators: str) -> str:
        """Both halves of an operation on two vectors, for the packed instructions."""
        a, b = (f"Pair<{kind}>{{{self.leaf(kind, depth)}, {self.leaf(kind, depth)}}}" for _ in range(2))
        return f"[](Pair<{kind}> both) {{ return both.x - both.y; }}({a} {self.random.choice(operators)} {b})"

    def integer(self, kind: str, depth: int) -> str:
        def sub(other: str = kind) -> str:
            return self.expression(other, depth - 1)

        bits = width(kind)
        wide = "u64" if bits == 64 else "u32"
        elementwise = ["min", "max"] + (["add_sat", "sub_sat"] if bits >= 32 else [])
        return self.pick(
            lambda: f"{sub()} {self.random.choice('+-*')} {sub()}",
            lambda: f"{sub()} * {sub()} + {sub()}",
            lambda: f"{sub()} {self.random.choice(['&', '|', '^', '& ~'])} {sub()}",
            lambda: f"{sub()} {self.random.choice(['<<', '>>'])} ({sub('u32')} % {bits})",
            lambda: f"{sub()} >> {self.random.randrange(bits)} & {(1 << self.random.randrange(1, bits)) - 1}",
            lambda: f"{self.random.choice(['quotient', 'remainder'])}({sub()}, {sub()})",
            lambda: f"__builtin_elementwise_{self.random.choice(elementwise)}({sub()}, {sub()})",
            lambda: f"__builtin_{self.random.choice(['popcountg', 'bitreverse' + str(bits)])}({sub('u' + kind[1:])})",
            lambda: f"__builtin_{self.random.choice(['clzg', 'ctzg'])}({sub(wide)}, -1)",
            lambda: f"__builtin_rotateleft{bits}(swap_bytes{max(bits, 16)}({sub()}), {sub('u8')})",
            lambda: f"high_product({sub(wide)}, {sub(wide)})",
            lambda: f"{self.condition(depth - 1)} ? {sub()} : {sub()}",
            lambda: f"{sub()} + {self.condition(depth - 1)}",
            lambda: sub(self.random.choice(INTEGERS)),
            lambda: f"truncated<{kind}>({sub(self.random.choice(FLOATS))})",
            lambda: f"bits({sub(self.random.choice(FLOATS))})",
            lambda: self.pair(kind, depth, "+-*"),
        )

    def real(self, kind: str, depth: int) -> str:
        def sub(other: str = kind) -> str:
            return self.expression(other, depth - 1)

        # The compiler divides halves, and takes their roots, only approximately.
        exact = "f64" if kind == "f64" else "f32"
        return self.pick(
            lambda: f"{sub()} {self.random.choice('+-*')} {sub()}",
            lambda: f"{sub()} {self.random.choice('+-*')} -{sub()}",
            lambda: f"__builtin_elementwise_fma({sub()}, {sub()}, {sub()})" if kind == exact else f"-{sub()}",
            lambda: f"{sub(exact)} / {sub(exact)}",
            lambda: f"__builtin_elementwise_sqrt(__builtin_elementwise_abs({sub(exact)}))",
            lambda: f"__builtin_elementwise_{self.random.choice(['floor', 'ceil', 'trunc', 'rint', 'abs'])}({sub()})",
            lambda: f"__builtin_ldexp{'f' if exact == 'f32' else ''}({sub(exact)}, {sub('i8')})",
            lambda: f"{self.random.choice(['least', 'greatest'])}({sub()}, {sub()})",
            lambda: f"{self.condition(depth - 1)} ? {sub()} : {sub()}",
            lambda: sub(self.random.choice(INTEGERS + FLOATS)),
            lambda: self.pair(kind, depth, "+-*"),
        )

    def expression(self, kind: str, depth: int) -> str:
        if depth <= 0 or self.random.random() < 0.15:
            return self.leaf(kind, depth)
        was_uniform = self.uniform
        self.uniform |= self.random.random() < 0.1
        text = self.real(kind, depth) if kind in FLOATS else self.integer(kind, depth)
        self.uniform = was_uniform
        return f"to_f16({text})" if kind == "f16" else f"static_cast<{kind}>({text})"

    def assignment(self) -> str:
        kind = self.random.choice(INTEGERS + FLOATS * 2)
        target = self.variable(kind)
        mixed = f"bits({target})" if kind in FLOATS else target
        return f"{target} = {self.expression(kind, 2)}; self.mix({mixed});"

    def store(self) -> str:
        index = self.expression("u32", 1)
        value = self.expression("u64", 1)
        arrays = [f"self.small[{index} % 8]", f"self.large[{index} % 40]", f"self.bytes[{index} % 24]"]
        return self.pick(
            lambda: f"{self.random.choice(arrays)} = {value};",
            lambda: f"{self.random.choice(arrays)} ^= {value};",
            lambda: f"reinterpret_cast<u8*>(&out.slots[self.id])[{index} % 8] = {value};",
            lambda: f"count(out.counters[{index} % 8], {value});",
            lambda: f"self.mix(descend({value}, {index} % 4));",
        )

    def loop(self, depth: int) -> str:
        counter = f"i{depth}"
        limit = self.pick(lambda: f"{self.expression('u32', 1)} % 5", lambda: "round + 1")
        self.loops += 1
        body = self.block(depth - 1)
        self.loops -= 1
        return f"for (u32 {counter} = 0, end = {limit}; {counter} < end; ++{counter}) {body}"

    def switch(self, depth: int) -> str:
        cases = (f"case {case}: {self.statement(depth - 1)} {self.random.choice(['break;', ''])}" for case in range(3))
        return f"switch ({self.expression('u32', 1)} % 4) {{ {' '.join(cases)} }}"

    def statement(self, depth: int) -> str:
        if self.loops > 0 and self.random.random() < 0.2:
            return f"if {self.condition(1)} {self.random.choice(['break', 'continue'])};"
        if depth == 0 or self.random.random() < 0.7:
            return self.pick(self.assignment, self.assignment, self.assignment, self.store)
        return self.pick(
            lambda: f"if {self.condition(1)} {self.block(depth - 1)}",
            lambda: f"if {self.condition(1)} {self.block(depth - 1)} else {self.block(depth - 1)}",
            lambda: self.loop(depth),
            lambda: self.switch(depth),
            lambda: f"if (self.hash >> 59 == 0 && {self.condition(1)}) return;",
        )

    def block(self, depth: int) -> str:
        return "{\n" + "\n".join(self.statement(depth) for _ in range(self.random.randint(1, 3))) + "\n}"

    def phase(self, name: str) -> str:
        lines = [f"inline void {name}(Thread& self, const Shared& in, Shared& out, u32 round) {{"]
        for kind in TYPES:
            first, second = (f"self.hash >> {self.random.randrange(8)}", f"self.large[{self.random.randrange(40)}]")
            if kind in FLOATS:
                first, second = f"{kind}(i16({first})) * {kind}(0x1p-9)", f"as_{kind}({second})"
            lines.append(f"{kind} {kind}_a = {first}, {kind}_b = {second};")
        lines += [self.statement(2) for _ in range(STATEMENTS)]
        return "\n".join([*lines, "out.slots[self.id] += self.hash;", "}"])


def main() -> None:
    seed, count, path = sys.argv[1:]
    parts = ['#include "program.h"', "namespace coxa::tests::program {"]
    for number in range(int(seed), int(seed) + int(count)):
        writer = Writer(random.Random(number))
        phases = [f"phase_{number}_{half}" for half in range(2)]
        parts += ["EVERYWHERE " + writer.phase(phase) for phase in phases]
        parts.append(f"PROGRAM(program_{number}, {', '.join(phases)})")
    Path(path).write_text("\n".join([*parts, "}\n"]))


if __name__ == "__main__":
    main()
