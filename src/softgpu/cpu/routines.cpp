#include "softgpu/cpu/routines.h"

#include <algorithm>
#include <utility>

#include "softgpu/cpu/lanes.h"
#include "softgpu/isa/routine_functions.h"

namespace coxa::cpu {
namespace {

template <auto kFunction, class Result, class... Args, size_t... kIndex>
[[gnu::always_inline]] inline void map_lanes(Result (*)(Args...), std::index_sequence<kIndex...>, uint32_t* out,
                                             std::array<const uint32_t*, 3> in) {
#pragma clang loop vectorize(assume_safety) vectorize_width(8) unroll(disable)
  for (uint32_t lane = 0; lane < kHalfWave; ++lane) {
    [[clang::always_inline]] store_lane(out, lane, kFunction(load_lane<Args>(in[kIndex], lane)...));
  }
}

template <auto kFunction>
constexpr HostRoutine kHostRoutine = {
    LaneFunction<kFunction>::kType, LaneFunction<kFunction>::on_bits,
    [](uint32_t* out, const uint32_t* a, const uint32_t* b, const uint32_t* c) {
      map_lanes<kFunction>(kFunction, std::make_index_sequence<LaneFunction<kFunction>::kArity>{}, out, {a, b, c});
    }};

constexpr auto kHostRoutines = [] {
  std::array<HostRoutine, static_cast<size_t>(Routine::count)> all{};
  routine::for_each([&]<Routine kRoutine, auto kFunction>() {
    static_assert(result_of(kRoutine) == LaneFunction<kFunction>::kType);
    all[static_cast<size_t>(kRoutine)] = kHostRoutine<kFunction>;
  });
  return all;
}();
static_assert(std::ranges::count(kHostRoutines, Type::none, &HostRoutine::result) == 0, "a routine has no function");

}  // namespace

const HostRoutine& host_routine(Routine routine) { return kHostRoutines[static_cast<size_t>(routine)]; }

}  // namespace coxa::cpu
