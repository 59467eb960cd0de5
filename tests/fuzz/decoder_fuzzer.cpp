// Any words as machine code, through the decoder and the definitions. The first two choose the target and the mode.
#include <cstring>
#include <vector>

#include "softgpu/isa/translate.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  using namespace coxa;
  using namespace coxa::isa;
  std::vector<uint32_t> words(size / 4);
  if (words.size() < 3) return -1;
  std::memcpy(words.data(), data, 4 * words.size());
  const Target target = kRunnableTargets[words[0] % kRunnableTargets.size()];
  const Mode mode = {words[1] &
                     (Mode::kSettable | (info(target).has_wave32() ? Mode::kWave32 : 15u << Mode::kIndexedShift))};
  translate(target, {0, mode}, std::span(words).subspan(2));
  return 0;
}
