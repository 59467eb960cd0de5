#include "softgpu/isa/engine.h"

#include "base/text.h"
#include "softgpu/isa/ir.h"
#include "softgpu/isa/memory.h"

namespace coxa::isa {

void describe_access(Fault& fault, const Access* access) {
  fault.write = access && access->writes();
  fault.system_atomic = access && access->system_scope;
  if (!access) {
    fault.detail = "read of the kernel's code, descriptor or arguments";
    return;
  }
  const char* verb = access->kind == Access::Kind::atomic ? "atomic update" : access->writes() ? "store" : "load";
  const bool in_private = fault.address >> 32 == kPrivateAperture >> 32;
  fault.detail = format("{} of {} byte{}{}", verb, access->bytes, access->bytes == 1 ? "" : "s",
                        in_private ? " beyond the work-item's stack (if it recurses, raise hipLimitStackSize)" : "");
}

}  // namespace coxa::isa
