#include "rtc/comgr.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <mutex>

namespace coxa::rtc {
namespace {

// LLVM keeps its options in globals, which comgr resets for every job.
std::mutex comgr_mutex;

Status check(amd_comgr_status_t status) {
  if (status == AMD_COMGR_STATUS_SUCCESS) return {};
  const char* reason = "";
  amd_comgr_status_string(status, &reason);
  const bool no_memory = status == AMD_COMGR_STATUS_ERROR_OUT_OF_RESOURCES;
  return fail(no_memory ? HIPRTC_ERROR_OUT_OF_MEMORY : HIPRTC_ERROR_INTERNAL_ERROR, "comgr failed: {}", reason);
}

template <class Handle, amd_comgr_status_t (*release)(Handle)>
struct Owned : Handle {
  Owned() : Handle{} {}
  Owned(const Owned&) = delete;
  ~Owned() {
    if (this->handle) release(*this);
  }
};
using Data = Owned<amd_comgr_data_t, amd_comgr_release_data>;
using DataSet = Owned<amd_comgr_data_set_t, amd_comgr_destroy_data_set>;
using ActionInfo = Owned<amd_comgr_action_info_t, amd_comgr_destroy_action_info>;

Status fill(DataSet& set, const std::vector<Input>& inputs) {
  TRY(check(amd_comgr_create_data_set(&set)));
  for (const Input& input : inputs) {
    Data data;
    TRY(check(amd_comgr_create_data(input.kind, &data)));
    TRY(check(amd_comgr_set_data(data, input.bytes.size(), input.bytes.data())));
    TRY(check(amd_comgr_set_data_name(data, input.name.c_str())));
    TRY(check(amd_comgr_data_set_add(set, data)));
  }
  return {};
}

// The set's first item of a kind, or nothing if it has none.
Result<std::string> first_of(const DataSet& set, amd_comgr_data_kind_t kind) {
  size_t count = 0, size = 0;
  TRY(check(amd_comgr_action_data_count(set, kind, &count)));
  if (count == 0) return std::string();
  Data data;
  TRY(check(amd_comgr_action_data_get_data(set, kind, 0, &data)));
  if (amd_comgr_get_data(data, &size, nullptr) != AMD_COMGR_STATUS_SUCCESS) return std::string();  // never filled
  std::string bytes(size, '\0');
  TRY(check(amd_comgr_get_data(data, &size, bytes.data())));
  return bytes;
}

Status describe(ActionInfo& info, const std::string& target, const std::vector<std::string>& options) {
  TRY(check(amd_comgr_create_action_info(&info)));
  if (amd_comgr_action_info_set_isa_name(info, ("amdgcn-amd-amdhsa--" + target).c_str()) != AMD_COMGR_STATUS_SUCCESS)
    return fail(HIPRTC_ERROR_INVALID_OPTION, "this compiler knows no target {}", in_quotes(target));
  std::vector<const char*> pointers;
  for (const std::string& option : options) pointers.push_back(option.c_str());
  TRY(check(amd_comgr_action_info_set_option_list(info, pointers.data(), pointers.size())));
  TRY(check(amd_comgr_action_info_set_language(info, AMD_COMGR_LANGUAGE_HIP)));
  return check(amd_comgr_action_info_set_logging(info, true));
}

std::vector<std::string> llvm_options_among(const std::vector<std::string>& options) {
  std::vector<std::string> found;
  for (size_t i = 0; i < options.size(); ++i) {
    if (options[i].starts_with("-mllvm") || (i > 0 && options[i - 1] == "-mllvm")) found.push_back(options[i]);
  }
  return found;
}

// LLVM ends the process when it meets an -mllvm option that it does not know, so a child process meets them first,
// on an empty source. Call with comgr_mutex held.
Status try_llvm_options(const std::string& target, std::vector<std::string> options) {
  if (options.empty()) return {};
  const std::string shown = join(options, " ");
  options.insert(options.end(), {"-nogpuinc", "-nogpulib", "-fsyntax-only"});
  ActionInfo info;
  DataSet inputs, outputs;
  TRY(describe(info, target, options));
  TRY(fill(inputs, {{AMD_COMGR_DATA_KIND_SOURCE, "empty.hip", "\n"}}));
  TRY(fill(outputs, {}));

  const pid_t child = fork();
  if (child == 0) {
    std::atexit([] { _exit(1); });  // runs first, so the program's own exit handlers never do
    amd_comgr_do_action(AMD_COMGR_ACTION_COMPILE_SOURCE_TO_BC, info, inputs, outputs);
    _exit(0);
  }
  int status = 0;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0 ? Status() : fail(HIPRTC_ERROR_INVALID_OPTION, "LLVM rejects the options {}", in_quotes(shown));
}

}  // namespace

Result<std::string> Toolchain::run(amd_comgr_action_kind_t action, const std::vector<Input>& inputs,
                                   const std::vector<std::string>& options, amd_comgr_data_kind_t product) {
  const std::scoped_lock lock(comgr_mutex);
  TRY(try_llvm_options(target_, llvm_options_among(options)));
  ActionInfo info;
  DataSet input_set, output_set;
  TRY(describe(info, target_, options));
  TRY(fill(input_set, inputs));
  TRY(fill(output_set, {}));

  const amd_comgr_status_t status = amd_comgr_do_action(action, info, input_set, output_set);
  const std::string said = TRY(first_of(output_set, AMD_COMGR_DATA_KIND_LOG));
  log_ += said;
  std::string bytes = TRY(first_of(output_set, product));
  if (status == AMD_COMGR_STATUS_SUCCESS && !bytes.empty()) return bytes;
  if (!said.empty()) return Status(failure_);
  return fail(failure_, "the compiler gave neither a result nor a message; check the options and the inputs");
}

Result<std::string> Toolchain::compile_to_object(const std::string& source, const std::vector<std::string>& options) {
  return run(AMD_COMGR_ACTION_COMPILE_SOURCE_TO_RELOCATABLE, {{AMD_COMGR_DATA_KIND_SOURCE, "program.hip", source}},
             options, AMD_COMGR_DATA_KIND_RELOCATABLE);
}

Result<std::string> Toolchain::compile_to_bitcode(const std::string& source, const std::vector<std::string>& options) {
  return run(AMD_COMGR_ACTION_COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC,
             {{AMD_COMGR_DATA_KIND_SOURCE, "program.hip", source}}, options, AMD_COMGR_DATA_KIND_BC);
}

Result<std::string> Toolchain::link_bitcode(const std::vector<Input>& inputs) {
  return run(AMD_COMGR_ACTION_LINK_BC_TO_BC, inputs, {}, AMD_COMGR_DATA_KIND_BC);
}

Result<std::string> Toolchain::generate_object(const std::string& bitcode, const std::vector<std::string>& options) {
  return run(AMD_COMGR_ACTION_CODEGEN_BC_TO_RELOCATABLE, {{AMD_COMGR_DATA_KIND_BC, "program.bc", bitcode}}, options,
             AMD_COMGR_DATA_KIND_RELOCATABLE);
}

Result<std::string> Toolchain::link_code_object(const std::string& object) {
  return run(AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE, {{AMD_COMGR_DATA_KIND_RELOCATABLE, "program.o", object}},
             {}, AMD_COMGR_DATA_KIND_EXECUTABLE);
}

}  // namespace coxa::rtc
