#include "coxa/check/wording.h"

#include "base/text.h"
#include "coxa/terminal.h"

namespace coxa::tools {
namespace {

std::string coordinates(const std::array<uint64_t, 3>& axes) {
  return format("({}, {}, {})", axes[0], axes[1], axes[2]);
}

std::string actor(const Access& access) {
  if (access.by == Access::By::host) return "the host";
  if (access.by == Access::By::transfer) return "a copy or fill";
  return format("thread {} of block {}", coordinates(access.thread), coordinates(access.block));
}

}  // namespace

std::string headline(const Finding& finding) {
  if (!finding.is_leak()) return std::string(finding.kind->title);
  return format("{} of {} in {} never freed", counted(finding.leaked_bytes, "byte"), finding.memory->kind,
                counted(finding.count, "allocation"));
}

std::string access_phrase(const Finding& finding, size_t index) {
  const Access& access = finding.accesses[index];
  const char* joint = index == 0 ? "" : finding.kind->name == "race" ? "nothing orders it with the " : "and the ";
  const std::string what = access.action == "barrier" ? "barrier reached"
                           : access.bytes ? format("{} of {}", access.action, counted(*access.bytes, "byte"))
                                          : access.action;
  return format("{}{} by {}", joint, what, actor(access));
}

std::string position_in_memory(const Finding& finding) {
  if (!finding.memory) return "near no allocation";
  const auto& [kind, name, size, offset, allocated_at, freed_at] = *finding.memory;
  const std::string whole = name.empty() ? format("{} of {}", counted(size, "byte"), kind)
                                         : format("{} {}, of {}", kind, name, counted(size, "byte"));
  if (offset < 0) return format("{} before {}", counted(-static_cast<uint64_t>(offset), "byte"), whole);
  if (offset < size) return format("{} into {}", counted(offset, "byte"), whole);
  return format("{} past the end of {}", counted(static_cast<uint64_t>(offset) - size, "byte"), whole);
}

std::string use_phrase(const Finding::Use& use) {
  return use.as == "branch"    ? "its value decides a branch"
         : use.as == "address" ? "its value is used in an address"
         : use.as == "output"  ? "its value reaches an output"
                               : "its value is used";
}

}  // namespace coxa::tools
