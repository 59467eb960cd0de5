// Compiled to bitcode, and never linked: a call for each routine, with its number and its function.
#include "softgpu/isa/routine_functions.h"

namespace coxa::isa {

extern "C" void coxa_list_routines(void (*declare)(Routine, void*)) {
  routine::for_each([&]<Routine kRoutine, auto kFunction>() { declare(kRoutine, reinterpret_cast<void*>(kFunction)); });
}

}  // namespace coxa::isa
