#include "library/metadata.h"

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <bit>
#include <msgpack/object.hpp>
#include <msgpack/unpack.hpp>

#include "library/target_id.h"

namespace coxa {
namespace {

using Node = msgpack::object;

constexpr std::pair<std::string_view, Hidden> kHiddenKinds[] = {
    {"hidden_dynamic_lds_size", Hidden::dynamic_shared}, {"hidden_queue_ptr", Hidden::queue},
    {"hidden_hostcall_buffer", Hidden::hostcall},        {"hidden_heap_v1", Hidden::heap},
    {"hidden_printf_buffer", Hidden::printf_buffer},     {"hidden_multigrid_sync_arg", Hidden::grid_sync},
};

// A missing or mistyped field reads as empty or zero; the checks on the whole kernel catch what matters.
std::string_view text(const Node& node) {
  return node.type == msgpack::type::STR ? std::string_view(node.via.str.ptr, node.via.str.size) : "";
}

uint32_t number(const Node& node) {
  if (node.type == msgpack::type::BOOLEAN) return node.via.boolean;
  return node.type == msgpack::type::POSITIVE_INTEGER ? std::min<uint64_t>(node.via.u64, UINT32_MAX) : 0;
}

std::span<const Node> items(const Node& node) {
  if (node.type != msgpack::type::ARRAY) return {};
  return {node.via.array.ptr, node.via.array.size};
}

Node field(const Node& map, std::string_view key) {
  if (map.type != msgpack::type::MAP) return {};
  for (const msgpack::object_kv& entry : std::span(map.via.map.ptr, map.via.map.size)) {
    if (text(entry.key) == key) return entry.val;
  }
  return {};
}

bool add_argument(KernelInfo& kernel, const Node& argument) {
  const std::string_view kind = text(field(argument, ".value_kind"));
  const uint32_t offset = number(field(argument, ".offset"));
  const uint32_t size = number(field(argument, ".size"));
  if (kind.empty() || !fits(offset, size, kernel.argument_bytes)) return false;
  if (!kind.starts_with("hidden_")) {
    kernel.parameters.push_back({offset, size});
    kernel.parameter_bytes = std::max(kernel.parameter_bytes, offset + size);
    return true;
  }
  if (kind == "hidden_block_count_x") kernel.geometry_offset = offset;
  if (kernel.geometry_offset && offset - *kernel.geometry_offset < kHiddenGeometryBytes) return true;
  if (kind == "hidden_none") return true;
  const auto* known = std::ranges::find(kHiddenKinds, kind, &std::pair<std::string_view, Hidden>::first);
  kernel.hidden.push_back({known == std::end(kHiddenKinds) ? Hidden::zero : known->second, offset, size});
  return size == 4 || size == 8;
}

Result<KernelInfo> parse_kernel(const Node& node) {
  const std::string_view kind = text(field(node, ".kind"));
  KernelInfo kernel{
      .name = std::string(text(field(node, ".name"))),
      .descriptor_symbol = std::string(text(field(node, ".symbol"))),
      .role = kind == "init"   ? KernelInfo::Role::constructor
              : kind == "fini" ? KernelInfo::Role::destructor
                               : KernelInfo::Role::ordinary,
      .argument_bytes = number(field(node, ".kernarg_segment_size")),
      .argument_alignment = std::max(16U, number(field(node, ".kernarg_segment_align"))),
      .shared_bytes = number(field(node, ".group_segment_fixed_size")),
      .private_bytes = number(field(node, ".private_segment_fixed_size")),
      .dynamic_stack = number(field(node, ".uses_dynamic_stack")) != 0,
      .uniform_blocks = number(field(node, ".uniform_work_group_size")) != 0,
      .max_threads = number(field(node, ".max_flat_workgroup_size")),
      .wave_size = number(field(node, ".wavefront_size")),
      .vector_registers = number(field(node, ".vgpr_count")),
      .scalar_registers = number(field(node, ".sgpr_count")),
  };
  if (kernel.argument_bytes > KernelInfo::kMaxArgumentBytes) {
    return fail(hipErrorInvalidImage, "kernel {} has {} bytes of arguments; the limit is {}", in_quotes(kernel.name),
                kernel.argument_bytes, KernelInfo::kMaxArgumentBytes);
  }
  const bool arguments_fit = std::ranges::all_of(items(field(node, ".args")),
                                                 [&](const Node& argument) { return add_argument(kernel, argument); });
  if (!arguments_fit || kernel.name.empty() || kernel.max_threads == 0 ||
      (kernel.wave_size != 32 && kernel.wave_size != 64) || !std::has_single_bit(kernel.argument_alignment) ||
      kernel.argument_alignment > 4 * kKiB) {
    return fail(hipErrorInvalidImage, "the metadata of kernel {} is damaged", in_quotes(kernel.name));
  }
  if (kernel.geometry_offset) {
    kernel.argument_bytes = std::max<uint32_t>(kernel.argument_bytes, *kernel.geometry_offset + kHiddenGeometryBytes);
  }
  return kernel;
}

Result<msgpack::object_handle> unpack(Bytes note) {
  constexpr size_t kMaxFields = 256, kMaxDepth = 8;
  // An element takes at least a byte, so no honest count exceeds the note's size.
  const msgpack::unpack_limit limits(note.size(), kMaxFields, note.size(), note.size(), note.size(), kMaxDepth);
  const auto refer_to_note = [](msgpack::type::object_type, size_t, void*) { return true; };
  try {
    return msgpack::unpack(reinterpret_cast<const char*>(note.data()), note.size(), refer_to_note, nullptr, limits);
  } catch (const msgpack::unpack_error& error) {
    return fail(hipErrorInvalidImage, "the code object's metadata is damaged: {}", error.what());
  }
}

}  // namespace

bool KernelInfo::uses(Hidden kind) const { return std::ranges::count(hidden, kind, &HiddenParameter::kind) != 0; }

Result<Metadata> Metadata::parse(Bytes note) {
  const msgpack::object_handle root = TRY(unpack(note));
  Metadata metadata{.target = std::string(target_of_triple(text(field(*root, "amdhsa.target"))))};
  if (metadata.target.empty()) return fail(hipErrorInvalidImage, "the code object's metadata names no target");
  for (const Node& kernel : items(field(*root, "amdhsa.kernels")))
    metadata.kernels.push_back(TRY(parse_kernel(kernel)));
  for (const Node& pattern : items(field(*root, "amdhsa.printf"))) metadata.printf_formats.emplace_back(text(pattern));
  return metadata;
}

}  // namespace coxa
