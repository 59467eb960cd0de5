// ROCR lasts as long as the process. This keeps it usable to the end, and keeps tools from reporting that.
#pragma once

#include "base/result.h"

namespace coxa::hsa {

// Once ROCR is open, and before it starts.
Status keep_rocr_to_the_end();

}  // namespace coxa::hsa
