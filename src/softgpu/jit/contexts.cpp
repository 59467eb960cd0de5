#include "softgpu/jit/contexts.h"

#include <cstring>
#include <new>
#include <utility>

#include "base/bits.h"
#include "softgpu/jit/helpers.h"

namespace coxa::jit {
namespace {

constexpr size_t kMostContexts = 256;

}  // namespace

UnitContext::UnitContext(const CompiledUnit& unit, cpu::Group& group)
    : unit_(unit),
      entry_(unit.code->entry),
      lines_(divide_up(unit.resources.argument_at(unit.resources.needs.argument_bytes), sizeof(Line))) {
  const Resources& resources = unit.resources;
  context() = {.group = &group,
               .lds = group.lds,
               .helpers = first_helper(),
               .tables = {resources.sites.data(), &context() + 1, resources.products.data(), resources.images.data()}};
  std::ranges::copy(std::as_bytes(std::span(resources.parameters)), lines_.data()->bytes + resources.parameter_at(0));
}

void UnitContext::close_windows() {
  Context& own = context();
  std::memset(&own + 1, 0, unit_.resources.sites.size() * sizeof(Window));
  generation_ = own.group->regions.generation();
  own.lds_bytes = own.group->lds_bytes;
}

void Contexts::prune(uint64_t code) {
  if (std::exchange(code_, code) != code || contexts_.size() > kMostContexts) contexts_.clear();
}

UnitContext* Contexts::find(const CompiledUnit* unit, cpu::Group& group) try {
  return unit ? &contexts_.try_emplace(unit, *unit, group).first->second : nullptr;
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace coxa::jit
