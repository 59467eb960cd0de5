#include "softgpu/driver/buffers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace coxa::softgpu {
namespace {

// The descriptor is checked by name first, because opening some other kind of file could block or have effects.
Result<int> open_exported_file(const kfd::IpcName& name) {
  const std::string path = coxa::format("/proc/{}/fd/{}", name.pid, name.fd);
  char target[64] = {};
  const bool ours = readlink(path.c_str(), target, sizeof target - 1) > 0 &&
                    std::string_view(target).starts_with(coxa::format("/memfd:{} ", kPagesFileName));
  const int fd = ours ? open(path.c_str(), O_RDWR | O_CLOEXEC) : -1;
  if (fd < 0) return fail(EINVAL, "process {} does not export this buffer, or belongs to another user", name.pid);
  return fd;
}

// The middle of a very large buffer is left alone, so that it stays uncommitted.
void scribble(uint64_t address, uint64_t size, uint64_t seed) {
  const uint64_t length = std::min(size, 4 * kMiB);
  for (const uint64_t start : {address, address + size - length}) {
    for (uint64_t& word : std::span(pointer_to<uint64_t>(start), length / sizeof(uint64_t)))
      word = cpu::scramble(++seed);
  }
}

}  // namespace

// The first handles are kept back for the doorbells' mmap offsets.
Buffers::Buffers(const Gpus& gpus, const cpu::GracePeriod& grace, CardPages& card_pages)
    : gpus_(gpus), grace_(grace), card_pages_(card_pages), system_memory_(host_memory_bytes()), next_handle_(64) {}

uint64_t Buffers::add(Buffer buffer) {
  buffers_.emplace(next_handle_, std::move(buffer));
  return next_handle_++;
}

Result<Buffers::Buffer*> Buffers::find(uint64_t handle) {
  const auto found = buffers_.find(handle);
  if (found == buffers_.end()) return fail(EINVAL, "there is no buffer {}", handle);
  return &found->second;
}

Result<std::shared_ptr<Pages>> Buffers::make_pages(const kfd::AllocateMemory& args, Gpu& gpu) {
  if (args.flags & kfd::kDoorbell) {
    if (args.size != Gpu::kDoorbellBytes) return fail(EINVAL, "doorbells take {} bytes", Gpu::kDoorbellBytes);
    return gpu.doorbells;
  }
  const Label label = {.size = align_up(args.size, kfd::kPageSize), .gpu_id = args.gpu_id, .flags = args.flags};
  Budget* budget = args.flags & kfd::kVram ? &gpu.vram : &system_memory_;
  // A buffer with no address can only be used by exporting it.
  if (args.address == 0) return Pages::allocate_shared(label, budget);
  const bool host_may_reach = !(args.flags & kfd::kVram) || args.flags & kfd::kPublic;
  std::shared_ptr<Pages> pages = TRY(Pages::allocate(label, host_may_reach ? args.address : 0, budget));
  TRY(card_pages_.place(*pages, gpu, args.address));
  return pages;
}

Status Buffers::allocate(kfd::AllocateMemory& args) {
  Gpu* gpu = TRY(gpus_.find(args.gpu_id));
  const uint64_t size = align_up(args.size, kfd::kPageSize);
  if (size == 0 || args.address % kfd::kPageSize != 0) return fail(EINVAL, "a buffer must be whole pages");
  Buffer buffer = {.gpu = gpu,
                   .address = args.address,
                   .size = size,
                   .cached = !(args.flags & kfd::kAnyCoherence),
                   .flags = args.flags};
  if (args.flags & kfd::kUserPointer) {
    buffer.host = args.mmap_offset;
    if (msync(pointer_to(buffer.host), size, MS_ASYNC) != 0) {
      return fail(EFAULT, "the {} bytes at {:#x} are not all mapped in the process", size, buffer.host);
    }
    TRY(system_memory_.take(size));
  } else {
    buffer.pages = TRY(make_pages(args, *gpu));
    buffer.host = buffer.pages->home();
  }
  card_pages_.renew(buffer.host, size);
  const bool fresh_host_pages = args.flags & kfd::kUserPointer && buffer.host == args.address;
  if (gpu->strict_random && (args.flags & kfd::kVram || fresh_host_pages))
    scribble(buffer.host, size, gpu->strict_random->next());
  const std::scoped_lock lock(mutex_);
  args.handle = add(std::move(buffer));
  args.mmap_offset = mmap_offset(args.handle);
  return {};
}

