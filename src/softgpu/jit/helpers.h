// What compiled code calls for the work that is not worth compiling. Each helper takes the wave and a buffer for a
// varying result, and then 64-bit values and the addresses of buffers.
#pragma once

#include <cstdint>

#include "softgpu/jit/abi.h"

namespace coxa::jit {

void read_register(cpu::Wave& wave, uint32_t* out, uint64_t number);
void write_register(cpu::Wave& wave, void* out, uint64_t number, const uint32_t* row);

// Code names a helper by its distance from this one, which is the same in every process.
inline uint64_t first_helper() { return reinterpret_cast<uintptr_t>(read_register); }

template <class Function>
uint64_t helper_offset(Function* function) {
  return reinterpret_cast<uintptr_t>(function) - first_helper();
}

// The operations of the abstract machine.
void gather_lanes(cpu::Wave& wave, uint32_t* out, const uint32_t* values, const uint32_t* sources);
void scatter_lanes(cpu::Wave& wave, uint32_t* out, const uint32_t* values, const uint32_t* targets, uint64_t exec);
void run_routine(cpu::Wave& wave, uint32_t* out, uint64_t routine, const uint32_t* a, const uint32_t* b,
                 const uint32_t* c);
uint64_t run_routine_once(cpu::Wave& wave, void* out, uint64_t routine, uint64_t a, uint64_t b, uint64_t c);
void use_image_unit(cpu::Wave& wave, void* out, const isa::ImageAccess& image);
void fence();
uint64_t read_clock(cpu::Wave& wave);
void interrupt(cpu::Wave& wave, void* out, uint64_t payload);
uint64_t signal(cpu::Wave& wave, void* out, uint64_t arrives);
uint64_t global_sync(cpu::Wave& wave, void* out, uint64_t request, uint64_t ticket, uint64_t pc);

// Accesses. Loads fill `out` as the site's layout says; `data` and `second` hold whole words, item after item.

// A regular access's pieces lie less than this far apart, or else it goes to its helper.
constexpr uint64_t kFarthestPiece = uint64_t{1} << 48;

// The access for a Site.
isa::Access on_spare_registers(isa::Access access);

// Takes (site, window, exec, base, piece stride, each lane's address or null if the pattern gives them), and opens the
// window. A store's data are in `out`.
uint64_t regular_helper(const Site& site);

// Takes (site, window, exec, base, indices, data, second). A lane's address is base + site.scale * its index.
uint64_t irregular_helper(const isa::Access& access, isa::Type index);

// Likewise for a load or store of private memory. Its indices have 32 bits.
uint64_t private_helper(const isa::Access& access);

// The regular helper of private memory at one offset.
void access_private_rows(cpu::Wave& wave, uint32_t* items, const Site& site, Window&, uint64_t exec, uint64_t offset);

void access_buffer(cpu::Wave& wave, void* out, const Site& site, Window&, uint64_t exec, const uint32_t* offsets,
                   const uint32_t* data, const uint32_t* second, uint64_t scalar_offset, const uint32_t* indices,
                   uint64_t descriptor_low, uint64_t descriptor_high);

}  // namespace coxa::jit
