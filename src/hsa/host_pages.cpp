#include "hsa/host_pages.h"

#include <vector>

#include "base/bits.h"
#include "hsa/rocr.h"
#include "hsa/system.h"

namespace coxa::hsa {
namespace {

using Attribute = hsa_amd_svm_attribute_pair_t;

Status set(const SharedPages& pages, std::vector<Attribute> attributes) {
  return check(hsa_amd_svm_attributes_set(pages.start, pages.size, attributes.data(), attributes.size()),
               "set attributes of managed memory");
}

Result<Attribute> get(const SharedPages& pages, Attribute attribute) {
  TRY(check(hsa_amd_svm_attributes_get(pages.start, pages.size, &attribute, 1), "read attributes of managed memory"));
  return attribute;
}

}  // namespace

Result<LockedPages> LockedPages::lock(void* start, size_t size, uint64_t host_pool) {
  std::vector<hsa_agent_t> agents;
  for (const Device& device : devices()) agents.push_back({device.agent});
  void* for_devices = nullptr;
  if (hsa_amd_memory_lock_to_pool(start, size, agents.data(), agents.size(), {host_pool}, 0, &for_devices) !=
      HSA_STATUS_SUCCESS) {
    return invalid("the driver could not lock {} bytes at {}", size, start);
  }
  const auto unlock = [](uint64_t at, size_t) { hsa_amd_memory_unlock(pointer_to(at)); };
  return LockedPages{{address_of(start), size, unlock}, address_of(for_devices)};
}

Status SharedPages::open_to_all_devices() const {
  std::vector<Attribute> attributes;
  for (const Device& device : devices()) attributes.push_back({HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, device.agent});
  return set(*this, attributes);
}

Status SharedPages::open_in_place(uint64_t readers, bool writable) const {
  std::vector<Attribute> attributes = {{HSA_AMD_SVM_ATTRIB_READ_ONLY, !writable}};
  for (const Device& device : devices()) {
    const bool reads = readers >> device.index & 1;
    attributes.push_back(
        {reads ? HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE : HSA_AMD_SVM_ATTRIB_AGENT_NO_ACCESS, device.agent});
  }
  return set(*this, attributes);
}

Status SharedPages::set_read_mostly(bool on) const { return set(*this, {{HSA_AMD_SVM_ATTRIB_READ_MOSTLY, on}}); }

Status SharedPages::set_preferred(uint64_t agent) const {
  return set(*this, {{HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION, agent}});
}

Status SharedPages::set_in_place(uint64_t agent, bool on) const {
  return set(*this, {{on ? HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE : HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, agent}});
}

Status SharedPages::set_coarse(bool on) const {
  return set(*this, {{HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG,
                      on ? HSA_AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED : HSA_AMD_SVM_GLOBAL_FLAG_FINE_GRAINED}});
}

Status SharedPages::prefetch(uint64_t agent, const Signal* after, const Signal& done) const {
  const hsa_signal_t awaited = {after ? after->handle() : 0};
  return check(
      hsa_amd_svm_prefetch_async(start, size, {agent}, after ? 1 : 0, after ? &awaited : nullptr, {done.handle()}),
      "prefetch managed memory");
}

Result<bool> SharedPages::read_mostly() const {
  return TRY(get(*this, {HSA_AMD_SVM_ATTRIB_READ_MOSTLY, 0})).value != 0;
}

Result<uint64_t> SharedPages::preferred() const {
  return TRY(get(*this, {HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION, 0})).value;
}

Result<bool> SharedPages::in_place(uint64_t agent) const {
  return TRY(get(*this, {HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, agent})).attribute ==
         HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE;
}

Result<SharedPages::Coherence> SharedPages::coherence() const {
  switch (TRY(get(*this, {HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG, 0})).value) {
    case HSA_AMD_SVM_GLOBAL_FLAG_FINE_GRAINED:
      return Coherence::fine;
    case HSA_AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED:
      return Coherence::coarse;
    default:
      return Coherence::mixed;
  }
}

Result<uint64_t> SharedPages::last_prefetch() const {
  return TRY(get(*this, {HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION, 0})).value;
}

}  // namespace coxa::hsa
