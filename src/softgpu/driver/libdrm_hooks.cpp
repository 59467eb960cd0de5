// Serves ROCR's calls to libdrm: what each GPU is, and the buffers of its virtual memory API.
#include <dlfcn.h>
#include <fcntl.h>
#include <libdrm/amdgpu.h>
#include <libdrm/amdgpu_drm.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "softgpu/driver/driver.h"
#include "softgpu/driver/hooks.h"

namespace coxa::softgpu {
namespace {

// A device handle points to its Gpu, and a buffer handle is the driver's own number.
const Gpu& gpu_of(amdgpu_device_handle device) { return *reinterpret_cast<const Gpu*>(device); }
uint64_t handle_of(amdgpu_bo_handle buffer) { return address_of(buffer); }

// libdrm returns a negated errno value.
template <class Call>
int on_buffers(const char* name, Call call) {
  Driver* driver = Driver::current();
  if (!driver) return -EBADF;
  const Status status = call(driver->buffers());
  if (!status.ok()) report_failure(name, status);
  return -status.code();
}

int close_render_node(int fd) { return close(fd); }

int initialize_device(int fd, uint32_t* major, uint32_t* minor, amdgpu_device_handle* device) {
  const Driver* driver = Driver::current();
  const auto index = static_cast<size_t>(lseek(fd, 0, SEEK_CUR));
  if (!driver || index >= driver->gpus().all().size()) return -ENODEV;
  *major = 3;
  *minor = 59;
  *device = reinterpret_cast<amdgpu_device_handle>(driver->gpus().all()[index].get());
  return 0;
}

int deinitialize_device(amdgpu_device_handle) { return 0; }

int get_device_fd(amdgpu_device_handle) {
  const Driver* driver = Driver::current();
  return driver ? driver->fd() : -1;
}

const char* get_marketing_name(amdgpu_device_handle device) {
  // The caller copies it at once.
  thread_local std::array<char, 64> name;
  const GpuModel& model = gpu_of(device).model;
  std::snprintf(name.data(), name.size(), "Coxa software GPU (%s)%s%s", coxa::info(model.target).name,
                model.card.empty() ? "" : " on ", model.card.c_str());
  return name.data();
}

int query_gpu_info(amdgpu_device_handle device, amdgpu_gpu_info* info) {
  *info = {};
  info->family_id = coxa::info(gpu_of(device).model.target).chip.drm_family;
  info->ids_flags = gpu_of(device).model.machine.apu ? AMDGPU_IDS_FLAGS_FUSION : 0;
  info->gpu_counter_freq = kClockMhz * 1000;
  return 0;
}

int import_buffer(amdgpu_device_handle device, amdgpu_bo_handle_type type, uint32_t fd,
                  amdgpu_bo_import_result* result) {
  return on_buffers("amdgpu_bo_import", [&](Buffers& buffers) -> Status {
    if (type != amdgpu_bo_handle_type_dma_buf_fd) return fail(EINVAL, "only a dma-buf can be imported");
    kfd::DmabufInfo info = {.fd = static_cast<int32_t>(fd)};
    TRY(buffers.describe_dmabuf(info));
    kfd::ImportDmabuf args = {.gpu_id = gpu_of(device).model.id(), .fd = info.fd};
    TRY(buffers.import_dmabuf(args));
    *result = {.buf_handle = pointer_to<amdgpu_bo>(args.handle), .alloc_size = info.size};
    return {};
  });
}

int export_buffer(amdgpu_bo_handle buffer, amdgpu_bo_handle_type type, uint32_t* name) {
  return on_buffers("amdgpu_bo_export", [&](Buffers& buffers) -> Status {
    if (type == amdgpu_bo_handle_type_kms) {
      *name = handle_of(buffer);
      return {};
    }
    if (type != amdgpu_bo_handle_type_dma_buf_fd) return fail(EINVAL, "a buffer can be exported only as a dma-buf");
    kfd::ExportDmabuf args = {.handle = handle_of(buffer), .flags = O_CLOEXEC};
    TRY(buffers.export_dmabuf(args));
    *name = args.fd;
    return {};
  });
}

int query_buffer(amdgpu_bo_handle buffer, amdgpu_bo_info* info) {
  return on_buffers("amdgpu_bo_query_info", [&](Buffers& buffers) -> Status {
    const Label label = TRY(buffers.label(handle_of(buffer)));
    const uint32_t heap = label.flags & kfd::kVram ? AMDGPU_GEM_DOMAIN_VRAM : AMDGPU_GEM_DOMAIN_GTT;
    *info = {.alloc_size = label.size, .preferred_heap = heap, .metadata = {.size_metadata = label.metadata.bytes}};
    std::ranges::copy(label.metadata.words, info->metadata.umd_metadata);
    return {};
  });
}

int set_buffer_metadata(amdgpu_bo_handle buffer, amdgpu_bo_metadata* given) {
  return on_buffers("amdgpu_bo_set_metadata", [&](Buffers& buffers) -> Status {
    Metadata metadata = {.bytes = given->size_metadata};
    if (metadata.bytes > sizeof(metadata.words))
      return fail(EINVAL, "{} bytes of metadata are too many", metadata.bytes);
    std::memcpy(metadata.words.data(), given->umd_metadata, metadata.bytes);
    return buffers.set_metadata(handle_of(buffer), metadata);
  });
}

int free_buffer(amdgpu_bo_handle buffer) {
  return on_buffers("amdgpu_bo_free", [&](Buffers& buffers) { return buffers.free(handle_of(buffer)); });
}

int map_buffer_for_host(amdgpu_bo_handle buffer, void** pointer) {
  return on_buffers("amdgpu_bo_cpu_map", [&](Buffers& buffers) -> Status {
    *pointer = TRY(buffers.host_view(handle_of(buffer)));
    return {};
  });
}

Status change_mapping(Buffers& buffers, uint64_t handle, uint64_t offset, uint64_t size, uint64_t address,
                      uint64_t flags, uint32_t operation) {
  if (operation == AMDGPU_VA_OP_UNMAP) return buffers.unmap_at(handle, address);
  if (operation != AMDGPU_VA_OP_MAP) return fail(EINVAL, "operation {} is not modelled", operation).loud();
  // ROCR names no rights when it maps imported host memory at its host address, and expects them all.
  const bool at_host_address = TRY(buffers.host_view(handle)) == pointer_to(address);
  const int protection = at_host_address || flags & AMDGPU_VM_PAGE_WRITEABLE ? PROT_READ | PROT_WRITE
                         : flags & AMDGPU_VM_PAGE_READABLE                   ? PROT_READ
                                                                             : PROT_NONE;
  return buffers.map_at(handle, offset, size, address, protection);
}

int change_gpu_mapping(amdgpu_bo_handle buffer, uint64_t offset, uint64_t size, uint64_t address, uint64_t flags,
                       uint32_t operation) {
  return on_buffers("amdgpu_bo_va_op", [&](Buffers& buffers) {
    return change_mapping(buffers, handle_of(buffer), offset, size, address, flags, operation);
  });
}

// ROCR waits on a sync object for each change to a page table. Here a change is complete when its call returns, so
// the objects need no state.
int create_sync_object(int, uint32_t, uint32_t* handle) {
  static constinit std::atomic<uint32_t> made = 0;
  *handle = ++made;
  return 0;
}

int destroy_sync_object(int, uint32_t) { return 0; }

int run_ioctl(int, unsigned long request, void*) {
  if (request == DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT) return 0;
  report_failure("drmIoctl", fail(EINVAL, "request {:#x} is not modelled", request).loud());
  return -1;
}

int run_command(int, unsigned long command, void* argument, unsigned long) {
  return on_buffers("drmCommandWriteRead", [&](Buffers& buffers) -> Status {
    if (command == DRM_AMDGPU_GEM_VA) {
      const auto& args = *static_cast<drm_amdgpu_gem_va*>(argument);
      return change_mapping(buffers, args.handle, args.offset_in_bo, args.map_size, args.va_address, args.flags,
                            args.operation);
    }
    if (command != DRM_AMDGPU_GEM_MMAP) return fail(EINVAL, "command {} is not modelled", command).loud();
    auto& args = *static_cast<drm_amdgpu_gem_mmap*>(argument);
    args.out.addr_ptr = Buffers::mmap_offset(args.in.handle);
    return {};
  });
}

// ROCR looks one libdrm function up by name. Other names must be looked up in ROCR's own scope, which dlsym learns
// from its return address.
void* dlsym_hook(void* library, const char* name) {
  if (std::strcmp(name, "amdgpu_device_get_fd") != 0) [[clang::musttail]]
    return dlsym(library, name);
  dlerror();  // ROCR tests this, and not the result
  return reinterpret_cast<void*>(get_device_fd);
}

}  // namespace

// The descriptor is only ever passed to initialize_device() and closed, so its position can say which GPU it means.
int open_render_node(int minor) {
  if (const Driver* driver = Driver::current()) {
    for (const std::unique_ptr<Gpu>& gpu : driver->gpus().all()) {
      if (static_cast<int>(gpu->model.render_minor()) != minor) continue;
      const int fd = memfd_create("coxa-render-node", MFD_CLOEXEC);
      if (fd >= 0) lseek(fd, gpu->model.index, SEEK_SET);
      return fd;
    }
  }
  errno = ENOENT;
  return -1;
}

std::span<const Redirection> libdrm_hooks() {
  static const Redirection kHooks[] = {
      {"drmOpenRender", open_render_node},
      {"drmClose", close_render_node},
      {"drmCommandWriteRead", run_command},
      {"drmIoctl", run_ioctl},
      {"drmSyncobjCreate", create_sync_object},
      {"drmSyncobjDestroy", destroy_sync_object},
      {"amdgpu_device_initialize", initialize_device},
      {"amdgpu_device_deinitialize", deinitialize_device},
      {"amdgpu_device_get_fd", get_device_fd},
      {"amdgpu_get_marketing_name", get_marketing_name},
      {"amdgpu_query_gpu_info", query_gpu_info},
      {"amdgpu_bo_import", import_buffer},
      {"amdgpu_bo_export", export_buffer},
      {"amdgpu_bo_query_info", query_buffer},
      {"amdgpu_bo_set_metadata", set_buffer_metadata},
      {"amdgpu_bo_free", free_buffer},
      {"amdgpu_bo_cpu_map", map_buffer_for_host},
      {"amdgpu_bo_va_op", change_gpu_mapping},
      {"dlsym", dlsym_hook},
  };
  return kHooks;
}

}  // namespace coxa::softgpu
