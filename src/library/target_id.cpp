#include "library/target_id.h"

#include <algorithm>

#include "base/text.h"

namespace coxa {
namespace {

// The processors that have a generic target, with their numbers in an ELF header's flags.
constexpr struct Member {
  std::string_view processor;
  std::string_view generic;
  uint32_t machine;
} kMembers[] = {
    {"gfx900", "gfx9-generic", 0x2c},     {"gfx902", "gfx9-generic", 0x2d},     {"gfx904", "gfx9-generic", 0x2e},
    {"gfx906", "gfx9-generic", 0x2f},     {"gfx909", "gfx9-generic", 0x31},     {"gfx90c", "gfx9-generic", 0x32},
    {"gfx942", "gfx9-4-generic", 0x4c},   {"gfx950", "gfx9-4-generic", 0x4f},   {"gfx1010", "gfx10-1-generic", 0x33},
    {"gfx1011", "gfx10-1-generic", 0x34}, {"gfx1012", "gfx10-1-generic", 0x35}, {"gfx1013", "gfx10-1-generic", 0x42},
    {"gfx1030", "gfx10-3-generic", 0x36}, {"gfx1031", "gfx10-3-generic", 0x37}, {"gfx1032", "gfx10-3-generic", 0x38},
    {"gfx1033", "gfx10-3-generic", 0x39}, {"gfx1034", "gfx10-3-generic", 0x3e}, {"gfx1035", "gfx10-3-generic", 0x3d},
    {"gfx1036", "gfx10-3-generic", 0x45}, {"gfx1100", "gfx11-generic", 0x41},   {"gfx1101", "gfx11-generic", 0x46},
    {"gfx1102", "gfx11-generic", 0x47},   {"gfx1103", "gfx11-generic", 0x44},   {"gfx1150", "gfx11-generic", 0x43},
    {"gfx1151", "gfx11-generic", 0x4a},   {"gfx1152", "gfx11-generic", 0x55},   {"gfx1153", "gfx11-generic", 0x58},
    {"gfx1200", "gfx12-generic", 0x48},   {"gfx1201", "gfx12-generic", 0x4e},
};

}  // namespace

std::optional<uint32_t> machine_for_generic(std::string_view code, std::string_view device) {
  const Member* member = std::ranges::find(kMembers, processor_of(device), &Member::processor);
  if (member == std::end(kMembers) || member->generic != processor_of(code)) return std::nullopt;
  return member->machine;
}

int target_fit(std::string_view code, std::string_view device) {
  constexpr int kExactProcessor = 16;
  const std::vector<std::string> wanted = split(code, ':');
  const std::vector<std::string> offered = split(device, ':');
  const bool exact = wanted[0] == offered[0];
  if (!exact && !machine_for_generic(code, device)) return 0;
  // Code that does not name a feature runs with it on or off.
  for (size_t feature = 1; feature < wanted.size(); ++feature) {
    if (std::ranges::count(offered, wanted[feature]) == 0) return 0;
  }
  return static_cast<int>(wanted.size()) + (exact ? kExactProcessor : 0);
}

std::string_view target_of_triple(std::string_view triple) {
  const size_t processor = triple.find("-gfx");
  if (triple.find("amdgcn-amd-amdhsa") == triple.npos || processor == triple.npos) return {};
  return triple.substr(processor + 1);
}

}  // namespace coxa
