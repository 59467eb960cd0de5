"""Every GPU that the compiler knows can be compiled for, and has the runtime's own kernels."""

import json
import os
import re
import unittest
from pathlib import Path

from harness import CMAKE, HERE, HIPCC, PREFIX, PROGRAMS, UserTest

KERNELS = Path(os.environ["TEST_BUILD"]) / "src/stream/kernels"

# It needs no header, so that it is quick for each target, and reads the device libraries' number for the target.
USES_DEVICE_LIBRARIES = """
extern "C" __attribute__((device)) float __ocml_sin_f32(float);
extern "C" __attribute__((device)) unsigned __ockl_lane_u32();
__attribute__((global)) void wave(float* out) { out[__ockl_lane_u32()] = __ocml_sin_f32(*out); }
"""


class Targets(UserTest):
    known: list[str]

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        listing = cls.attempt(PREFIX / "llvm/bin/clang", "--target=amdgcn-amd-amdhsa", "--print-supported-cpus")
        cls.known = re.findall(r"gfx[19]\S+", listing.stdout + listing.stderr)

    def code_in(self, file: str | Path) -> list[str]:
        report = json.loads(self.output(PREFIX / "bin/coxa", "inspect", "--json", file))
        return [code["target"] for code in report["code_objects"] if code["kernels"]]

    def kernels_in(self, file: str | Path) -> dict[str, str]:
        """Each kernel's instructions, with labels where branches lead."""
        objdump = PREFIX / "llvm/bin/llvm-objdump"
        parts = re.split(r"<([a-z_]+)>:", self.output(objdump, "-d", "--symbolize-operands", file))
        return dict(zip(parts[1::2], parts[2::2], strict=True))

    def check_polls_without_acquiring(self, code: str) -> None:
        """A polling loop is the shortest one around a sleep."""
        invalidation = r"buffer_\w*inv|global_inv"
        branches = re.finditer(r"s_c?branch\w* (L\d+)", code)
        loops = [range(code.index(f"<{branch[1]}>:"), branch.end()) for branch in branches]
        sleeps = [sleep.start() for sleep in re.finditer("s_sleep", code)]
        self.assertTrue(sleeps)
        for sleep in sleeps:
            loop = min((loop for loop in loops if sleep in loop), key=len)
            self.assertNotRegex(code[loop.start : loop.stop], invalidation)
        self.assertRegex(code, invalidation)

    def test_single_instructions_serve_where_there_are_any_and_polling_leaves_the_caches_alone(self) -> None:
        both = {"unsafe_halves", "unsafe_bfloats"}
        for target, fp8, packed in [
            ("gfx90a", None, {"unsafe_halves"}),
            ("gfx942", "fnuz", both),
            ("gfx950", "ocp", both),
            ("gfx9-4-generic", None, both),
            ("gfx1100", None, set()),
            ("gfx1201", "ocp", both),
            ("gfx1250", "ocp", both),
        ]:
            with self.subTest(target):
                flags = ["-c", "--cuda-device-only", "--no-gpu-bundle-output", f"--offload-arch={target}"]
                self.output(HIPCC, *flags, PROGRAMS / "instructions.hip", "-o", "instructions.co")
                kernels = self.kernels_in("instructions.co")
                for name in ("v_cvt_pk_fp8_f32", "v_cvt_pk_bf8_f32", "v_cvt_f32_fp8", "v_cvt_f32_bf8"):
                    self.assertEqual({kernel for kernel, code in kernels.items() if name in code}, {fp8} - {None})
                if fp8:
                    self.assertNotIn("f64", kernels[fp8])
                self.assertEqual({kernel for kernel, code in kernels.items() if "atomic_pk_add" in code}, packed)
                self.check_polls_without_acquiring(kernels["barriers"])
                self.check_polls_without_acquiring(self.kernels_in(KERNELS / f"{target}.co")["coxa_word"])

    def test_the_built_in_kernels_are_there_for_each(self) -> None:
        self.assertLessEqual({"gfx900", "gfx950", "gfx1153", "gfx1201", "gfx9-4-generic"}, set(self.known))
        self.assertCountEqual(self.code_in(KERNELS / "builtin.bundle"), self.known)

    def test_the_built_in_kernels_are_there_for_each_that_the_runtime_knows(self) -> None:
        members = set(re.findall(r'"(gfx[^"]+)"', (HERE.parents[1] / "src/library/target_id.cpp").read_text()))
        self.assertLessEqual({"gfx950", "gfx12-generic"}, members)
        self.assertLessEqual(members, set(self.code_in(KERNELS / "builtin.bundle")))

    def test_only_generic_kernels_need_code_object_version_6(self) -> None:
        for target in self.known:
            elf_abi_version = (KERNELS / f"{target}.co").read_bytes()[8]
            self.assertEqual(elf_abi_version + 2, 6 if "generic" in target else 5, target)

    def test_the_build_refuses_code_without_gfx12s_waits(self) -> None:
        check: list[str | Path] = ["-P", HERE.parents[1] / "src/stream/kernels/check_hazard_waits.cmake"]
        objdump = f"-DOBJDUMP={PREFIX}/llvm/bin/llvm-objdump"
        self.output(CMAKE, objdump, f"-DCODE={KERNELS}/gfx1201.co", *check)
        result = self.attempt(CMAKE, objdump, f"-DCODE={KERNELS}/gfx942.co", *check)
        self.assertEqual(result.returncode, 1)
        self.assertIn("s_wait_alu", result.stderr)

    def test_the_device_libraries_link_for_each(self) -> None:
        (self.work / "wave.hip").write_text(USES_DEVICE_LIBRARIES)
        self.output(HIPCC, "--genco", "-nogpuinc", f"--offload-arch={','.join(self.known)}", "wave.hip", "-o", "all.co")
        self.assertCountEqual(self.code_in("all.co"), self.known)

    def test_a_program_may_have_code_for_newer_gpus_too(self) -> None:
        self.output(HIPCC, "--offload-arch=gfx942,gfx950,gfx1153,gfx1250,gfx12-generic", PROGRAMS / "sum.hip")
        self.assertEqual(self.output("./a.out"), "2080\n")


if __name__ == "__main__":
    unittest.main()
