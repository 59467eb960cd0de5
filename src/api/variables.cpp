#include "api/variables.h"

#include "library/registry.h"

namespace coxa::api {

Result<Variable> symbol_on(const Device& device, const void* symbol) {
  return Registry::get().variable(symbol, device);
}

Status check_variable_query(void** address, size_t* bytes, const char* name) {
  if (!address && !bytes) return fail(hipErrorInvalidValue, "both outputs are null");
  return name && *name ? Status() : fail(hipErrorInvalidValue, "the variable's name is null or empty");
}

Status give_variable(void** address, size_t* bytes, const Variable& variable) {
  if (address) *address = variable.address;
  if (bytes) *bytes = variable.size;
  return {};
}

Status hipGetSymbolAddress(Call call, void** address, const void* symbol) {
  TRY(require(address));
  return give(address, TRY(symbol_on(call.device(), symbol)).address);
}

Status hipGetSymbolSize(Call call, size_t* bytes, const void* symbol) {
  TRY(require(bytes));
  return give(bytes, TRY(symbol_on(call.device(), symbol)).size);
}

}  // namespace coxa::api
