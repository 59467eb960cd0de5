#include "rtc/comgr_library.h"

#include <hip/hiprtc.h>

#include <csignal>
#include <mutex>

namespace coxa::rtc {
namespace {

// LLVM keeps its options in globals, which comgr resets for every job.
std::mutex comgr_mutex;

// Version 3 closed the gaps in two enumerations, so neither version's header serves for both.
struct Numbers {
  int in_version_2, in_version_3;

  template <class Enum>
  Enum as(size_t major) const {
    return static_cast<Enum>(major == 2 ? in_version_2 : in_version_3);
  }
};
constexpr Numbers kLanguageHip = {4, 3};

// In the order of ComgrLibrary::Action.
constexpr struct {
  Numbers numbers;
  amd_comgr_data_kind_t input, product;
} kActions[] = {
    {{2, 2}, AMD_COMGR_DATA_KIND_SOURCE, AMD_COMGR_DATA_KIND_BC},               // COMPILE_SOURCE_TO_BC
    {{15, 12}, AMD_COMGR_DATA_KIND_SOURCE, AMD_COMGR_DATA_KIND_BC},             // COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC
    {{16, 13}, AMD_COMGR_DATA_KIND_SOURCE, AMD_COMGR_DATA_KIND_RELOCATABLE},    // COMPILE_SOURCE_TO_RELOCATABLE
    {{4, 3}, AMD_COMGR_DATA_KIND_BC, AMD_COMGR_DATA_KIND_BC},                   // LINK_BC_TO_BC
    {{6, 4}, AMD_COMGR_DATA_KIND_BC, AMD_COMGR_DATA_KIND_RELOCATABLE},          // CODEGEN_BC_TO_RELOCATABLE
    {{9, 7}, AMD_COMGR_DATA_KIND_RELOCATABLE, AMD_COMGR_DATA_KIND_EXECUTABLE},  // LINK_RELOCATABLE_TO_EXECUTABLE
};

template <class Handle>
struct Owned : Handle {
  explicit Owned(amd_comgr_status_t (*release)(Handle)) : Handle{}, release(release) {}
  Owned(const Owned&) = delete;
  ~Owned() {
    if (this->handle) release(*this);
  }

