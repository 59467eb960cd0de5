"""coxa run."""

import unittest

from harness import CLANG, COXA, PREFIX, PROGRAMS, UserTest


class Run(UserTest):
    def test_a_run_path_to_another_runtime_is_overridden(self) -> None:
        other = "int hipMalloc() { return 1; } int hipMemcpy() { return 1; } int hipFree() { return 1; }"
        (self.work / "other.c").write_text(other)
        self.output(CLANG, "-shared", "other.c", "-o", "libamdhip64.so.6", "-Wl,-soname,libamdhip64.so.6")
        self.output(CLANG, PROGRAMS / "host_only.c", "libamdhip64.so.6", "-Wl,--disable-new-dtags,-rpath,$ORIGIN")
        self.assertEqual(self.attempt("./a.out").returncode, 1)
        self.assertEqual(self.output(COXA, "run", "--", "./a.out"), "hello\n")
        self.assertEqual(self.output(COXA, "run", "sh", "-c", "./a.out"), "hello\n")

    def test_libraries_built_for_different_versions_share_the_runtime(self) -> None:
        (self.work / "old.c").write_text("int hipFree(void* memory) { return 1; }")
        (self.work / "old.map").write_text("hip_4.2 { hipFree; };")
        (self.work / "user.c").write_text("int hipFree(void*); int use(void) { return hipFree(0); }")
        old = "libamdhip64.so.5"
        self.output(CLANG, "-shared", "old.c", "-o", old, f"-Wl,-soname,{old},--version-script=old.map")
        self.output(CLANG, "-shared", "-fPIC", "user.c", old, "-o", "libuser.so", "-Wl,-rpath,$ORIGIN")
        self.output(CLANG, PROGRAMS / "host_only.c", PREFIX / "lib/libamdhip64.so", "./libuser.so")
        self.assertEqual(self.output(COXA, "run", "--", "./a.out"), "hello\n")

    def test_the_programs_other_libraries_stay_its_own(self) -> None:
        (self.work / "own").mkdir()
        (self.work / "own.c").write_text("int own(void) { return 42; }")
        (self.work / "uses.c").write_text("int own(void); int main(void) { return own(); }")
        for name in ["libhsa-runtime64.so.1", "libamd_comgr.so.2", "libz.so.1", "libelf.so.1", "libdrm.so.2"]:
            self.output(CLANG, "-shared", "own.c", "-o", f"own/{name}", f"-Wl,-soname,{name}")
            self.output(CLANG, "uses.c", f"own/{name}", "-Wl,-rpath,$ORIGIN/own", "-o", "uses")
            self.assertEqual(self.attempt(COXA, "run", "--", "./uses").returncode, 42, name)

    def test_arguments_settings_and_status_pass_through(self) -> None:
        script = 'printf "%s|" "$COXA_GPU" "$@"; exit 7'
        for dashes in [["--"], []]:
            result = self.attempt(
                COXA, "run", "--gpu", "gfx90a", *dashes, "sh", "-c", script, "sh", "--help", "--", "[a,b]", ""
            )
            self.assertEqual((result.returncode, result.stdout), (7, "gfx90a|--help|--|[a,b]||"))

    def test_mistakes_are_explained(self) -> None:
        for arguments, status, hint in [
            (["run"], 2, "PROGRAM"),
            (["run", "--gpu", "gfx1", "--", "true"], 2, "gfx942"),
            (["run", "--", "./missing"], 127, "./missing"),
            (["fly"], 2, "--help"),
        ]:
            result = self.attempt(COXA, *arguments)
            self.assertEqual(result.returncode, status)
            self.assertIn(hint, result.stderr)

    def test_help_lists_the_settings(self) -> None:
        for command in [[], ["run"]]:
            text = self.output(COXA, *command, "--help")
            for name in [
                "COXA_GPU",
                "COXA_GPU_MEMORY",
                "COXA_ENGINE",
                "COXA_CPU",
                "COXA_STRICT",
                "COXA_LOG",
                "HIP_VISIBLE_DEVICES",
            ]:
                self.assertIn(name, text)

    def test_a_program_finds_the_prefix_as_it_would_find_rocm(self) -> None:
        script = 'hipconfig --rocmpath; echo " $ROCM_PATH $HIP_PATH"'
        root = PREFIX.resolve()
        printed = self.output(COXA, "run", "sh", "-c", script, ROCM_PATH="/missing", HIP_PATH="/usr")
        self.assertEqual(printed, f"{root} {root} /usr\n")

    def test_libraries_with_variables_at_fixed_places_in_each_thread_load(self) -> None:
        (self.work / "main.c").write_text("int one(void); int main(int count, char**) { return one() + count; }")
        library = (
            '__thread char big[SIZE] __attribute__((tls_model("initial-exec"))) = {40}; int one() { return *big; }'
        )
        (self.work / "tls.c").write_text(library)
        for size in (2700, 300_000):
            self.output(CLANG, "-shared", "-fPIC", f"-DSIZE={size}", "tls.c", "-o", "libtls.so")
            self.output(CLANG, "main.c", "./libtls.so", "-o", "tls")
            self.assertEqual(self.attempt(COXA, "run", "--", "./tls", "a").returncode, 42)
            self.assertEqual(self.attempt(COXA, "run", "sh", "-c", "./tls a b").returncode, 43)

    def test_a_programs_own_allocator_is_first_called_once_threads_can_start(self) -> None:
        (self.work / "own.c").write_text(
            "#include <pthread.h>\nvoid* __libc_calloc(size_t, size_t); int started; void* idle(void* p) { return p; }"
            "void* calloc(size_t n, size_t size) { pthread_t thread; if (!started++) pthread_create(&thread, 0, idle, 0);"
            "return __libc_calloc(n, size); } int main() { return !calloc(1, 1); }"
        )
        self.output(CLANG, "own.c", "-fno-builtin", "-o", "allocator")
        self.output(COXA, "run", "--", "./allocator")

    def test_hiprtc_is_found_on_the_runtimes_handle(self) -> None:
        (self.work / "find.c").write_text(
            "#include <dlfcn.h>\nint main() { int major, minor; int (*version)(int*, int*) = "
            'dlsym(dlopen("libamdhip64.so", RTLD_NOW), "hiprtcVersion"); return version(&major, &minor); }'
        )
        self.output(CLANG, "find.c", "-o", "find")
        self.output(COXA, "run", "--", "./find")

    def test_a_program_that_starts_rocr_itself_gets_the_gpus(self) -> None:
        for name, options in {"opened": ["-DOPENS"], "lazy": ["-lhsa-runtime64", "-Wl,-z,lazy"]}.items():
            with self.subTest(name):
                self.output(CLANG, PROGRAMS / "agents.c", *options, "-o", name)
                self.assertEqual(self.output(COXA, "run", "--gpu", "gfx90a,gfx1100", f"./{name}"), "gfx90a gfx1100 ")

    def test_rocminfo_reports_each_agent(self) -> None:
        report = self.output(COXA, "run", "--gpu", "gfx942,gfx1100", "rocminfo", HIP_VISIBLE_DEVICES="")
        self.assertRegex(report, r"(?s)Device Type: +CPU.*Name: +gfx942\n.*Wavefront Size: +64\(0x40\).*amdhsa--gfx942")
        self.assertRegex(report, r"(?s)Agent 3\n.*Name: +gfx1100\n.*Wavefront Size: +32\(0x20\)")


if __name__ == "__main__":
    unittest.main()
