"""The coxa tool."""

import json
import os
import random
import unittest
from pathlib import Path
from typing import Any

from harness import COXA, HIPCC, PREFIX, PROGRAMS, UserTest

HAS_AMD_DRIVER = os.path.exists("/dev/kfd")


class Trace(UserTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.output(HIPCC, "-O1", PROGRAMS / "pipeline.hip", "-o", "pipeline")

    def test_calls_work_and_dependencies_are_on_the_timeline(self) -> None:
        result = self.attempt(COXA, "trace", "--json", "-o", "out.json", "--", "./pipeline")
        self.assertEqual((result.returncode, result.stdout), (0, "done\n"), result.stderr)
        events = json.loads((self.work / "out.json").read_text())["traceEvents"]
        slices = [each for each in events if each["ph"] == "X"]
        named = {each["name"].split("(")[0]: each for each in slices}
        self.assertEqual(named["hipSetDevice"]["args"]["result"], "hipErrorInvalidDevice")
        self.assertIn("=99", named["hipSetDevice"]["args"]["arguments"])
        self.assertEqual(named["produce"]["args"]["detail"], "2x1x1 blocks of 64x1x1")
        self.assertIn("512 bytes", named["copy"]["args"]["detail"])
        self.assertNotEqual(named["produce"]["tid"], named["consume"]["tid"])

        def end(name: str) -> float:
            return float(named[name]["ts"] + named[name]["dur"])

        self.assertLessEqual(end("produce"), named["consume"]["ts"] + 0.01)
        self.assertLess(named["hipMalloc"]["ts"], named["produce"]["ts"])
        self.assertLess(end("copy"), end("hipFree") + 1000)

        def slice_at(point: Any) -> str:
            around = [s for s in slices if s["tid"] == point["tid"] and s["ts"] <= point["ts"] <= s["ts"] + s["dur"]]
            return str(around[-1]["name"].split("(")[0])

        starts = {each["id"]: slice_at(each) for each in events if each["ph"] == "s"}
        arrows = {(starts[each["id"]], slice_at(each)) for each in events if each["ph"] == "f"}
        expected = {("produce", "consume"), ("consume", "copy"), ("hipGraphLaunch", "replayed"), ("hipMemcpy", "copy")}
        self.assertLessEqual(expected, arrows)
        self.assertNotIn(("consume", "produce"), arrows)

        counts = {each["name"].split("(")[0]: each["count"] for each in json.loads(result.stderr)["work"]}
        self.assertEqual(counts, {"produce": 1, "consume": 1, "replayed": 3, "copy": 1})

    def test_a_crash_leaves_a_whole_file(self) -> None:
        result = self.attempt(COXA, "trace", "--", "./pipeline", "crash")
        self.assertEqual(result.returncode, 128 + 9)
        names = [each["name"] for each in json.loads((self.work / "trace.json").read_text())["traceEvents"]]
        self.assertIn("produce(int*)", names)

    def test_an_unwritable_file_is_refused_before_the_run(self) -> None:
        result = self.attempt(COXA, "trace", "-o", "missing/out.json", "--", "./pipeline")
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn("missing/out.json", result.stderr)


class Info(UserTest):
    def test_devices(self) -> None:
        report = json.loads(self.output(COXA, "info", "--json", "--gpu", "gfx942,gfx1100", COXA_GPU_MEMORY="1G"))
        seen = [(gpu["target"].split(":")[0], gpu["wave_size"], gpu["memory_bytes"]) for gpu in report["devices"]]
        self.assertEqual(seen, [("gfx942", 64, 1 << 30), ("gfx1100", 32, 1 << 30)])
        self.assertIn("target: gfx942", self.output(COXA, "info"))

    def test_a_damaged_rocr_is_named(self) -> None:
        damaged = self.work / "libhsa-runtime64.so.1"
        damaged.write_text("x" * 200)
        result = self.attempt(COXA, "info", LD_LIBRARY_PATH=str(self.work))
        self.assertEqual(result.returncode, 0)
        self.assertIn(f'"{damaged}" cannot be loaded', result.stderr)

    def test_what_was_chosen(self) -> None:
        report = json.loads(self.output(COXA, "info", "--json", "--gpu", "gfx942", COXA_MACHINE="gfx1201,gfx950"))
        for part, name in ("rocr", "libhsa-runtime64.so.1"), ("comgr", "libamd_comgr.so"):
            self.assertIn(name, report[part])
            self.assertTrue(Path(report[part]).exists())
            self.assertRegex(report[f"{part}_version"], r"^\d+\.\d+$")
        if report["rocr_origin"] == report["comgr_origin"] == "bundled":
            compilers = [gpu["hiprtc_compiler"] for gpu in report["devices"]]
            self.assertEqual(compilers, ["comgr", f"{PREFIX}/llvm/bin/clang"])
            (left_out,) = report["gpus_left_out"]
            self.assertEqual(left_out["target"], "gfx950")
            self.assertIn(report["rocr"], left_out["reason"])

    @unittest.skipIf(HAS_AMD_DRIVER, "the machine has an AMD driver")
    def test_why_there_is_no_gpu(self) -> None:
        result = self.attempt(COXA, "info", "--json", COXA_GPU="hardware")
        report = json.loads(result.stdout)
        self.assertEqual((result.returncode, report["devices"]), (1, []))
        self.assertIn("no AMD driver", report["error"])


class Inspect(UserTest):
    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        (cls.work / "idle.hip").write_text(
            '#include <hip/hip_runtime.h>\nextern "C" __global__ void idle(int*, char) {}'
        )
        cls.output(HIPCC, "--genco", "--no-gpu-bundle-output", "idle.hip", "-o", "idle.co")
        cls.output(HIPCC, "-c", "--offload-arch=gfx942,gfx1100", "--offload-compress", "idle.hip")
        cls.output(HIPCC, PROGRAMS / "sum.hip", "idle.o", "-o", "program")

    def inspect(self, *arguments: str) -> Any:
        return json.loads(self.output(COXA, "inspect", "--json", *arguments))

    def test_a_program_of_two_translation_units(self) -> None:
        report = self.inspect("program")
        first, *others = report["code_objects"]
        self.assertEqual(sorted(code["target"] for code in others), ["gfx1100", "gfx942"])
        (kernel,) = first["kernels"]
        self.assertEqual(
            (kernel["name"], kernel["shared_bytes"], kernel["occupancy_percent"]), ("add_terms()", 256, 100)
        )
        self.assertIn({"name": "total", "bytes": 4, "managed": True}, first["variables"])
        self.assertTrue(report["devices"][0]["runs"])

    def test_a_wrong_target_is_explained(self) -> None:
        report = self.inspect("--gpu", "gfx1100,gfx942", "idle.co")
        self.assertEqual([device["runs"] for device in report["devices"]], [False, True])
        self.assertIn("--offload-arch=gfx1100", report["devices"][0]["reason"])
        self.assertEqual(report["code_objects"][0]["kernels"][0]["parameter_bytes"], 9)

    def test_other_files_are_refused(self) -> None:
        (self.work / "empty").touch()
        os.mkfifo(self.work / "pipe")
        for name in ["missing", "empty", "pipe", ".", "idle.hip", "/bin/sh"]:
            result = self.attempt(COXA, "inspect", name)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn(f'cannot inspect "{name}"', result.stderr)

    def test_damaged_files_never_crash(self) -> None:
        generator = random.Random(1)
        for round_number in range(24):
            data = bytearray((self.work / ["idle.o", "idle.co"][round_number % 2]).read_bytes())
            for _ in range(40):
                data[generator.randrange(-1000, 1000)] = generator.randrange(256)
            (self.work / "damaged").write_bytes(data)
            self.assertIn(self.attempt(COXA, "inspect", "--json", "damaged").returncode, [0, 1])


if __name__ == "__main__":
    unittest.main()
