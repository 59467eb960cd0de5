#include "memory/physical_memory.h"

#include <mutex>
#include <optional>

#include "hsa/host_nodes.h"
#include "memory/heap.h"

namespace coxa {
namespace {

bool is_uncached(const hipMemAllocationProp& properties) { return properties.type == hipMemAllocationTypeUncached; }

hipMemAllocationProp as_imported(hipMemLocation location) {
  hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned, .location = location};
  properties.requestedHandleTypes = hipMemHandleTypePosixFileDescriptor;
  return properties;
}

Status check_svm(const Device& device) {
  if (device.svm) return {};
  return fail(hipErrorNotSupported, "physical memory on the host needs a newer ROCR, or a driver that supports SVM")
      .loud();
}

}  // namespace

Result<Ref<PhysicalMemory>> PhysicalMemory::on_device(const Device& device, size_t size,
                                                      const hipMemAllocationProp& properties) {
  // On gfx120x ROCR has no uncached pool, and takes no flag for virtual memory. AMD's runtime gives ordinary memory
  // too.
  const uint64_t pool = is_uncached(properties) && device.pools.uncached ? device.pools.uncached : device.pools.coarse;
  hsa::PhysicalMemory memory =
      TRY(with_room_made(device, size, [&] { return hsa::PhysicalMemory::create(device, size, pool); }));
  return make_ref<PhysicalMemory>(std::move(memory), device, properties);
}

Result<Ref<PhysicalMemory>> PhysicalMemory::on_host_node(const Device& current, uint32_t node, size_t size,
                                                         const hipMemAllocationProp& properties) {
  if (size > host_memory_bytes()) return fail(hipErrorOutOfMemory, "{} bytes are more than the host has", size);
  const MemoryPools pools = hsa::HostNode::at(node).pools;
  if (const uint64_t pool = is_uncached(properties) || !pools.fine ? pools.uncached : pools.fine) {
    Result<hsa::PhysicalMemory> memory = hsa::PhysicalMemory::create_on_host(size, pool);
    if (memory.ok()) return make_ref<PhysicalMemory>(*std::move(memory), current, properties);
    // That is how a ROCR refuses whose handles are only for devices' memory, as those of ROCm 6 are.
    if (memory.status().code() != hipErrorInvalidValue) return std::move(memory).status();
  }
  TRY(check_svm(current));
  const hipMemLocation on_node = {hipMemLocationTypeHostNuma, static_cast<int>(node)};
  const bool anywhere = properties.location.type == hipMemLocationTypeHost;
  HostFile file = TRY(HostFile::create(size, node, anywhere ? properties.location : on_node));
  return make_ref<PhysicalMemory>(std::move(file), current, properties);
}

Result<Ref<PhysicalMemory>> PhysicalMemory::import(const Device& current, int descriptor) {
  if (std::optional<HostFile> file = TRY(HostFile::import(descriptor))) {
    TRY(check_svm(current));
    const hipMemAllocationProp properties = as_imported(file->location);
    return make_ref<PhysicalMemory>(*std::move(file), current, properties, true);
  }
  hsa::PhysicalMemory memory = TRY(hsa::PhysicalMemory::import(descriptor));
  const Device& owner = *memory.owner;
  return make_ref<PhysicalMemory>(std::move(memory), owner, as_imported({hipMemLocationTypeDevice, owner.index}), true);
}

PhysicalMemory::Handle PhysicalMemory::retain() {
  const std::scoped_lock lock(lock_);
  if (retained_++ == 0) handle_ = Handles<PhysicalMemory>::insert(Ref(this));
  return handle_;
}

void PhysicalMemory::release() {
  Ref<PhysicalMemory> listed;
  const std::scoped_lock lock(lock_);
  if (retained_ == 0) return;
  if (--retained_ == 0) listed = Handles<PhysicalMemory>::erase(handle_);
}

size_t PhysicalMemory::size() const {
  return std::visit([](const Owned& memory) { return memory.size(); }, storage);
}

Result<int> PhysicalMemory::export_descriptor() const {
  return std::visit([](const auto& memory) { return memory.export_descriptor(); }, storage);
}

}  // namespace coxa