  amd_comgr_status_t (*release)(Handle);
};

}  // namespace

Result<ComgrLibrary> ComgrLibrary::adopt(RocmLibrary file) {
  ComgrLibrary comgr(std::move(file));
  const auto unusable = [&](const std::string& why) {
    return fail(HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE, "{} {}", in_quotes(comgr.file_.path), why);
  };
  auto* const get_version = comgr.file_.find<decltype(amd_comgr_get_version)>("amd_comgr_get_version");
  if (!get_version) return unusable("lacks amd_comgr_get_version");
  get_version(&comgr.major_, &comgr.minor_);
  if (comgr.major_ != 3 && (comgr.major_ != 2 || comgr.minor_ < 8)) {
    return unusable(format("is too {}: it is version {}, and versions 2.8 to 3.x serve",
                           comgr.major_ > 3 ? "new" : "old", comgr.version()));
  }
#define COXA_FIND(name)                                                             \
  comgr.name##_ = comgr.file_.find<decltype(amd_comgr_##name)>("amd_comgr_" #name); \
  if (!comgr.name##_) return unusable("lacks amd_comgr_" #name);
  COXA_COMGR_FUNCTIONS(COXA_FIND)
#undef COXA_FIND

  // comgr calls some of its own functions by name, and the loader gives it the program's copy of them first.
  Dl_info other = {};
  void* const global = dlsym(RTLD_DEFAULT, "amd_comgr_create_data");
  if (global && global != reinterpret_cast<void*>(comgr.create_data_) && dladdr(global, &other))
    return unusable(format("would call into {}, which the program has loaded", in_quotes(other.dli_fname)));
  return comgr;
}

Status ComgrLibrary::check(amd_comgr_status_t status) const {
  if (status == AMD_COMGR_STATUS_SUCCESS) return {};
  const char* reason = "";
  status_string_(status, &reason);
  const bool no_memory = status == AMD_COMGR_STATUS_ERROR_OUT_OF_RESOURCES;
  return fail(no_memory ? HIPRTC_ERROR_OUT_OF_MEMORY : HIPRTC_ERROR_INTERNAL_ERROR, "{} failed: {}",
              in_quotes(file_.path), reason);
}

bool ComgrLibrary::set_target(amd_comgr_action_info_t info, const std::string& target) const {
  return action_info_set_isa_name_(info, ("amdgcn-amd-amdhsa--" + target).c_str()) == AMD_COMGR_STATUS_SUCCESS;
}

bool ComgrLibrary::knows(const std::string& target) const {
  Owned info(destroy_action_info_);
  return create_action_info_(&info) == AMD_COMGR_STATUS_SUCCESS && set_target(info, target);
}

Status ComgrLibrary::add(amd_comgr_data_set_t set, amd_comgr_data_kind_t kind, const Input& input) const {
  Owned data(release_data_);
  TRY(check(create_data_(kind, &data)));
  TRY(check(set_data_(data, input.bytes.size(), input.bytes.data())));
  TRY(check(set_data_name_(data, input.name.c_str())));
  return check(data_set_add_(set, data));
}

// The set's first item of a kind, or nothing if it has none.
Result<std::string> ComgrLibrary::first_of(amd_comgr_data_set_t set, amd_comgr_data_kind_t kind) const {
  size_t count = 0, size = 0;
  TRY(check(action_data_count_(set, kind, &count)));
  if (count == 0) return std::string();
  Owned data(release_data_);
  TRY(check(action_data_get_data_(set, kind, 0, &data)));
  if (get_data_(data, &size, nullptr) != AMD_COMGR_STATUS_SUCCESS) return std::string();  // never filled
  std::string bytes(size, '\0');
  TRY(check(get_data_(data, &size, bytes.data())));
  return bytes;
}

Result<ComgrLibrary::Output> ComgrLibrary::run(Action action, const std::string& target,
                                               const std::vector<Input>& inputs,
                                               const std::vector<std::string>& options) const {
  const auto& about = kActions[static_cast<size_t>(action)];
  std::vector<const char*> pointers;
  pointers.reserve(options.size());
  for (const std::string& option : options) pointers.push_back(option.c_str());

  const std::scoped_lock lock(comgr_mutex);
  Owned info(destroy_action_info_);
  TRY(check(create_action_info_(&info)));
  if (!set_target(info, target))
    return fail(HIPRTC_ERROR_INVALID_OPTION, "comgr knows no target {}", in_quotes(target));
  TRY(check(action_info_set_option_list_(info, pointers.data(), pointers.size())));
  TRY(check(action_info_set_language_(info, kLanguageHip.as<amd_comgr_language_t>(major_))));
  TRY(check(action_info_set_logging_(info, true)));

  Owned input_set(destroy_data_set_), output_set(destroy_data_set_);
  TRY(check(create_data_set_(&input_set)));
  TRY(check(create_data_set_(&output_set)));
  for (const Input& input : inputs) TRY(add(input_set, about.input, input));

  // LLVM gives the thread a signal stack from the heap, which AddressSanitizer would try to unmap when the thread ends.
  stack_t signal_stack = {};
  sigaltstack(nullptr, &signal_stack);
  const auto status = do_action_(about.numbers.as<amd_comgr_action_kind_t>(major_), info, input_set, output_set);
  sigaltstack(&signal_stack, nullptr);
  Output output = {.log = TRY(first_of(output_set, AMD_COMGR_DATA_KIND_LOG))};
  if (status == AMD_COMGR_STATUS_SUCCESS) output.product = TRY(first_of(output_set, about.product));
  return output;
}

}  // namespace coxa::rtc
