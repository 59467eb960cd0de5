"""The installed headers stay out of programs' way."""

import re
import unittest

from harness import HIPCC, PREFIX, UserTest, needs

FOLDER = PREFIX / "include/hip"
PUBLIC = sorted(path for path in [*FOLDER.glob("*.h"), *FOLDER.glob("cooperative_groups/*.h")])
EVERYTHING = "".join(f"#include <{path.relative_to(FOLDER.parent)}>\n" for path in PUBLIC)

# Functions that AMD's headers lack, as programs declare them for themselves.
OWN_FUNCTIONS = """
__hgt2_mask unsigned half2 half2; __hequ2_mask unsigned bf2 bf2; make_bfloat162 bf2 bf bf; __hmax2 half2 half2 half2
__hmin2_nan bf2 bf2 bf2; __hmax_nan bf bf bf; __double2half half double; __float2bfloat16_rn bf float; htanh half half
h2tanh bf2 bf2; __floats2bfloat162_rn bf2 float float; __float2bfloat162_rn bf2 float; __bfloat162int_rz int bf
__ll2bfloat16_rd bf ll; __hadd_sat bf bf bf; __hfma2_sat bf2 bf2 bf2 bf2; __hgtu2 bf2 bf2 bf2; __hisinf2 bf2 bf2
__ldcg bf constant_bf; atomicAdd half halves half; atomicInc_system unsigned words unsigned; __ffsll int long
__ockl_clz_u32 unsigned unsigned; __ockl_steadyctr_u64 ulong; hipGraphSetConditional void ullong unsigned
"""
TYPES = """
using bf = __hip_bfloat16; using bf2 = __hip_bfloat162; using ll = long long;
using constant_bf = const bf*; using halves = half*; using words = unsigned*;
"""


class Headers(UserTest):
    def compiles(self, source: str, *options: str) -> None:
        (self.work / "source.hip").write_text(source)
        self.output(HIPCC, "-fsyntax-only", "-Wall", "-Werror", *options, "source.hip")

    def test_a_program_may_have_a_macro_for_any_word_that_is_not_part_of_the_api(self) -> None:
        text = re.sub(r"//.*|#.*", "", "".join(path.read_text() for path in FOLDER.glob("[adc]*/*.h")))
        # Parameters of functions and templates, which is where plain words are.
        words = set(re.findall(r"\b(?:class|int|unsigned|float|T|size_t|void\*) ([A-Za-z]\w*)[,)>]", text))
        words |= {"N", "num", "den", "period", "index", "make_bfloat162", "__hgt2_mask", "hipInitDevice", "HIP_DEFAULT"}
        self.assertGreater(len(words), 150)
        macros = "".join(f"#define {word} 1024\n" for word in words - {"char", "int", "long", "short"})
        kept = "".join(f"static_assert({word} == 1024);\n" for word in words - {"char", "int", "long", "short"})
        self.compiles(macros + EVERYTHING + kept, "--offload-arch=gfx942,gfx950")

    def test_the_same_in_c(self) -> None:
        needs("gcc")
        (self.work / "source.c").write_text("#define stream 1\n#include <hip/hip_runtime.h>\nint one = stream;\n")
        self.output("gcc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{FOLDER.parent}", "source.c")

    def test_a_global_name_can_still_be_renamed(self) -> None:
        self.compiles("#define half their_half\n#include <hip/hip_fp16.h>\n#undef half\nstruct half { their_half x; };")

    def test_a_function_that_amd_lacks_serves_programs_and_yields_to_their_own(self) -> None:
        own = calls = ""
        for name, result, *parameters in map(str.split, re.split(r"[;\n]", OWN_FUNCTIONS.strip())):
            own += f"static __device__ {result} {name}({', '.join(parameters)}) {{ return {result}(); }}\n"
            calls += f"(void){name}({', '.join(each + '()' for each in parameters)});\n"
        kernel = f"__global__ void call_them() {{\n{calls}}}\n"
        self.compiles(EVERYTHING + TYPES + kernel)
        # An unused function would be a warning, so each call goes to the program's.
        self.compiles(EVERYTHING + TYPES + own + kernel, "--offload-device-only")

    def test_the_guards_that_libraries_test_are_defined(self) -> None:
        guards = {
            "hip_runtime_api.h": ["HIP_INCLUDE_HIP_AMD_DETAIL_HOST_DEFINES_H", "HIP_INCLUDE_HIP_HIP_RUNTIME_API_H"],
            "hip_runtime.h": ["HIP_INCLUDE_HIP_HIP_RUNTIME_H", "HIP_INCLUDE_HIP_AMD_DETAIL_DEVICE_FUNCTIONS_H"],
            "hip_bfloat16.h": ["_HIP_BFLOAT16_H_"],
            "hip_fp8.h": ["HIP_INCLUDE_HIP_HIP_FP16_H", "HIP_FP8_CVT_FAST_PATH"],
        }
        source = ""
        for header, names in guards.items():
            source += f"#include <hip/{header}>\n" + "".join(f"#ifndef {n}\n#error {n}\n#endif\n" for n in names)
        self.compiles(source)

    def test_narrow_floats_take_every_kind_of_assignment(self) -> None:
        self.compiles(
            EVERYTHING
            + """
            template <class T, class Raw>
            __device__ void assign(T& to, volatile T& shared, Raw raw, const Raw fixed, volatile Raw& changing) {
              to = raw, to = fixed, to = changing, to = Raw{}, to = to = 1.5f, to = 2, to = 2.5, to = T(1.0f);
              shared = raw, shared = fixed, shared = changing, shared = to, shared = T(1.0f);
            }
            template __device__ void assign(half&, volatile half&, __half_raw, __half_raw, volatile __half_raw&);
            using Bits = __hip_bfloat16_raw;
            template __device__ void assign(__hip_bfloat16&, volatile __hip_bfloat16&, Bits, Bits, volatile Bits&);
            """
        )


if __name__ == "__main__":
    unittest.main()
