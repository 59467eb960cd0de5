"""hipcc, hipconfig and rocm_agent_enumerator."""

import shlex
import shutil
import unittest
from pathlib import Path

from harness import HIPCC, PREFIX, PROGRAMS, UserTest, needs


class Building(UserTest):
    def test_relocatable_device_code_links_and_runs(self) -> None:
        shutil.copy(PROGRAMS / "sum.hip", self.work / "the sum.cu")
        shutil.copy(PROGRAMS / "term.hip", self.work / "term.cc")
        self.output(
            HIPCC, "-Werror", "-fgpu-rdc", "-c", "the sum.cu", "term.cc", HIPCC_COMPILE_FLAGS_APPEND="-DELSEWHERE"
        )
        self.output(HIPCC, "-Werror", "-fgpu-rdc", "the sum.o", "term.o", "-o", "sum")
        self.assertEqual(self.output("./sum"), "2080\n")

    def test_every_kernel_is_found_when_the_linker_splits_relocatable_device_code(self) -> None:
        kernels = "".join(f"static __global__ void k{n}(int* sum) {{ *sum += {n}; }}\n" for n in range(1, 7))
        launches = "".join(f"k{n}<<<1, 1>>>(sum);" for n in range(1, 7))
        (self.work / "many.hip").write_text(
            f"#include <hip/hip_runtime.h>\n{kernels}int main() {{ int* sum; (void)hipHostMalloc(&sum, 4); *sum = 0;"
            f"{launches} (void)hipDeviceSynchronize(); return *sum; }}"
        )
        self.output(HIPCC, "-fgpu-rdc", "many.hip", "-o", "many")
        self.assertGreater((self.work / "many").read_bytes().count(b"amdhsa.kernels"), 1)
        self.assertEqual(self.attempt("./many").returncode, 21)

    def test_host_and_device_code_can_be_built_apart(self) -> None:
        self.output(HIPCC, "--genco", PROGRAMS / "sum.hip", "-o", "sum.co")
        self.output(HIPCC, "--cuda-host-only", "-c", PROGRAMS / "sum.hip")
        (self.work / "bundle.s").write_text('.globl __hip_fatbin\n.p2align 12\n__hip_fatbin: .incbin "sum.co"\n')
        self.output(HIPCC, "-c", "bundle.s")
        self.output(HIPCC, "sum.o", "bundle.o", "-o", "apart")
        self.assertEqual(self.output("./apart"), "2080\n")

    def test_spirv_may_be_among_the_targets(self) -> None:
        self.output(HIPCC, "--offload-arch=amdgcnspirv,gfx942", PROGRAMS / "sum.hip", "-o", "portable")
        self.assertIn(b"\x03\x02\x23\x07", (self.work / "portable").read_bytes())
        self.assertEqual(self.output("./portable"), "2080\n")

    def test_a_c_file_is_c(self) -> None:
        self.output(HIPCC, "-Werror", "-std=c11", PROGRAMS / "host_only.c", "-o", "host_only")
        self.assertEqual(self.output("./host_only"), "hello\n")

    def test_the_standard_librarys_checks_work_in_kernels(self) -> None:
        self.output(HIPCC, "-D_GLIBCXX_ASSERTIONS", PROGRAMS / "checked_array.hip", "-o", "checked")
        self.assertEqual(self.output("./checked", "2"), "5\n")
        self.assertEqual(self.attempt("./checked", "4").returncode, 1)

    def test_the_wave_size_is_a_constant_where_it_is_known(self) -> None:
        build: list[str | Path] = ["-Werror", "--offload-arch=gfx942,gfx1100", PROGRAMS / "wave_size.hip"]
        self.output(HIPCC, *build, "-o", "usual")
        self.assertEqual(self.output("./usual"), "64 64\n")
        self.assertEqual(self.output("./usual", COXA_GPU="gfx1100"), "32 32\n")
        self.output(HIPCC, *build, "-mwavefrontsize64", "-o", "wide")
        self.assertEqual(self.output("./wide", COXA_GPU="gfx1100"), "64 64\n")
        unknown = self.attempt(HIPCC, *build, "-fsyntax-only", "-Xarch_device", "-mwavefrontsize64")
        self.assertIn("__AMDGCN_WAVEFRONT_SIZE", unknown.stderr)

    def test_openmp_and_sanitizers_link_for_host_code(self) -> None:
        (self.work / "team.c").write_text(
            "#include <omp.h>\nint main() {\n int size = 0;\n#pragma omp parallel num_threads(3) reduction(max : size)\n"
            " size = omp_get_num_threads();\n return size;\n}\n"
        )
        self.output(HIPCC, "-fopenmp", "-fsanitize=undefined", "team.c", "-o", "team")
        self.assertEqual(self.attempt("./team").returncode, 3)

    def test_another_gcc_can_be_chosen(self) -> None:
        needs("g++")
        (self.work / "release.hip").write_text("#include <version>\n_GLIBCXX_RELEASE")
        for driver in (HIPCC, PREFIX / "bin/amdclang++"):
            printed = self.output(driver, "--gcc-toolchain=/usr", "--cuda-host-only", "-E", "-P", "release.hip")
            self.assertEqual(printed.split()[-1], self.output("g++", "-dumpversion").strip().split(".")[0])

    def test_amdclang_links_a_probe_that_names_no_library(self) -> None:
        self.output(PREFIX / "bin/amdclang", PROGRAMS / "host_only.c", "-o", "probe")
        self.assertEqual(self.output("./probe"), "hello\n")

    def test_a_debug_build_has_the_stack_for_the_c_library_and_is_told_of_the_limit(self) -> None:
        self.output(HIPCC, "-O0", "--offload-arch=gfx942,gfx1100", PROGRAMS / "debug_build.hip", "-o", "debug")
        for gpu in ("gfx942", "gfx1100"):
            self.assertEqual(self.output("./debug", "2", COXA_GPU=gpu), "3\n")
        self.assertIn("hipLimitStackSize", self.attempt("./debug", "100000").stderr)

    def test_a_compile_error_is_passed_on(self) -> None:
        (self.work / "bad.c").write_text("int x = undeclared;")
        result = self.attempt(HIPCC, "-c", "bad.c")
        self.assertEqual(result.returncode, 1)
        self.assertIn("undeclared", result.stderr)


