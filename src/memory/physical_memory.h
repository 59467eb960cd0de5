// Memory with no address, which the program maps by hand.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <utility>
#include <variant>

#include "base/handles.h"
#include "memory/host_file.h"

namespace coxa {

// Its handle lives while the program has retained it more often than released it; its mappings keep the memory.
class PhysicalMemory : public RefCounted {
 public:
  using Handle = hipMemGenericAllocationHandle_t;
  using Storage = std::variant<hsa::PhysicalMemory, HostFile>;
  static constexpr HandleKind kKind = HandleKind::physical_memory;

  static Result<Ref<PhysicalMemory>> on_device(const Device& device, size_t size,
                                               const hipMemAllocationProp& properties);
  static Result<Ref<PhysicalMemory>> on_host_node(const Device& current, uint32_t node, size_t size,
                                                  const hipMemAllocationProp& properties);
  // The descriptor stays the caller's.
  static Result<Ref<PhysicalMemory>> import(const Device& current, int descriptor);

  PhysicalMemory(Storage storage, const Device& device, const hipMemAllocationProp& properties, bool imported = false)
      : storage(std::move(storage)), device(device), properties(properties), imported(imported) {}

  Handle retain();
  void release();

  size_t size() const;
  bool on_host() const { return properties.location.type != hipMemLocationTypeDevice; }
  // Null if it is a HostFile.
  const hsa::PhysicalMemory* in_driver() const { return std::get_if<hsa::PhysicalMemory>(&storage); }
  // A new file descriptor, for the caller to close.
  Result<int> export_descriptor() const;

  const Storage storage;
  const Device& device;  // whose memory it is, or which was current when the host's was made
  const hipMemAllocationProp properties;
  const bool imported;

 private:
  SpinLock lock_;
  size_t retained_ = 0;
  Handle handle_ = nullptr;
};

}  // namespace coxa
