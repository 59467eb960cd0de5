#include "hsa/executable.h"

#include <hsa/hsa_ven_amd_loader.h>

#include "hsa/fault.h"
#include "hsa/rocr.h"

namespace coxa::hsa {
namespace {

// Whatever the loader says of a code object, short of lacking memory, is the code object's fault.
Status check_code(hsa_status_t status, const char* action) {
  Status checked = check(status, action);
  if (checked.ok() || checked.code() == hipErrorOutOfMemory) return checked;
  return {hipErrorInvalidImage, std::string(checked.message())};
}

}  // namespace

Result<Executable> Executable::load(const Device& device, std::span<const std::byte> code_object) {
  Executable loaded(device.agent);
  hsa_code_object_reader_t reader = {};
  TRY(check(hsa_code_object_reader_create_from_memory(code_object.data(), code_object.size(), &reader),
            "read a code object"));
  loaded.reader_ = reader.handle;
  hsa_executable_t executable = {};
  TRY(check(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr, &executable),
            "create an executable"));
  loaded.executable_ = executable.handle;
  TRY(check_code(hsa_executable_load_agent_code_object(executable, {device.agent}, reader, nullptr, nullptr),
                 "load a code object"));
  TRY(check(hsa_executable_freeze(executable, nullptr), "finish loading a code object"));
  return loaded;
}

Executable::~Executable() {
  if (!health().ok()) return;  // a faulted queue may still hold its code
  if (executable_) hsa_executable_destroy({executable_});
  if (reader_) hsa_code_object_reader_destroy({reader_});
}

Result<uint64_t> Executable::address_of(const std::string& symbol) const {
  const hsa_agent_t agent = {agent_};
  hsa_executable_symbol_t found = {};
  TRY(check_code(hsa_executable_get_symbol_by_name({executable_}, symbol.c_str(), &agent, &found), "find a symbol"));
  hsa_symbol_kind_t kind = HSA_SYMBOL_KIND_VARIABLE;
  TRY(check(hsa_executable_symbol_get_info(found, HSA_EXECUTABLE_SYMBOL_INFO_TYPE, &kind), "read a symbol's kind"));
  uint64_t address = 0;
  TRY(check(hsa_executable_symbol_get_info(found,
                                           kind == HSA_SYMBOL_KIND_KERNEL ? HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT
                                                                          : HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS,
                                           &address),
            "read a symbol's address"));
  return address;
}

uint64_t Executable::base() const {
  struct Query {
    hsa_ven_amd_loader_1_01_pfn_t loader = {};
    uint64_t delta = 0;
  } query;
  if (hsa_system_get_major_extension_table(HSA_EXTENSION_AMD_LOADER, 1, sizeof(query.loader), &query.loader)) return 0;
  const auto ask = [](hsa_executable_t, hsa_loaded_code_object_t code, void* data) {
    auto& [loader, delta] = *static_cast<Query*>(data);
    return loader.hsa_ven_amd_loader_loaded_code_object_get_info(
        code, HSA_VEN_AMD_LOADER_LOADED_CODE_OBJECT_INFO_LOAD_DELTA, &delta);
  };
  query.loader.hsa_ven_amd_loader_executable_iterate_loaded_code_objects({executable_}, ask, &query);
  return query.delta;
}

}  // namespace coxa::hsa
