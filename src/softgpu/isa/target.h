// The GPUs whose machine code runs here.
#pragma once

#include <cstdint>

namespace coxa::isa {

enum class Target : uint8_t { gfx90a, gfx942, gfx1100 };

// What sets one target's encodings and registers apart from another's.
struct TargetInfo {
  const char* name;
  bool rdna;                 // gfx11 encodings, and a choice of wave size; otherwise CDNA
  bool architected_scratch;  // the hardware, not the kernel's prologue, sets up private memory
};

inline constexpr TargetInfo kTargets[] = {
    {.name = "gfx90a", .rdna = false, .architected_scratch = false},
    {.name = "gfx942", .rdna = false, .architected_scratch = true},
    {.name = "gfx1100", .rdna = true, .architected_scratch = true},
};

constexpr const TargetInfo& info(Target target) { return kTargets[static_cast<int>(target)]; }

}  // namespace coxa::isa
