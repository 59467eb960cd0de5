#include "softgpu/check/barriers.h"

#include <bit>

#include "base/bits.h"
#include "base/text.h"

namespace coxa::check {

void Barriers::begin(const cpu::Group& group) {
  *this = {};
  threads_ = group.size[0] * group.size[1] * group.size[2];
}

void Barriers::arrive(const cpu::Wave& wave, Stamp now) {
  const uint64_t lanes = low_bits(std::min(wave.lanes, threads_ - wave.index * wave.lanes));
  now.aim(0, std::countr_zero(wave.exec()) % wave.lanes, 1);
  if (first_.operation == 0) first_ = now;
  if (now.site != first_.site) {
    elsewhere_ = now;
    return;
  }
  arrived_ += std::popcount(lanes & wave.exec());
  left_out_ += std::popcount(lanes & ~wave.exec());
}

std::optional<Finding> Barriers::open() {
  std::optional<Finding> finding;
  if (arrived_ != threads_) [[unlikely]] {
    const char* rest = elsewhere_.operation != 0 ? "others wait at a different one"
                       : left_out_ != 0          ? "others take another branch, or have returned"
                                                 : "the others have ended without it";
    finding = {.kind = Finding::Kind::barrier,
               .access = {first_},
               .earlier = {elsewhere_},
               .detail = format("{} of the block's {} threads come to this barrier; {}", arrived_, threads_, rest)};
  }
  arrived_ = left_out_ = 0;
  first_ = elsewhere_ = {};
  return finding;
}

}  // namespace coxa::check
