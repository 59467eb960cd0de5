// A comgr 3: it takes version 3's numbers, and has the real comgr 2 do the work. STAND_IN_COMGR_VERSION makes it
// claim another version.
#include <amd_comgr/amd_comgr.h>
#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace {

std::atomic<int> actions = 0;

void* real(const char* name) {
  static void* const library = dlopen(PREFIX "/lib/libamd_comgr.so.2", RTLD_NOW);
  return dlsym(library, name);
}

amd_comgr_action_kind_t in_version_2(int action) {
  switch (action) {
    case 0x2:
      return AMD_COMGR_ACTION_COMPILE_SOURCE_TO_BC;
    case 0x3:
      return AMD_COMGR_ACTION_LINK_BC_TO_BC;
    case 0x4:
      return AMD_COMGR_ACTION_CODEGEN_BC_TO_RELOCATABLE;
    case 0x7:
      return AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE;
    case 0xc:
      return AMD_COMGR_ACTION_COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC;
    case 0xd:
      return AMD_COMGR_ACTION_COMPILE_SOURCE_TO_RELOCATABLE;
    default:
      std::fprintf(stderr, "HIPRTC has no use for comgr 3's action %d\n", action);
      std::abort();
  }
}

}  // namespace

#define REAL(name) reinterpret_cast<decltype(&amd_comgr_##name)>(real("amd_comgr_" #name))
#define FORWARD(name, parameters, ...) \
  amd_comgr_status_t amd_comgr_##name parameters { return REAL(name)(__VA_ARGS__); }

using Data = amd_comgr_data_t;
using Set = amd_comgr_data_set_t;
using Kind = amd_comgr_data_kind_t;
using Info = amd_comgr_action_info_t;

// clang-format off
FORWARD(status_string, (amd_comgr_status_t status, const char** text), status, text)
FORWARD(create_data, (Kind kind, Data* data), kind, data)
FORWARD(release_data, (Data data), data)
FORWARD(set_data, (Data data, size_t size, const char* bytes), data, size, bytes)
FORWARD(set_data_name, (Data data, const char* name), data, name)
FORWARD(get_data, (Data data, size_t* size, char* bytes), data, size, bytes)
FORWARD(create_data_set, (Set* set), set)
FORWARD(destroy_data_set, (Set set), set)
FORWARD(data_set_add, (Set set, Data data), set, data)
FORWARD(action_data_count, (Set set, Kind kind, size_t* count), set, kind, count)
FORWARD(action_data_get_data, (Set set, Kind kind, size_t index, Data* data), set, kind, index, data)
FORWARD(create_action_info, (Info* info), info)
FORWARD(destroy_action_info, (Info info), info)
FORWARD(action_info_set_isa_name, (Info info, const char* name), info, name)
FORWARD(action_info_set_option_list, (Info info, const char** options, size_t count), info, options, count)
FORWARD(action_info_set_logging, (Info info, bool logging), info, logging)
// clang-format on

void amd_comgr_get_version(size_t* major, size_t* minor) {
  const char* claimed = std::getenv("STAND_IN_COMGR_VERSION");
  std::sscanf(claimed ? claimed : "3.0", "%zu.%zu", major, minor);
}

amd_comgr_status_t amd_comgr_action_info_set_language(Info info, amd_comgr_language_t language) {
  if (language != 3) std::abort();
  return REAL(action_info_set_language)(info, AMD_COMGR_LANGUAGE_HIP);
}

amd_comgr_status_t amd_comgr_do_action(amd_comgr_action_kind_t action, Info info, Set input, Set output) {
  ++actions;
  return REAL(do_action)(in_version_2(action), info, input, output);
}

extern "C" int stand_in_actions() { return actions; }
