#include "stream/builtin_kernels.h"

#include <algorithm>
#include <bit>

#include "library/library.h"
#include "stream/state.h"

extern "C" const std::byte coxa_kernel_bundle[];

namespace coxa {
namespace {

enum Which { copy, fill, word, wave_sync };
constexpr std::array kNames = {"coxa_copy", "coxa_fill", "coxa_word", "coxa_wave_sync"};

struct Builtins {
  const Ref<Library> library =
      make_ref<Library>(Library::Origin::linked, [] { return Image::borrow(coxa_kernel_bundle); });
};

// The usual message would have the user recompile a program that is not at fault.
Result<Ref<Module>> load(const Device& device) {
  Result<Ref<Module>> module = immortal<Builtins>().library->module(device);
  if (module.status().code() != hipErrorNoBinaryForGpu) return module;
  return fail(hipErrorNotSupported,
              "this build of Coxa has no copy and fill kernels for a {}, and a newer one is needed", device.target)
      .loud();
}

template <class Arguments>
Result<BuiltinLaunch> launch_of(const Device& device, Which which, const Arguments& arguments, Extent3 blocks,
                                uint32_t threads) {
  std::atomic<Function*>& function = device.state<StreamState>().builtin_kernels[which];
  if (!function.load(std::memory_order_acquire)) [[unlikely]] {
    function = TRY(TRY(load(device))->function(kNames[which])).get();
    notify(&Observer::own_code, function.load()->descriptor);
  }
  BuiltinLaunch builtin = {.shape = {.function = Ref(function.load()), .blocks = blocks, .block = {threads, 1, 1}}};
  static_assert(sizeof(arguments) <= sizeof(builtin.arguments));
  std::memcpy(builtin.arguments.data(), &arguments, sizeof(arguments));
  return builtin;
}

Result<BuiltinLaunch> transfer_launch(const Device& device, Which which, kernels::Transfer job, Box box,
                                      bool remote = false) {
  using kernels::kBlockThreads;
  // Tiles are as large as they can be while every compute unit still gets its fill of blocks.
  constexpr size_t kBlocksPerUnit = 32, kMinTile = 4 * kKiB, kMaxTile = kMiB;
  const size_t share = box.bytes() / (device.compute_units * kBlocksPerUnit);
  // A few waves fill a link, and more would only keep other streams' kernels out while they wait for it.
  constexpr size_t kRemoteBlocks = 64;
  const size_t remote_tile = remote ? std::bit_ceil(std::min(divide_up(box.bytes(), kRemoteBlocks), kGiB)) : 0;
  const size_t tile = std::max(std::clamp(std::bit_floor(share), kMinTile, kMaxTile), remote_tile);
  const size_t lanes =
      box.height == 1 ? kBlockThreads
                      : std::bit_ceil(std::min<size_t>(divide_up(box.width, kernels::kVectorBytes), kBlockThreads));
  const size_t tiles = divide_up(box.width, tile);
  if (std::max({tiles * kBlockThreads, box.height + kBlockThreads, box.depth}) > UINT32_MAX) {
    return invalid("a copy or fill of {}x{}x{} bytes is too large along one axis", box.width, box.height, box.depth);
  }
  job.width = box.width;
  job.height = box.height;
  job.tile_bytes = tile;
  job.lane_bits = std::countr_zero(lanes);
  const Extent3 blocks = {static_cast<uint32_t>(tiles),
                          static_cast<uint32_t>(divide_up(box.height, kBlockThreads / lanes)),
                          static_cast<uint32_t>(box.depth)};
  return launch_of(device, which, job, blocks, kBlockThreads);
}

}  // namespace

Result<BuiltinLaunch> copy_launch(const Device& device, const kernels::Rows& to, const kernels::Rows& from, Box box,
                                  bool remote) {
  return transfer_launch(device, copy, {.to = to, .from = from}, box, remote);
}

Result<BuiltinLaunch> fill_launch(const Device& device, const kernels::Rows& to, Box box, uint32_t pattern) {
  return transfer_launch(device, fill, {.to = to, .pattern = pattern}, box);
}

Result<BuiltinLaunch> word_launch(const Device& device, const kernels::Word& job) {
  return launch_of(device, word, job, {1, 1, 1}, 1);
}

Result<BuiltinLaunch> wave_sync_launch(const Device& device, uint32_t blocks) {
  return launch_of(device, wave_sync, blocks, {1, 1, 1}, 1);
}

}  // namespace coxa
