// comgr, ROCm's in-process clang and lld, in either of its versions 2 and 3. The only code that calls it.
#pragma once

#include <amd_comgr/amd_comgr.h>

#include <string>
#include <vector>

#include "base/result.h"
#include "base/rocm_library.h"

#define COXA_COMGR_FUNCTIONS(EACH)  \
  EACH(status_string)               \
  EACH(create_data)                 \
  EACH(release_data)                \
  EACH(set_data)                    \
  EACH(set_data_name)               \
  EACH(get_data)                    \
  EACH(create_data_set)             \
  EACH(destroy_data_set)            \
  EACH(data_set_add)                \
  EACH(action_data_count)           \
  EACH(action_data_get_data)        \
  EACH(create_action_info)          \
  EACH(destroy_action_info)         \
  EACH(action_info_set_isa_name)    \
  EACH(action_info_set_option_list) \
  EACH(action_info_set_language)    \
  EACH(action_info_set_logging)     \
  EACH(do_action)

namespace coxa::rtc {

// Any thread; actions run one at a time.
class ComgrLibrary {
 public:
  // The first leaves the device libraries out.
  enum class Action {
    compile_alone,
    compile_to_bitcode,
    compile_to_object,
    link_bitcode,
    generate_object,
    link_objects
  };
  struct Input {
    std::string name;  // a plain file name: comgr writes the bytes to disk under it
    std::string_view bytes;
  };
  struct Output {
    std::string product;  // empty if the action failed
    std::string log;
  };

  // A failure names the file and what is wrong with it.
  static Result<ComgrLibrary> adopt(RocmLibrary file);

  const RocmLibrary& file() const { return file_; }
  std::string version() const { return format("{}.{}", major_, minor_); }

  bool knows(const std::string& target) const;
  Result<Output> run(Action action, const std::string& target, const std::vector<Input>& inputs,
                     const std::vector<std::string>& options) const;

 private:
  explicit ComgrLibrary(RocmLibrary file) : file_(std::move(file)) {}

  Status check(amd_comgr_status_t status) const;
  bool set_target(amd_comgr_action_info_t info, const std::string& target) const;
  Status add(amd_comgr_data_set_t set, amd_comgr_data_kind_t kind, const Input& input) const;
  Result<std::string> first_of(amd_comgr_data_set_t set, amd_comgr_data_kind_t kind) const;

  RocmLibrary file_;
  size_t major_ = 0, minor_ = 0;
#define COXA_DECLARE(name) decltype(amd_comgr_##name)* name##_ = nullptr;
  COXA_COMGR_FUNCTIONS(COXA_DECLARE)
#undef COXA_DECLARE
};

}  // namespace coxa::rtc
