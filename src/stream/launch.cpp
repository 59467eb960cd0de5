#include "stream/launch.h"

#include <algorithm>

#include "stream/state.h"

namespace coxa {
namespace {

// Most arguments are one of two sizes, which then need no call.
void copy_argument(std::byte* to, const void* from, size_t size) {
  if (size == 8) {
    std::memcpy(to, from, 8);
  } else if (size == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, size);
  }
}

void write_parameters(const Launch& launch, std::byte* space) {
  const KernelInfo& kernel = launch.function->info;
  if (!launch.arguments) {
    const size_t given = std::min<size_t>(launch.packed_arguments.size(), kernel.parameter_bytes);
    std::fill(std::copy_n(launch.packed_arguments.data(), given, space), space + kernel.parameter_bytes, std::byte{0});
    return;
  }
  void* const* argument = launch.arguments;
  for (const auto [offset, size] : kernel.parameters) copy_argument(space + offset, *argument++, size);
}

void write_geometry(const Launch& launch, std::byte* space) {
  HiddenGeometry geometry = {.dimensions = 3};
  for (int axis = 0; axis < 3; ++axis) {
    geometry.full_blocks[axis] = launch.blocks[axis];
    geometry.block[axis] = launch.block[axis];
    geometry.remainder[axis] = launch.remainder[axis];
  }
  std::memcpy(space, &geometry, kHiddenGeometryBytes);
}

// Where that memory is the host's after all, as on an APU or a software GPU, the fence would wait for each line to be
// fetched. The next launch most often writes what follows. A prefetch never faults, and does nothing across a link.
void prefetch_after(const std::byte* space, size_t bytes) {
  constexpr size_t kCacheLine = 64, kMost = 512;
  const size_t stride = std::min(align_up(bytes, ArgumentBlock::kLine), kMost);
  for (size_t offset = 0; offset < stride; offset += kCacheLine)
    asm volatile("prefetchw (%0)" : : "r"(address_of(space) + 2 * stride + offset));
}

// It runs under a timeline's lock, so it must not submit to a user's stream.
Result<uint64_t> hidden_value(const Launch& launch, Hidden kind) {
  const Device& device = launch.function->device;
  StreamState& state = device.state<StreamState>();
  switch (kind) {
    case Hidden::zero:
      return 0;
    case Hidden::dynamic_shared:
      return launch.shared_bytes;
    case Hidden::queue:
      return state.queues.any_queue();
    case Hidden::grid_sync:
      return launch.cooperative ? state.exclusive_launches.grid_sync_address() : 0;
    case Hidden::heap:
      return state.heap.books_address();
    case Hidden::printf_buffer:
      return state.printf_buffer.address(state.printf_bytes);
    case Hidden::hostcall:
      if (device.host_atomics) return state.hostcall.address();
      if (!launch.function->module->uses_hostcall()) return 0;
      return fail(hipErrorIllegalState,
                  "kernel {} uses printf, assert or malloc, which need PCIe atomics, and the link to device {} has "
                  "none. For printf, compile with -mprintf-kind=buffered",
                  demangle(launch.function->info.name), device.index)
          .loud();
  }
}

}  // namespace

uint64_t Launch::block_count() const {
  uint64_t count = 1;
  for (int axis = 0; axis < 3; ++axis) {
    count = checked_product(count, divide_up(threads(axis), block[axis])).value_or(UINT64_MAX);
  }
  return count;
}

uint32_t Launch::private_bytes() const {
  const uint32_t fixed = function->info.private_bytes;
  if (!function->info.dynamic_stack) return fixed;
  return std::max(fixed, std::min<uint32_t>(fixed + function->device.state<StreamState>().stack_bytes, kMaxStackBytes));
}

Result<hsa::DispatchPacket> Launch::encode(std::byte* space, Landing landing) const {
  const KernelInfo& kernel = function->info;
  write_parameters(*this, space);
  if (kernel.geometry_offset) write_geometry(*this, space + *kernel.geometry_offset);
  for (const auto [kind, offset, size] : kernel.hidden) {
    const uint64_t value = TRY(hidden_value(*this, kind));
    copy_argument(space + offset, &value, size);
  }

  const Device& device = function->device;
  if (device.takes_arguments_in_own_memory) {
    __builtin_ia32_sfence();
    if (landing == Landing::at_once) ArgumentMemory::wait_until_landed(space + kernel.argument_bytes);
    prefetch_after(space, encoded_bytes());
  }

  // Kernels need only see each other's writes. A timeline widens the acquire when anything else may have written, and a
  // marker publishes their writes further.
  const hsa::Scope acquire = device.acquires_system_always ? hsa::Scope::system : hsa::Scope::agent;
  hsa::DispatchPacket packet = {
      .header = hsa::packet_header(hsa::PacketType::dispatch, acquire, hsa::Scope::agent, !any_order),
      .private_bytes = private_bytes(),
      .shared_bytes = static_cast<uint32_t>(kernel.shared_bytes + shared_bytes),
      .kernel = function->descriptor,
      .arguments = address_of(space),
  };
  for (int axis = 0; axis < 3; ++axis) {
    packet.block[axis] = block[axis];
    packet.threads[axis] = threads(axis);
  }
  return packet;
}

}  // namespace coxa
