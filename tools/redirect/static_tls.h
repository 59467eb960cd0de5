// With an audit library, the loader lays out threads' variables before it has seen the program's libraries. Those that
// need a fixed place, as jemalloc's and the sanitizers' do, must then fit in a reserve, which a tunable sets.
#pragma once

#include <link.h>

#include <cstddef>

namespace coxa::tools {

constexpr char kStaticTlsTunable[] = "glibc.rtld.optional_static_tls=";
// The reserve comes out of every thread's stack, so it starts small.
constexpr size_t kUsualStaticTls = 4096;

// Call it for each library that is loaded before the program starts. Once they outgrow the reserve, it starts the
// program again with a larger one.
void make_room_for_tls(const link_map& library);

}  // namespace coxa::tools
