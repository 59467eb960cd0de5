#include "library/target_id.h"

#include <algorithm>

#include "base/text.h"

namespace coxa {
namespace {

constexpr struct {
  std::string_view name;
  std::string_view members;
} kGenericTargets[] = {
    {"gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"},
    {"gfx9-4-generic", "gfx942 gfx950"},
    {"gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013"},
    {"gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"},
    {"gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"},
    {"gfx12-generic", "gfx1200 gfx1201"},
};

bool covers(std::string_view generic, std::string_view processor) {
  return std::ranges::any_of(kGenericTargets, [&](const auto& family) {
    return family.name == generic && std::ranges::count(split(family.members, ' '), processor) != 0;
  });
}

}  // namespace

int target_fit(std::string_view code, std::string_view device) {
  constexpr int kExactProcessor = 16;
  const std::vector<std::string> wanted = split(code, ':');
  const std::vector<std::string> offered = split(device, ':');
  const bool exact = wanted[0] == offered[0];
  if (!exact && !covers(wanted[0], offered[0])) return 0;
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
