// The table of targets, by the names that the driver uses.
#pragma once

#include "base/targets.h"

namespace coxa::isa {

using coxa::info;
using coxa::kTargets;
using coxa::Target;
using coxa::TargetInfo;

}  // namespace coxa::isa
