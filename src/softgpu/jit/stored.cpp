#include "softgpu/jit/stored.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace coxa::jit {
namespace {

template <class T>
void put(std::string& bytes, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <class T>
void put(std::string& bytes, const std::vector<T>& values) {
  put(bytes, values.size());
  for (const T& value : values) put(bytes, value);
}

template <class T>
void take(std::string_view& bytes, T& value) {
  bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
}

template <class T>
void take(std::string_view& bytes, std::vector<T>& values) {
  size_t count = 0;
  take(bytes, count);
  values.resize(count);
  for (T& value : values) take(bytes, value);
}

template <class Visit>
void for_each_part(Resources& resources, Visit visit) {
  visit(resources.needs);
  visit(resources.parameters);
  visit(resources.sites);
  visit(resources.products);
  visit(resources.images);
}

void move_code(Resources& resources, uint64_t distance) {
  for (Site& site : resources.sites) site.access.pc += distance;
  for (isa::ImageAccess& image : resources.images) image.access.pc += distance;
}

}  // namespace

std::string describe(const Unit& unit) {
  std::string bytes;
  put(bytes, unit.kernel.has_value());
  if (const std::optional<KernelShape>& kernel = unit.kernel) {
    put(bytes, kernel->item_ids);
    put(bytes, kernel->workgroup_registers);
    put(bytes, std::array<size_t, 4>{kernel->lds_bytes, kernel->argument_register, kernel->argument_bytes,
                                     kernel->known_arguments.size()});
    for (const auto [offset, word] : kernel->known_arguments) put(bytes, std::array{offset, word});
  }
  return bytes + unit.fingerprint;
}

std::string store(Resources resources, const Unit& unit) {
  for (uint64_t& parameter : resources.parameters)
    parameter = std::ranges::find(unit.addresses, parameter) - unit.addresses.begin();
  move_code(resources, -unit.blocks[0].code.start.pc);
  std::string bytes;
  for_each_part(resources, [&](const auto& part) { put(bytes, part); });
  return bytes;
}

Resources restore(std::string_view bytes, const Unit& unit) {
  Resources resources;
  for_each_part(resources, [&](auto& part) { take(bytes, part); });
  for (uint64_t& parameter : resources.parameters) parameter = unit.addresses.at(parameter);
  move_code(resources, unit.blocks[0].code.start.pc);
  return resources;
}

}  // namespace coxa::jit
