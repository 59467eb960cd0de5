// Finding device variables by their host symbols.
#include "api/call.h"
#include "library/registry.h"

namespace coxa::api {

Status check_variable_query(void** address, size_t* bytes, const char* name) {
  if (!address && !bytes) return invalid("both outputs are null");
  return name && *name ? Status() : invalid("the variable's name is null or empty");
}

Status give_variable(void** address, size_t* bytes, const Variable& variable) {
  if (address) *address = variable.address;
  if (bytes) *bytes = variable.size;
  return {};
}

Status hipGetSymbolAddress(Call call, void** address, const void* symbol) {
  TRY(require(address));
  return give(address, TRY(Registry::get().variable(symbol, call.device())).address);
}

Status hipGetSymbolSize(Call call, size_t* bytes, const void* symbol) {
  TRY(require(bytes));
  return give(bytes, TRY(Registry::get().variable(symbol, call.device())).size);
}

}  // namespace coxa::api
