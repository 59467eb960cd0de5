#include "coxa/check/finding.h"

#include "base/text.h"
#include "coxa/check/source_files.h"

namespace coxa::tools {
namespace {

std::string text(const Report& object, const char* key) { return object.value(key, std::string()); }

Stack read_stack(const Report& object, const char* key) {
  Stack stack;
  if (!object.contains(key)) return stack;
  for (const Report& frame : object.at(key))
    stack.push_back({text(frame, "function"), text(frame, "file"), frame.value("line", 0U), text(frame, "folder")});
  return stack;
}

Access read_access(const Report& entry) {
  Access access = {.by = entry.value("on_host", false) ? Access::By::host
                         : entry.contains("kernel")    ? Access::By::kernel
                                                       : Access::By::transfer,
                   .action = text(entry, "action"),
                   .kernel = text(entry, "kernel"),
                   .in_kernel = read_stack(entry, "stack"),
                   .on_host = read_stack(entry, "queued_at")};
  if (entry.contains("operation")) access.operation = entry.at("operation").get<uint64_t>();
  if (entry.contains("bytes")) access.bytes = entry.at("bytes").get<uint64_t>();
  access.thread = entry.value("thread", access.thread);
  access.block = entry.value("block", access.block);
  return access;
}

}  // namespace

std::string Frame::place() const {
  const std::string shown = from_working_folder(path.empty() ? file : path);
  return line == 0 ? shown : format("{}:{}", shown, line);
}

const Frame* first_own(const Stack& stack) {
  const auto frame = std::ranges::find_if(stack, &Frame::is_own);
  return frame == stack.end() ? nullptr : &*frame;
}

const Frame* Access::own_line() const {
  const Frame* frame = first_own(in_kernel);
  return frame ? frame : first_own(on_host);
}

std::optional<Finding> Finding::read(const Report& entry) try {
  Finding finding = {.kind = find_kind(text(entry, "kind")),
                     .count = entry.value("count", uint64_t{1}),
                     .leaked_bytes = entry.value("total_bytes", uint64_t{0}),
                     .address = text(entry, "address"),
                     .detail = text(entry, "detail")};
  if (!finding.kind) return std::nullopt;
  finding.severity = finding.kind->severity;
  for (const Report& access : entry.at("accesses")) finding.accesses.push_back(read_access(access));
  if (const auto memory = entry.find("memory"); memory != entry.end()) {
    finding.memory = {text(*memory, "kind"),
                      text(*memory, "name"),
                      memory->value("size", int64_t{0}),
                      memory->value("offset", int64_t{0}),
                      read_stack(*memory, "allocated_at"),
                      read_stack(*memory, "freed_at")};
  }
  if (const auto use = entry.find("used"); use != entry.end())
    finding.use = {text(*use, "as"), read_stack(*use, "stack")};
  if (finding.is_leak() ? !finding.memory : finding.accesses.empty()) return std::nullopt;
  return finding;
} catch (const Report::exception&) {
  return std::nullopt;
}

const Frame* Finding::own_line() const {
  if (is_leak()) return first_own(memory->allocated_at);
  for (const Access& access : accesses) {
    if (const Frame* frame = access.own_line()) return frame;
  }
  return nullptr;
}

std::vector<Stack*> Finding::stacks() {
  std::vector<Stack*> all;
  for (Access& access : accesses) all.insert(all.end(), {&access.in_kernel, &access.on_host});
  if (memory) all.insert(all.end(), {&memory->allocated_at, &memory->freed_at});
  if (use) all.push_back(&use->stack);
  return all;
}

}  // namespace coxa::tools
