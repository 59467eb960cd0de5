"""Which folder of src/ may include which, as docs/architecture.md has it."""

import graphlib
import re
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"
FILES = {
    path.relative_to(SOURCE): path.read_text() for path in SOURCE.rglob("*") if path.suffix in (".h", ".cpp", ".hip")
}
INCLUDES = {
    path: [Path(name) if "/" in name else path.parent / name for name in re.findall(r'#include "(.+)"', text)]
    for path, text in FILES.items()
}

# Each may include only itself and those before it. A folder that is not listed belongs to the one that holds it.
RUNTIME = ["base", "hsa", "memory", "library", "stream", "graph", "observe", "api"]
GPU_FOLDERS = "isa isa/definitions isa/generator compiler nvidia/ptx cpu interpreter jit jit/backend device nvidia check queue driver"
SOFTWARE_GPU = ["base"] + ["softgpu/" + name for name in GPU_FOLDERS.split()]
SMALL_LIBRARIES = ["base", "library", "rtc", "rocm_core"]


def layer_of(path: Path) -> str:
    return next(str(folder) for folder in path.parents if str(folder) in RUNTIME + SOFTWARE_GPU + SMALL_LIBRARIES)


class Layers(unittest.TestCase):
    def test_each_folder_includes_only_those_below_it(self) -> None:
        self.assertGreater(len(FILES), 300)
        for path, included in INCLUDES.items():
            own = layer_of(path)
            order = next(order for order in (RUNTIME, SOFTWARE_GPU, SMALL_LIBRARIES) if own in order)
            for header in included:
                with self.subTest(file=path, includes=header):
                    self.assertIn(layer_of(header), order[: order.index(own) + 1])

    def test_no_headers_include_each_other(self) -> None:
        self.assertGreater(len(list(graphlib.TopologicalSorter(INCLUDES).static_order())), 300)

    def test_only_one_folder_calls_rocr(self) -> None:
        users = {layer_of(path) for path, text in FILES.items() if "<hsa/" in text or '"hsa/rocr.h"' in text}
        self.assertEqual({user for user in users if user in RUNTIME}, {"hsa"})

    def test_few_files_know_of_the_checker_or_the_trace(self) -> None:
        knows = re.compile(r"(?<!leak[ _])checker|\btrac(e|es|ed|ing)\b|observe::|\"observe/", re.IGNORECASE)
        outside = set(RUNTIME) - {"base", "observe"}
        knowing = [str(path) for path, text in FILES.items() if layer_of(path) in outside and knows.search(text)]
        self.assertLessEqual(len(knowing), 4, knowing)


if __name__ == "__main__":
    unittest.main()
