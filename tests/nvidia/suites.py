"""Which test programs the NVIDIA engine is checked with, and on which GPUs."""

from dataclasses import dataclass
from pathlib import PurePath

ISA_TEST = "tests/softgpu/isa/isa_test"
MIXED = "mixed"  # for a program that needs GPUs of several kinds at once
USUAL_TARGETS = ["gfx942", "gfx1100", "gfx1100-wave64", MIXED]
TARGETS = [*USUAL_TARGETS, "gfx90a", "gfx1201", "gfx1201-wave64"]


@dataclass(frozen=True)
class Suite:
    path: str  # in the build tree
    target: str
    settings: dict[str, str]
    choice: str = ""  # as for cases_of()

    @property
    def name(self) -> str:
        return PurePath(self.path).name


def on_pairs(path: str, *targets: str, **settings: str) -> list[Suite]:
    return [Suite(path, target, {"COXA_GPU": f"{target},{target}", **settings}) for target in targets]


# Those with the longest cases come first, so that the run ends with short ones.
SUITES = [
    *(
        # The cases set COXA_GPU themselves, and can share a process only if that changes nothing.
        Suite(ISA_TEST, target, {"TEST_VARIANT": target, "COXA_GPU": target.removesuffix("-wave64")}, choice)
        for choice in ("[#programs_test]", "[snippets]")
        for target in TARGETS
        if target != MIXED
    ),
    Suite(ISA_TEST, "gfx1100", {}, "[#true16_test]"),
    Suite(ISA_TEST, "gfx1201", {}, "[#barrier_test]"),
    *on_pairs("tests/device/device_tests", "gfx942", "gfx1100", "gfx90a", "gfx1201"),
    *on_pairs("tests/stream/stream_test", "gfx942", "gfx1100"),
    Suite("tests/library/library_test", MIXED, {"COXA_GPU": "gfx942,gfx1100,gfx90a"}),
    *on_pairs("tests/memory/memory_test", "gfx942", "gfx1100", COXA_GPU_MEMORY="768M"),
    *on_pairs("tests/graph/graph_test", "gfx942", "gfx1100"),
    *(Suite("tests/hsa/hsa_test", target, {"COXA_GPU": target}, "~[#rocr_test]") for target in ("gfx942", "gfx1100")),
    Suite("tests/api/api_test", MIXED, {"COXA_GPU": "gfx942,gfx1100"}, "[#launch_test]"),
]
PROGRAMS = list(dict.fromkeys(suite.path for suite in SUITES))
