// Changes what a library exports, before anything is bound to it.
#pragma once

#include <link.h>

namespace coxa::tools {

// Gives the function that `name` was, or null if it was none.
//
// la_symbind64 would do as much. But its mere presence makes glibc 2.36 call a program's own malloc before the C
// library is ready, and jemalloc, for one, then aborts.
void* replace_export(const link_map& library, const char* name, void* replacement);

}  // namespace coxa::tools
