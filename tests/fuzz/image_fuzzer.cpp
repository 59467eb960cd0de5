// Any bytes as an image: a bundle, a compressed bundle or an ELF file.
#include "library/bundle.h"
#include "library/image.h"

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, size_t size) {
  const coxa::Bytes bytes(data, size);
  if (coxa::Bundle::has_magic(bytes)) (void)coxa::Bundle::measure(bytes);
  const coxa::Image image({bytes});
  (void)image.targets();
  for (const char* target : {"gfx942:sramecc+:xnack-", "gfx1100"}) (void)image.code_for(target);
  return 0;
}
