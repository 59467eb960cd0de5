// Target IDs, such as gfx90a:xnack- or gfx11-generic, and which code runs on which device.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace coxa {

// Zero if code for `code` cannot run on `device`; otherwise higher for a closer match.
int target_fit(std::string_view code, std::string_view device);

// If `code` is a generic target that covers `device`, the device's own number in an ELF header's flags.
std::optional<uint32_t> machine_for_generic(std::string_view code, std::string_view device);

inline std::string_view processor_of(std::string_view target) { return target.substr(0, target.find(':')); }

// The target ID that ends a triple such as hipv4-amdgcn-amd-amdhsa--gfx942; empty if it is not an AMD GPU's.
std::string_view target_of_triple(std::string_view triple);

}  // namespace coxa
