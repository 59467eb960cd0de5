// Finds the source of a faulting instruction as a debugger would, so that it works for any ROCR client.
#pragma once

#include <cstdint>
#include <string>

namespace coxa::check {

// One indented line for each function around `pc`, each after a newline; empty if the code has no line table.
// `debug_map` is the address of ROCR's list of code objects, which it gives the driver.
std::string source_of_fault(uint64_t debug_map, uint64_t pc);

}  // namespace coxa::check
