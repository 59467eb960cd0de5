// Memory pools, and allocating and freeing in stream order.
#include <bit>

#include "api/allocation.h"
#include "graph/any_memory.h"
#include "memory/ipc.h"
#include "stream/pooled_memory.h"

namespace coxa::api {
namespace {

Result<Ref<Pool>> pool_of(hipMemPool_t handle) { return resolve<Pool>(handle, "memory pool", hipErrorInvalidValue); }

// The device that a pool's memory is on, or is near.
Result<const Device*> home_of(Call call, const hipMemLocation* location, hipMemAllocationType type) {
  TRY(require(location));
  if (type != hipMemAllocationTypePinned && type != hipMemAllocationTypeManaged) {
    return invalid("a pool's memory is pinned or managed");
  }
  if (location->type == hipMemLocationTypeHostNuma && location->id >= 0) {
    const auto near = std::ranges::find(hsa::devices(), static_cast<uint32_t>(location->id), &Device::host_node);
    return near != hsa::devices().end() ? &*near : &call.device();
  }
  if (location->type == hipMemLocationTypeHost ||
      (location->type == hipMemLocationTypeNone && type == hipMemAllocationTypeManaged)) {
    return &call.device();
  }
  return device_at(*location, hipErrorInvalidValue);
}

std::atomic<bool>* policy_of(Pool& pool, int attribute) {
  return attribute == hipMemPoolReuseFollowEventDependencies     ? &pool.follows_events
         : attribute == hipMemPoolReuseAllowOpportunistic        ? &pool.opportunistic
         : attribute == hipMemPoolReuseAllowInternalDependencies ? &pool.adds_dependencies
                                                                 : nullptr;
}

Status allocate(void** pointer, size_t bytes, Pool& pool, Stream& stream) {
  return give_memory(pointer, bytes, [&] { return graph::allocate_on(stream, pool, bytes); });
}

Status check_sharing(hipMemAllocationHandleType type, unsigned flags) {
  TRY(check_flags(flags, 0));
  if (type == hipMemHandleTypePosixFileDescriptor) return {};
  return invalid("a pool is shared by a file descriptor");
}

}  // namespace

Status hipMallocAsync(Call call, void** pointer, size_t bytes, hipStream_t stream) {
  const Ref<Stream> target = TRY(call.stream_or_invalid(stream));
  if (Pool* pool = Pool::current_if_built_in(target->device())) [[likely]]
    return allocate(pointer, bytes, *pool, *target);
  return allocate(pointer, bytes, *Pool::current(target->device()), *target);
}

Status hipMallocFromPoolAsync(Call call, void** pointer, size_t bytes, hipMemPool_t pool, hipStream_t stream) {
  const Ref<Pool> source = TRY(pool_of(pool));
  return allocate(pointer, bytes, *source, *TRY(call.stream_or_invalid(stream)));
}

Status hipFreeAsync(Call call, void* pointer, hipStream_t stream) {
  const Ref<Stream> target = TRY(call.stream_or_invalid(stream));
  return pointer ? graph::free_on(*target, *TRY(allocation_at(pointer))) : Status();
}

Status hipMemPoolCreate(Call call, hipMemPool_t* pool, const hipMemPoolProps* properties) {
  TRY(require(pool, properties));
  const Device& home = *TRY(home_of(call, &properties->location, properties->allocType));
  if (properties->handleTypes != hipMemHandleTypeNone &&
      (properties->handleTypes != hipMemHandleTypePosixFileDescriptor || !Pool::is_on_device(*properties))) {
    return invalid("only a device's own pool can be shared, and only by a file descriptor");
  }
  return give(pool, Pool::create(home, *properties, Pool::Origin::created)->handle);
}

Status hipMemPoolDestroy(Call, hipMemPool_t pool) {
  const Ref<Pool> destroyed = TRY(pool_of(pool));
  if (destroyed->origin == Pool::Origin::built_in) return invalid("a default pool cannot be destroyed");
  destroyed->destroy();
  trim_pool(*destroyed, 0);
  return {};
}

Status hipMemPoolTrimTo(Call, hipMemPool_t pool, size_t bytesToKeep) {
  trim_pool(*TRY(pool_of(pool)), bytesToKeep);
  return {};
}

Status hipMemPoolGetAttribute(Call, hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  const Ref<Pool> asked = TRY(pool_of(pool));
  const int code = std::bit_cast<int>(attribute);
  if (const std::atomic<bool>* policy = policy_of(*asked, code)) return give(static_cast<int*>(value), policy->load());
  auto* bytes = static_cast<uint64_t*>(value);
  switch (const Pool::Usage usage = asked->usage(); code) {
    case hipMemPoolAttrReleaseThreshold:
      return give(bytes, asked->release_threshold.load());
    case hipMemPoolAttrReservedMemCurrent:
      return give(bytes, usage.reserved);
    case hipMemPoolAttrReservedMemHigh:
      return give(bytes, usage.reserved_high);
    case hipMemPoolAttrUsedMemCurrent:
      return give(bytes, usage.used);
    case hipMemPoolAttrUsedMemHigh:
      return give(bytes, usage.used_high);
    default:
      return invalid("unknown pool attribute {}", code);
  }
}

Status hipMemPoolSetAttribute(Call, hipMemPool_t pool, hipMemPoolAttr attribute, void* value) {
  const Ref<Pool> changed = TRY(pool_of(pool));
  TRY(require(value));
  const int code = std::bit_cast<int>(attribute);
  const auto* bytes = static_cast<const uint64_t*>(value);
  if (std::atomic<bool>* policy = policy_of(*changed, code)) {
    *policy = *static_cast<const int*>(value) != 0;
  } else if (code == hipMemPoolAttrReleaseThreshold) {
    changed->release_threshold = *bytes;
    Pool::set_needs_shrinking(true);
  } else if (code == hipMemPoolAttrReservedMemHigh && *bytes == 0) {
    changed->restart_reserved_high();
  } else if (code == hipMemPoolAttrUsedMemHigh && *bytes == 0) {
    changed->restart_used_high();
  } else {
    return invalid("pool attribute {} cannot be set to that", code);
  }
  return {};
}

Status hipMemPoolGetAccess(Call, hipMemAccessFlags* flags, hipMemPool_t pool, hipMemLocation* location) {
  TRY(require(location));
  const Ref<Pool> asked = TRY(pool_of(pool));
  return give(flags, asked->access(*TRY(device_at(*location, hipErrorInvalidValue))));
}

Status hipMemPoolSetAccess(Call, hipMemPool_t pool, const hipMemAccessDesc* access, size_t count) {
  const Ref<Pool> changed = TRY(pool_of(pool));
  if (count != 0) TRY(require(access));
  if (count > hsa::devices().size()) return fail(hipErrorInvalidDevice, "there are fewer than {} devices", count);
  for (const hipMemAccessDesc& each : std::span(access, count)) {
    const Device& device = *TRY(device_at(each.location, hipErrorInvalidDevice));
    TRY(check_access_flags(each.flags));
    TRY(changed->check_access(device, each.flags));
  }
  for (const hipMemAccessDesc& each : std::span(access, count)) {
    TRY(changed->set_access(hsa::devices()[each.location.id], each.flags));
  }
  return {};
}

Status hipMemGetDefaultMemPool(Call call, hipMemPool_t* pool, hipMemLocation* location, hipMemAllocationType type) {
  const Device& home = *TRY(home_of(call, location, type));
  return give(pool, Pool::built_in(home, location->type, type).handle);
}

Status hipMemGetMemPool(Call call, hipMemPool_t* pool, hipMemLocation* location, hipMemAllocationType type) {
  const Device& home = *TRY(home_of(call, location, type));
  return give(pool, Pool::current(home, location->type, type)->handle);
}

Status hipMemSetMemPool(Call call, hipMemLocation* location, hipMemAllocationType type, hipMemPool_t pool) {
  const Device& home = *TRY(home_of(call, location, type));
  const Ref<Pool> chosen = TRY(pool_of(pool));
  const hipMemPoolProps& its = chosen->properties;
  const bool on_device = location->type == hipMemLocationTypeDevice;
  if (chosen->origin == Pool::Origin::imported || its.allocType != type ||
      (its.location.type == hipMemLocationTypeDevice) != on_device || (on_device && &chosen->device() != &home)) {
    return invalid("the pool does not allocate that type of memory at that location");
  }
  chosen->make_current(home);
  return {};
}

Status hipDeviceGetDefaultMemPool(Call, hipMemPool_t* pool, int device) {
  TRY(require(pool));
  return give(pool,
              Pool::built_in(*TRY(device_at(device)), hipMemLocationTypeDevice, hipMemAllocationTypePinned).handle);
}

Status hipDeviceGetMemPool(Call call, hipMemPool_t* pool, int device) {
  hipMemLocation location = {hipMemLocationTypeDevice, device};
  return hipMemGetMemPool(call, pool, &location, hipMemAllocationTypePinned);
}

Status hipDeviceSetMemPool(Call call, int device, hipMemPool_t pool) {
  hipMemLocation location = {hipMemLocationTypeDevice, device};
  return hipMemSetMemPool(call, &location, hipMemAllocationTypePinned, pool);
}

Status hipMemPoolExportToShareableHandle(Call, void* shareable, hipMemPool_t pool, hipMemAllocationHandleType type,
                                         unsigned int flags) {
  TRY(require(shareable));
  TRY(check_sharing(type, flags));
  return give(static_cast<int*>(shareable), TRY(export_pool(*TRY(pool_of(pool)))));
}

Status hipMemPoolImportFromShareableHandle(Call call, hipMemPool_t* pool, void* shareable,
                                           hipMemAllocationHandleType type, unsigned int flags) {
  TRY(require(pool, shareable));
  TRY(check_sharing(type, flags));
  return give(pool, TRY(import_pool(call.device(), descriptor_in(shareable)))->handle);
}

Status hipMemPoolExportPointer(Call, hipMemPoolPtrExportData* exported, void* pointer) {
  TRY(require(exported));
  const Ref<Allocation> allocation = TRY(allocation_at(pointer));
  if (allocation->kind != MemoryKind::pooled || allocation->pool->properties.handleTypes == hipMemHandleTypeNone) {
    return invalid("{} is not from a pool that can be shared", pointer);
  }
  return give(exported, std::bit_cast<hipMemPoolPtrExportData>(TRY(export_memory(*allocation))));
}

Status hipMemPoolImportPointer(Call, void** pointer, hipMemPool_t pool, hipMemPoolPtrExportData* exported) {
  TRY(require(pointer, exported));
  const Ref<Pool> source = TRY(pool_of(pool));
  if (source->origin != Pool::Origin::imported) return invalid("the pool was not imported");
  return give(
      pointer,
      pointer_to(TRY(open_memory(source->device(), std::bit_cast<ExportedMemory>(*exported), nullptr, source.get()))));
}

}  // namespace coxa::api
