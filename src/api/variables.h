// Finding device variables, by host symbol or by name.
#pragma once

#include "api/call.h"

namespace coxa::api {

// `symbol` is the host's address of a __device__, __constant__ or __managed__ variable.
Result<Variable> symbol_on(const Device& device, const void* symbol);

// Checks the arguments of a call that looks a variable up by name. One output may be null.
Status check_variable_query(void** address, size_t* bytes, const char* name);
Status give_variable(void** address, size_t* bytes, const Variable& variable);

}  // namespace coxa::api
