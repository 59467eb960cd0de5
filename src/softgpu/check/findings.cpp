#include "softgpu/check/findings.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/bits.h"
#include "base/log.h"

namespace coxa::check {
namespace {

using Json = nlohmann::ordered_json;
using Triple = std::array<uint64_t, 3>;

constexpr const char* kKindNames[] = {"out-of-bounds", "use-after-free", "uninitialized", "race",
                                      "barrier",       "fence",          "scope",         "host-access"};
constexpr const char* kUseNames[] = {nullptr, "branch", "address", "output"};

// Names come from the program's files, so they need not be UTF-8.
std::string line_of(const Json& entry) { return entry.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'; }

std::string hex(uint64_t address) { return coxa::format("{:#x}", address); }

Json describe(const std::vector<SourceFrame>& frames) {
  Json stack = Json::array();
  for (const SourceFrame& frame : frames) {
    stack.push_back({{"function", frame.function}, {"file", frame.file}, {"line", frame.line}});
    if (!frame.folder.empty()) stack.back()["folder"] = frame.folder;
  }
  return stack;
}

Triple coordinates(uint64_t index, const Triple& sizes) {
  return {index % sizes[0], index / sizes[0] % sizes[1], index / sizes[0] / sizes[1]};
}

void add_thread(Json& access, const Operation& kernel, const Stamp& stamp, uint32_t lane) {
  Triple counts, sizes;
  for (int axis = 0; axis < 3; ++axis) counts[axis] = divide_up(kernel.grid[axis], kernel.block[axis]);
  const Triple block = coordinates(stamp.group(), counts);
  for (int axis = 0; axis < 3; ++axis)
    sizes[axis] = std::min<uint64_t>(kernel.block[axis], kernel.grid[axis] - block[axis] * kernel.block[axis]);
  access["block"] = block;
  access["thread"] = coordinates(stamp.wave % kWavesPerGroup * kernel.lanes + lane, sizes);
}

Json describe(const Finding& finding, const Finding::Side& side, const Operations& operations, Sites& sites) {
  const Stamp& stamp = side.stamp;
  const Operation& operation = operations[stamp.operation];
  const bool is_barrier = finding.kind == Finding::Kind::barrier;
  Json access = {{"action", is_barrier                             ? "barrier"
                            : stamp.manner() == Manner::arithmetic ? "atomic update"
                            : side.writes                          ? "write"
                                                                   : "read"},
                 {"operation", stamp.operation}};
  if (operation.kind == Operation::Kind::kernel) {
    const uint32_t bytes = std::max<uint32_t>(sites[stamp.site].bytes, 1);
    if (!is_barrier) access["bytes"] = bytes;
    access["kernel"] = sites.kernel_name(operation.entry_site);
    add_thread(access, operation, stamp, stamp.lane_at(finding.address, bytes));
    access["stack"] = describe(sites.device_frames(stamp.site));
  }
  if (operation.kind == Operation::Kind::host_access) access["on_host"] = true;
  access["queued_at"] = describe(sites.host_frames(operation.host_stack));
  return access;
}

Json describe(const AllocationInfo& info, Sites& sites) {
  Json memory = {{"kind", info.kind}, {"address", hex(info.address)}, {"size", info.size}};
  if (!info.name.empty()) memory["name"] = demangle(info.name);
  if (info.allocated_at != 0) memory["allocated_at"] = describe(sites.host_frames(info.allocated_at));
  if (info.freed_at != 0) memory["freed_at"] = describe(sites.host_frames(info.freed_at));
  return memory;
}

}  // namespace

Findings::Findings(const char* log_path, const Operations& operations, Sites& sites)
    : log_path_(log_path), operations_(operations), sites_(sites) {
  write(line_of({{"started", getpid()}}));
}

// Opened each time, since the program may close descriptors that it does not know.
void Findings::write(const std::string& line) const {
  const int log = open(log_path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (log < 0 || ::write(log, line.data(), line.size()) != std::ssize(line))
    coxa::report("cannot write to {}: {}. The checker found: {}", log_path_, std::strerror(errno), line);
  if (log >= 0) close(log);
}

// All transfers share the runtime's few sites, so they are told apart by who asked for them.
Finding::Key Findings::key_of(const Finding& finding) const {
  const auto key = [&](const Finding::Side& side) -> uint64_t {
    const Operation& operation = operations_[side.stamp.operation];
    return operation.kind == Operation::Kind::kernel ? side.stamp.site : uint64_t{operation.host_stack} << 32;
  };
  const uint64_t one = key(finding.access), other = key(finding.earlier);
  return {finding.kind, std::min(one, other), std::max(one, other)};
}

bool Findings::repeats(const Finding& finding) {
  const std::scoped_lock lock(mutex_);
  const auto found = reported_.find(key_of(finding));
  if (found != reported_.end()) ++found->second.unlogged_repeats;
  return found != reported_.end();
}

void Findings::report(const Finding& finding, const AllocationInfo& info) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = reported_.try_emplace(key_of(finding), Reported{reported_.size()});
  if (!is_new) {
    ++entry->second.unlogged_repeats;
    return;
  }
  Json report = {{"id", coxa::format("{}.{}", getpid(), entry->second.number)},
                 {"kind", kKindNames[static_cast<int>(finding.kind)]},
                 {"count", 1},
                 {"address", hex(finding.address)},
                 {"accesses", Json::array()}};
  for (const Finding::Side& side : {finding.access, finding.earlier})
    if (side.stamp.operation != 0) report["accesses"].push_back(describe(finding, side, operations_, sites_));
  if (finding.kind == Finding::Kind::barrier) report.erase("address");
  if (!finding.detail.empty()) report["detail"] = finding.detail;
  if (finding.use != Finding::Use::unknown) {
    report["used"] = {{"as", kUseNames[static_cast<int>(finding.use)]},
                      {"stack", describe(sites_.device_frames(finding.use_site))}};
  }
  if (info.kind) {
    report["memory"] = describe(info, sites_);
    report["memory"]["offset"] = static_cast<int64_t>(finding.address - info.address);
  }
  write(line_of(report));
}

void Findings::flush_repeats() {
  const std::scoped_lock lock(mutex_);
  for (auto& [key, reported] : reported_) {
    if (reported.unlogged_repeats == 0) continue;
    write(line_of({{"id", coxa::format("{}.{}", getpid(), reported.number)}, {"repeats", reported.unlogged_repeats}}));
    reported.unlogged_repeats = 0;
  }
}

void Findings::note_leaks(const std::vector<AllocationRef>& allocations) {
  std::map<uint32_t, std::vector<const AllocationInfo*>> by_stack;
  for (const AllocationRef& allocation : allocations)
    by_stack[allocation->info.allocated_at].push_back(&allocation->info);
  for (const auto& [stack, leaked] : by_stack) {
    uint64_t bytes = 0;
    for (const AllocationInfo* info : leaked) bytes += info->size;
    write(line_of({{"kind", "leak"},
                   {"count", leaked.size()},
                   {"total_bytes", bytes},
                   {"accesses", Json::array()},
                   {"memory", describe(*leaked.front(), sites_)}}));
  }
}

}  // namespace coxa::check