Status Buffers::free(uint64_t handle) {
  std::unique_lock lock(mutex_);
  Buffer buffer = std::move(*TRY(find(handle)));
  buffers_.erase(handle);
  const bool mapped = !buffer.mappings.empty();
  while (!buffer.mappings.empty()) remove_mapping(buffer, buffer.mappings.back());
  if (!buffer.pages) system_memory_.give_back(buffer.size);
  if (buffer.pages.use_count() <= 1) card_pages_.forget(buffer.host, buffer.size);
  if (buffer.pages.use_count() == 1) shared_.erase(buffer.pages->label().key);
  lock.unlock();
  if (mapped) grace_.wait();
  return {};
}

Status Buffers::add_mapping(Buffer& buffer, Gpu& gpu, Translation range) const {
  const Mapping mapping = {&gpu, range.begin, range.is_mapped()};
  if (std::ranges::find(buffer.mappings, mapping) != buffer.mappings.end()) return {};
  const bool on_device = buffer.flags & kfd::kVram;
  const Result<Gpu*> owner = gpus_.find(buffer.pages ? buffer.pages->label().gpu_id : 0);
  if (on_device && owner.ok() && !gpu.model.reaches_memory_of((*owner)->model)) {
    return fail(EINVAL, "GPU {} has no link to the memory of GPU {}", gpu.model.index, (*owner)->model.index);
  }
  range.executable = buffer.flags & kfd::kExecutable;
  range.cached = buffer.cached;
  range.on_host = !on_device;
  const uint64_t offset = range.begin + range.offset - buffer.host;
  if (buffer.pages) TRY(card_pages_.map(*buffer.pages, owner.ok() ? **owner : gpu, gpu, offset, range));
  if (mapping.reachable && !gpu.memory.insert(range)) {
    if (range.backing) card_pages_.unmap(*buffer.pages, gpu, range);
    return fail(EINVAL, "another buffer is mapped at {:#x}", range.begin);
  }
  buffer.mappings.push_back(mapping);
  return {};
}

bool Buffers::remove_mapping(Buffer& buffer, const Mapping& mapping) {
  const auto found = std::ranges::find(buffer.mappings, mapping);
  if (found == buffer.mappings.end()) return false;
  if (found->reachable) {
    const Translation range = found->gpu->memory.translate(found->address);
    found->gpu->memory.erase(found->address);
    if (range.backing) card_pages_.unmap(*buffer.pages, *found->gpu, range);
  }
  buffer.mappings.erase(found);
  return true;
}

Status Buffers::map(kfd::MapMemory& args) {
  const std::scoped_lock lock(mutex_);
  Buffer& buffer = *TRY(find(args.handle));
  if (buffer.address == 0) return fail(EINVAL, "buffer {} has no address", args.handle);
  const Translation range = {.begin = buffer.address,
                             .end = buffer.address + buffer.size,
                             .offset = buffer.host - buffer.address,
                             .writable = (buffer.flags & kfd::kWritable) != 0};
  for (; args.done < args.count; ++args.done) {
    Gpu* gpu = TRY(gpus_.find(args.gpu_ids[args.done]));
    TRY(add_mapping(buffer, *gpu, range));
  }
  return {};
}

Status Buffers::unmap(kfd::MapMemory& args) {
  std::unique_lock lock(mutex_);
  Buffer& buffer = *TRY(find(args.handle));
  for (; args.done < args.count; ++args.done) {
    Gpu* gpu = TRY(gpus_.find(args.gpu_ids[args.done]));
    remove_mapping(buffer, {gpu, buffer.address});
  }
  lock.unlock();
  grace_.wait();
  return {};
}

Status Buffers::map_at(uint64_t handle, uint64_t offset, uint64_t size, uint64_t address, int protection) {
  const std::scoped_lock lock(mutex_);
  Buffer& buffer = *TRY(find(handle));
  if (size == 0 || !fits(offset, size, buffer.size) || (offset | size | address) % kfd::kPageSize != 0) {
    return fail(EINVAL, "{} bytes at offset {} are not whole pages of buffer {}", size, offset, handle);
  }
  return add_mapping(buffer, *buffer.gpu,
                     {.begin = address,
                      .end = protection == PROT_NONE ? address : address + size,
                      .offset = buffer.host + offset - address,
                      .writable = buffer.flags & kfd::kWritable && protection & PROT_WRITE});
}

Status Buffers::unmap_at(uint64_t handle, uint64_t address) {
  std::unique_lock lock(mutex_);
  Buffer& buffer = *TRY(find(handle));
  if (!remove_mapping(buffer, {buffer.gpu, address})) return fail(ENOENT, "nothing is mapped at {:#x}", address);
  lock.unlock();
  grace_.wait();
  return {};
}

