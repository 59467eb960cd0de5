// Serves ROCR's calls to libdrm: what each GPU is, and the buffers of its virtual memory API.
#include <dlfcn.h>
#include <libdrm/amdgpu.h>
#include <libdrm/amdgpu_drm.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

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
  std::snprintf(name.data(), name.size(), "Coxa software GPU (%s)", isa::info(gpu_of(device).model.target).name);
  return name.data();
}

int query_gpu_info(amdgpu_device_handle device, amdgpu_gpu_info* info) {
  *info = {};
  info->family_id = gpu_of(device).model.rdna() ? AMDGPU_FAMILY_GC_11_0_0 : AMDGPU_FAMILY_AI;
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
  if (type != amdgpu_bo_handle_type_kms) return -EINVAL;
  *name = handle_of(buffer);
  return 0;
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

int change_gpu_mapping(amdgpu_bo_handle buffer, uint64_t offset, uint64_t size, uint64_t address, uint64_t flags,
                       uint32_t operation) {
  return on_buffers("amdgpu_bo_va_op", [&](Buffers& buffers) -> Status {
    if (operation == AMDGPU_VA_OP_UNMAP) return buffers.unmap_at(handle_of(buffer), address);
    if (operation != AMDGPU_VA_OP_MAP) return fail(EINVAL, "operation {} is not modelled", operation).loud();
    // ROCR names no rights when it maps imported host memory at its host address, and expects them all.
    const bool at_host_address = TRY(buffers.host_view(handle_of(buffer))) == pointer_to(address);
    const int protection = at_host_address || flags & AMDGPU_VM_PAGE_WRITEABLE ? PROT_READ | PROT_WRITE
                           : flags & AMDGPU_VM_PAGE_READABLE                   ? PROT_READ
                                                                               : PROT_NONE;
    return buffers.map_at(handle_of(buffer), offset, size, address, protection);
  });
}

int run_command(int, unsigned long command, void* argument, unsigned long) {
  return on_buffers("drmCommandWriteRead", [&](Buffers&) -> Status {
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
      {"amdgpu_device_initialize", initialize_device},
      {"amdgpu_device_deinitialize", deinitialize_device},
      {"amdgpu_device_get_fd", get_device_fd},
      {"amdgpu_get_marketing_name", get_marketing_name},
      {"amdgpu_query_gpu_info", query_gpu_info},
      {"amdgpu_bo_import", import_buffer},
      {"amdgpu_bo_export", export_buffer},
      {"amdgpu_bo_free", free_buffer},
      {"amdgpu_bo_cpu_map", map_buffer_for_host},
      {"amdgpu_bo_va_op", change_gpu_mapping},
      {"dlsym", dlsym_hook},
  };
  return kHooks;
}

}  // namespace coxa::softgpu
