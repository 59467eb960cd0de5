// Buffer objects: allocating them, mapping them for GPUs and for the host, and sharing them between processes.
#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "softgpu/cpu/grace_period.h"
#include "softgpu/device/kfd.h"
#include "softgpu/device/pages.h"
#include "softgpu/driver/card_pages.h"
#include "softgpu/driver/gpus.h"

namespace coxa::softgpu {

// Any thread may call. Whatever unmaps memory returns only once no GPU can still touch it.
class Buffers {
 public:
  Buffers(const Gpus& gpus, const cpu::GracePeriod& grace, CardPages& card_pages);

  Status allocate(kfd::AllocateMemory& args);
  Status free(uint64_t handle);

  // At the address that the buffer was made with.
  Status map(kfd::MapMemory& args);
  Status unmap(kfd::MapMemory& args);

  // libdrm's way: a part of the buffer, at any address, for the GPU that imported it. `protection` is as for mmap.
  Status map_at(uint64_t handle, uint64_t offset, uint64_t size, uint64_t address, int protection);
  Status unmap_at(uint64_t handle, uint64_t address);

  // What to pass to mmap on a device file, and that call itself.
  static uint64_t mmap_offset(uint64_t handle) { return handle * Gpu::kDoorbellBytes; }
  static uint64_t doorbell_mmap_offset(const Gpu& gpu) { return mmap_offset(gpu.model.index + 1); }
  Result<void*> map_for_host(void* address, size_t size, int protection, int flags, uint64_t offset);

  // Where the host can reach an imported buffer until it is freed.
  Result<void*> host_view(uint64_t handle);

  // A shared buffer's label has what libdrm's users keep with it, as any process last set that.
  Result<Label> label(uint64_t handle);
  Status set_metadata(uint64_t handle, const Metadata& metadata);

  Status export_dmabuf(kfd::ExportDmabuf& args);
  Status describe_dmabuf(kfd::DmabufInfo& args) const;
  Status import_dmabuf(kfd::ImportDmabuf& args);
  Status export_ipc(kfd::ExportIpc& args);
  Status import_ipc(kfd::ImportIpc& args);

 private:
  struct Mapping {
    Gpu* gpu;
    uint64_t address;
    bool reachable = true;  // false if it was mapped with no rights

    bool operator==(const Mapping& other) const { return gpu == other.gpu && address == other.address; }
  };
  struct Buffer {
    Gpu* gpu;
    uint64_t address;  // zero if it has none of its own
    uint64_t size;
    uint64_t host;
    bool cached;                   // coarse-grained, and not an import, which a GPU might reach at two addresses
    uint32_t flags;                // as allocated
    std::shared_ptr<Pages> pages;  // null for the process's own memory
    std::vector<Mapping> mappings;
  };

  Result<std::shared_ptr<Pages>> make_pages(const kfd::AllocateMemory& args, Gpu& gpu);
  uint32_t local_gpu_id(uint32_t exported_id) const;

  // These need the lock.
  uint64_t add(Buffer buffer);
  Result<Buffer*> find(uint64_t handle);
  Result<Pages*> share(uint64_t handle);
  Result<uint64_t> import(const Label& label, int fd, uint32_t gpu_id, uint64_t address);
  Status add_mapping(Buffer& buffer, Gpu& gpu, Translation range) const;
  bool remove_mapping(Buffer& buffer, const Mapping& mapping);

  const Gpus& gpus_;
  const cpu::GracePeriod& grace_;
  CardPages& card_pages_;
  Budget system_memory_;

  std::mutex mutex_;
  std::unordered_map<uint64_t, Buffer> buffers_;
  std::unordered_map<uint64_t, std::weak_ptr<Pages>> shared_;  // by key, so that an import finds pages already here
  uint64_t next_handle_;
};

}  // namespace coxa::softgpu
