#include "graph/dot.h"

#include "base/fifo.h"
#include "memory/address_map.h"

namespace coxa::graph {
namespace {

using Lines = std::vector<std::string>;

std::string escaped(std::string_view text) {
  std::string result;
  for (const char each : text) {
    if (each == '"' || each == '\\') result += '\\';
    result += static_cast<unsigned char>(each) < ' ' ? '?' : each;
  }
  return result;
}

char side_of(const Place& place) {
  if (place.array) return 'A';
  const Ref<Allocation> allocation = AddressMap::find(place.start());
  return allocation && !allocation->on_host ? 'D' : 'H';
}

std::string size_of(const Box& box) { return format("{} x {} x {} bytes", box.width, box.height, box.depth); }

Lines describe(const KernelWork& work, unsigned flags) {
  const Launch& launch = work.launch;
  Lines lines = {"KERNEL", demangle(launch.function->info.name)};
  if (flags & hipGraphDebugDotFlagsKernelNodeParams) {
    if (lines.back() != launch.function->info.name) lines.push_back(format("symbol {}", launch.function->info.name));
    lines.push_back(format("grid {} x {} x {}", launch.blocks[0], launch.blocks[1], launch.blocks[2]));
    lines.push_back(format("block {} x {} x {}", launch.block[0], launch.block[1], launch.block[2]));
    lines.push_back(format("{} bytes of dynamic shared memory", launch.shared_bytes));
  }
  if (flags & hipGraphDebugDotFlagsKernelNodeAttributes) {
    lines.push_back(format("cooperative {}, priority {}", work.attributes.cooperative, work.attributes.priority));
  }
  return lines;
}

Lines describe(const Copy& copy, unsigned flags) {
  Lines lines = {format("MEMCPY {}to{}", side_of(copy.from), side_of(copy.to))};
  if (flags & hipGraphDebugDotFlagsMemcpyNodeParams) {
    lines.push_back(format("{} from {:#x} to {:#x}", size_of(copy.box), copy.from.start(), copy.to.start()));
  }
  return lines;
}

Lines describe(const ConditionalWork& work) {
  const char* kind = work.kind == hipGraphCondTypeIf ? "IF" : work.kind == hipGraphCondTypeWhile ? "WHILE" : "SWITCH";
  Lines lines = {format("CONDITIONAL {}", kind)};
  for (const Ref<Graph>& body : work.bodies) lines.push_back(format("graph {}", body->id()));
  return lines;
}

Lines title_and_detail(const char* title, bool wanted, std::string detail) {
  return wanted ? Lines{title, std::move(detail)} : Lines{title};
}

Lines describe_event(const char* title, const Event& event, unsigned flags) {
  return title_and_detail(title, flags & hipGraphDebugDotFlagsEventNodeParams,
                          format("event {:#x}", address_of(event.handle)));
}

Lines describe_block(const char* title, const MemoryWork& work, unsigned flags) {
  const NodeMemory& block = *work.block();
  return title_and_detail(title, flags & hipGraphDebugDotFlagsVerbose,
                          format("{} bytes at {}", block.size(), block.address()));
}

Lines describe(const Work& work, unsigned flags) {
  if (const auto* kernel = work.as<KernelWork>()) return describe(*kernel, flags);
  if (const auto* copy = work.as<CopyWork>()) return describe(copy->copy, flags);
  if (const auto* filling = work.as<FillWork>()) {
    const Fill& fill = filling->fill;
    return title_and_detail("MEMSET", flags & hipGraphDebugDotFlagsMemsetNodeParams,
                            format("{} at {:#x}, value {:#x}", size_of(fill.box), fill.to.start(), fill.value));
  }
  if (const auto* host = work.as<HostWork>()) {
    return title_and_detail(
        "HOST", flags & hipGraphDebugDotFlagsHostNodeParams,
        format("function {:#x}, data {}", reinterpret_cast<uintptr_t>(host->call.function), host->call.data));
  }
  if (const auto* record = work.as<RecordWork>()) return describe_event("EVENT_RECORD", *record->event, flags);
  if (const auto* wait = work.as<WaitWork>()) return describe_event("EVENT_WAIT", *wait->event, flags);
  if (const auto* allocation = work.as<AllocationWork>()) return describe_block("MEM_ALLOC", *allocation, flags);
  if (const auto* free = work.as<FreeWork>()) return describe_block("MEM_FREE", *free, flags);
  if (const auto* words = work.as<WordsWork>()) return {"BATCH_MEM_OP", format("{} operations", words->words.size())};
  if (const auto* child = work.as<ChildWork>()) return {"CHILD", format("graph {}", child->bodies.front()->id())};
  if (const auto* conditional = work.as<ConditionalWork>()) return describe(*conditional);
  return {"EMPTY"};
}

// Adds the graphs that its nodes own to `nested`.
std::string cluster(const Graph& graph, const Graph::Contents& contents, unsigned flags,
                    Fifo<Ref<const Graph>>& nested) {
  std::string text = format("  subgraph cluster_{0} {{\n    label=\"graph {0}\";\n", graph.id());
  for (uint32_t index = 0; index < contents.works.size(); ++index) {
    const Work* work = contents.works[index].get();
    if (!work) continue;
    std::string label = std::to_string(index);
    for (const std::string& line : describe(*work, flags)) label += "\\n" + escaped(line);
    if (flags & hipGraphDebugDotFlagsHandles) label += format("\\nhandle {:#x}", address_of(graph.node(index)));
    text += format("    g{}n{} [label=\"{}\"];\n", graph.id(), index, label);
    if (work->type != ChildWork::kType && work->type != ConditionalWork::kType) continue;
    for (const Ref<Graph>& body : static_cast<const NestedWork*>(work)->bodies) nested.push(body);
  }
  contents.topology.for_each_edge(
      [&](uint32_t from, uint32_t to) { text += format("    g{0}n{1} -> g{0}n{2};\n", graph.id(), from, to); });
  return text + "  }\n";
}

}  // namespace

std::string to_dot(const Graph& graph, unsigned flags) {
  if (flags & hipGraphDebugDotFlagsVerbose) flags = UINT32_MAX;
  std::string text = "digraph hip {\n  node [shape=box];\n";
  Fifo<Ref<const Graph>> waiting;
  waiting.push(Ref(&graph));
  while (!waiting.empty()) {
    const Ref<const Graph> next = waiting.pop();
    text += next->read([&](const Graph::Contents& contents) { return cluster(*next, contents, flags, waiting); });
  }
  return text + "}\n";
}

}  // namespace coxa::graph
