// Launches of the runtime's own kernels, which load on a device when first needed there.
#pragma once

#include "stream/kernels/arguments.h"
#include "stream/transfer.h"

namespace coxa {

// Never unloaded. A failed load is tried again, since memory may only have been short.
using BuiltinKernels = std::array<std::atomic<Function*>, 4>;

// The addresses are the device's, and the box is not empty. A `remote` copy has a side across a link.
Result<BuiltinLaunch> copy_launch(const Device& device, const kernels::Rows& to, const kernels::Rows& from, Box box,
                                  bool remote = false);
Result<BuiltinLaunch> fill_launch(const Device& device, const kernels::Rows& to, Box box, uint32_t pattern);
Result<BuiltinLaunch> word_launch(const Device& device, const kernels::Word& word);
// Sets up the global wave sync unit's barrier for a grid. It must run on the cooperative queue.
Result<BuiltinLaunch> wave_sync_launch(const Device& device, uint32_t blocks);

}  // namespace coxa