Result<void*> Buffers::map_for_host(void* address, size_t size, int protection, int flags, uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  const uint64_t handle = offset / Gpu::kDoorbellBytes;
  const Pages* pages = nullptr;
  if (handle - 1 < gpus_.all().size()) {
    pages = gpus_.all()[handle - 1]->doorbells.get();
  } else {
    const Buffer& buffer = *TRY(find(handle));
    if (buffer.host == address_of(address)) return address;
    if (protection != PROT_NONE) pages = TRY(share(handle));
    if (pages) TRY(card_pages_.map_for_host(*buffer.pages));
  }
  if (pages && size > pages->label().size) return fail(EINVAL, "{} bytes are more than the buffer holds", size);
  void* mapped = pages ? mmap(address, size, protection, flags, pages->fd(), 0)
                       : mmap(address, size, PROT_NONE, (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return fail(errno, "cannot map a buffer for the host: {}", std::strerror(errno));
  return mapped;
}

Result<void*> Buffers::host_view(uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  return pointer_to(TRY(find(handle))->host);
}

Result<Pages*> Buffers::share(uint64_t handle) {
  const std::shared_ptr<Pages>& pages = TRY(find(handle))->pages;
  if (!pages) return fail(EPERM, "the process's own pages cannot be exported");
  if (pages->fd() < 0) card_pages_.renew(pages->home(), pages->label().size);
  TRY(pages->share());
  shared_[pages->label().key] = pages;
  return pages.get();
}

Result<Label> Buffers::label(uint64_t handle) {
  const std::scoped_lock lock(mutex_);
  return Label::read(TRY(share(handle))->fd());
}

Status Buffers::set_metadata(uint64_t handle, const Metadata& metadata) {
  const std::scoped_lock lock(mutex_);
  return TRY(share(handle))->set_metadata(metadata);
}

Status Buffers::export_dmabuf(kfd::ExportDmabuf& args) {
  const std::scoped_lock lock(mutex_);
  Pages* pages = TRY(share(args.handle));
  TRY(card_pages_.share(*pages));
  args.fd = TRY(pages->duplicate_fd());
  ++pages->exports_abroad;
  if (!(args.flags & O_CLOEXEC)) fcntl(args.fd, F_SETFD, 0);
  return {};
}

Status Buffers::export_ipc(kfd::ExportIpc& args) {
  const std::scoped_lock lock(mutex_);
  Pages* pages = TRY(share(args.handle));
  TRY(card_pages_.share(*pages));
  ++pages->exports_abroad;
  args.name = {.pid = getpid(), .fd = pages->fd(), .key = pages->label().key};
  return pages->set_ipc_flags(args.flags);
}

// The exporter may have more GPUs than this process.
uint32_t Buffers::local_gpu_id(uint32_t exported_id) const {
  return gpus_.find(exported_id).ok() ? exported_id : gpus_.all().front()->model.id();
}

Status Buffers::describe_dmabuf(kfd::DmabufInfo& args) const {
  const Label label = TRY(Label::read(args.fd));
  args.size = label.size;
  args.metadata_size = 0;
  args.gpu_id = local_gpu_id(label.gpu_id);
  args.flags = label.flags;
  return {};
}

Result<uint64_t> Buffers::import(const Label& label, int fd, uint32_t gpu_id, uint64_t address) {
  Gpu* gpu = TRY(gpus_.find(gpu_id));
  const auto known = shared_.find(label.key);
  std::shared_ptr<Pages> pages = known == shared_.end() ? nullptr : known->second.lock();
  if (pages) --pages->exports_abroad;
  if (!pages) {
    TRY(card_pages_.adopt(label));
    pages = TRY(Pages::adopt(label, fd));
    pages->exports_abroad = INT32_MAX;
    shared_[label.key] = pages;
  }
  return add({.gpu = gpu,
              .address = address,
              .size = pages->label().size,
              .host = pages->view(),
              .cached = false,
              .flags = label.flags,
              .pages = pages});
}

Status Buffers::import_dmabuf(kfd::ImportDmabuf& args) {
  const Label label = TRY(Label::read(args.fd));
  const std::scoped_lock lock(mutex_);
  args.handle = TRY(import(label, args.fd, args.gpu_id, args.address));
  return {};
}

Status Buffers::import_ipc(kfd::ImportIpc& args) {
  const int fd = TRY(open_exported_file(args.name));
  Status status = [&]() -> Status {
    const Label label = TRY(Label::read(fd));
    if (label.key != args.name.key) return fail(EINVAL, "process {} has freed this buffer", args.name.pid);
    args.gpu_id = local_gpu_id(args.gpu_id);
    args.flags = label.ipc_flags;
    const std::scoped_lock lock(mutex_);
    args.handle = TRY(import(label, fd, args.gpu_id, args.address));
    args.mmap_offset = mmap_offset(args.handle);
    return {};
  }();
  close(fd);
  return status;
}

}  // namespace coxa::softgpu