class CommandLine(UserTest):
    """What reaches clang, seen by putting a script in its place."""

    def clang_gets(self, *arguments: str, driver: Path = HIPCC, **settings: str) -> list[str]:
        script = self.work / "clang++"
        script.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
        script.chmod(0o755)
        return self.output(driver, *arguments, HIP_CLANG_PATH=str(self.work), **settings).splitlines()

    def targets(self, *arguments: str, **settings: str) -> list[str]:
        words = self.clang_gets("a.hip", *arguments, driver=HIPCC, **settings)
        return [word.split("=")[1] for word in words if word.startswith("--offload-arch=")]

    def test_targets(self) -> None:
        self.assertEqual(self.targets(COXA_GPU="GFX1100, gfx90a"), ["gfx1100,gfx90a"])
        self.assertEqual(self.targets("--offload-arch=native", COXA_GPU="gfx1100"), ["gfx1100"])
        self.assertEqual(self.targets(HCC_AMDGPU_TARGET="gfx908"), ["gfx908"])
        self.assertEqual(self.targets("--amdgpu-target=gfx906"), ["gfx906"])
        self.assertEqual(self.targets("--offload-arch=gfx906 --offload-arch=gfx908 "), ["gfx906", "gfx908"])

    def test_a_mistyped_gpu_is_named(self) -> None:
        result = self.attempt(HIPCC, "a.hip", COXA_GPU="gfx9000")
        self.assertEqual(result.returncode, 1)
        self.assertIn("gfx942", result.stderr)

    def test_each_input_gets_its_language(self) -> None:
        line = " ".join(self.clang_gets("a.cpp", "b.cu", "c.o", "d.c", "-o", "e.cpp", "-x", "c++", "f.cc"))
        self.assertIn("-x hip a.cpp b.cu -x none c.o -x c d.c -o e.cpp -x c++ f.cc", line)
        self.assertIn("-x c++ a.cpp", " ".join(self.clang_gets("a.cpp", HIP_COMPILE_CXX_AS_HIP="0")))

    def test_the_default_optimisation_gives_way(self) -> None:
        self.assertIn("-O3", self.clang_gets("a.hip"))
        self.assertNotIn("-O3", self.clang_gets("a.hip", "-O1"))

    def test_appended_flags_apply_to_their_stage(self) -> None:
        flags = {"HIPCC_COMPILE_FLAGS_APPEND": "'-DA=b c'", "HIPCC_LINK_FLAGS_APPEND": "-lextra"}
        for arguments, expected in [("-c a.cc", {"-DA=b c"}), ("a.o", {"-lextra"}), ("a.cc", {"-DA=b c", "-lextra"})]:
            words = self.clang_gets(*arguments.split(), driver=HIPCC, **flags)
            self.assertEqual({"-DA=b c", "-lextra"} & set(words), expected)

    def test_response_files_are_read_once(self) -> None:
        (self.work / "flags").write_text('-c "a b.cpp" @flags')
        words = self.clang_gets("@flags")
        self.assertEqual(words[-7:], ["-c", "-x", "hip", "a b.cpp", "-x", "none", "@flags"])

    def test_amds_own_options_are_taken(self) -> None:
        options = ["--genco", "-parallel-jobs=4", "-famd-opt", "-Xclang", "-fallow-half-arguments-and-returns"]
        options += ["-parallel-jobs", "2", "-mllvm", "-amdgpu-coerce-illegal-types=1"]
        for driver in (HIPCC, PREFIX / "bin/amdclang++"):
            plain = self.clang_gets("--cuda-device-only", "a.hip", driver=driver)
            self.assertEqual(self.clang_gets(*options, "a.hip", driver=driver), plain)

    def test_arguments_stay_text(self) -> None:
        self.assertIn("-DA=$(echo b); `c`", self.clang_gets("a.hip", "-DA=$(echo b); `c`"))

    def test_as_clang_it_leaves_cxx_alone(self) -> None:
        words = self.clang_gets("a.cpp", driver=PREFIX / "llvm/bin/clang++")
        self.assertFalse({"-x", "-O3", "--hip-link"} & set(words))

    def test_the_prefixes_own_clang_is_not_run_for_ever(self) -> None:
        self.assertIn("clang version", self.output(HIPCC, "--version", HIP_CLANG_PATH=str(PREFIX / "llvm/bin")))


class Queries(UserTest):
    def test_hipconfig(self) -> None:
        hipconfig = PREFIX / "bin/hipconfig"
        self.assertRegex(self.output(hipconfig, "--version"), r"^7\.15\.\d+-\w+$")
        self.assertEqual(self.output(hipconfig, "--rocmpath"), str(PREFIX.resolve()))
        self.assertEqual(self.output(hipconfig, "-P", "-n"), "amd\n")
        self.assertEqual(self.attempt(hipconfig, "--colour").returncode, 2)

    def test_printed_flags_are_quoted(self) -> None:
        self.assertIn(f"-L{PREFIX.resolve()}/lib", shlex.split(self.output(HIPCC, "--ldflags")))

    def test_rocm_agent_enumerator(self) -> None:
        enumerator = PREFIX / "bin/rocm_agent_enumerator"
        self.assertEqual(self.output(enumerator, "-t", "GPU", COXA_GPU="gfx90a,gfx1100"), "gfx90a\ngfx1100\n")
        self.assertEqual(self.output(enumerator, "-t", "ALL"), "gfx000\ngfx942\n")
        self.assertEqual(self.attempt(enumerator, "-t").returncode, 2)


if __name__ == "__main__":
    unittest.main()
