// A device's properties: as HIP's struct, as HIP 5's, and one attribute at a time.
#include <algorithm>

#include "api/call.h"
#include "api/context.h"
#include "base/quirks.h"
#include "library/occupancy.h"
#include "memory/array.h"
#include "memory/texture.h"

namespace coxa::api {
namespace {

template <class T, size_t N>
void assign(T (&array)[N], const std::array<T, N>& values) {
  std::ranges::copy(values, array);
}

void describe_compute(hipDeviceProp_t& p, const Device& device) {
  const int threads = static_cast<int>(device.max_block_threads);
  p.major = device.major;
  p.minor = device.minor;
  p.multiProcessorCount = device.compute_units;
  p.warpSize = device.wave_size;
  p.clockRate = p.clockInstructionRate = device.clock_mhz * 1000;
  p.maxThreadsPerBlock = threads;
  assign(p.maxThreadsDim, {threads, threads, threads});
  std::ranges::copy(quirk::kMaxGrid, p.maxGridSize);
  p.maxThreadsPerMultiProcessor = device.waves_per_unit * device.wave_size;
  p.maxBlocksPerMultiProcessor = device.waves_per_unit;
  p.regsPerBlock = p.regsPerMultiprocessor = registers_per_unit(device);
  p.concurrentKernels = p.streamPrioritiesSupported = p.deviceOverlap = p.computePreemptionSupported = 1;
  p.asyncEngineCount = 2;
  p.cooperativeLaunch = device.cooperative;
  p.cooperativeMultiDeviceLaunch = device.cooperative && device.host_atomics;
  p.arch = {.hasGlobalInt32Atomics = 1,
            .hasGlobalFloatAtomicExch = 1,
            .hasSharedInt32Atomics = 1,
            .hasSharedFloatAtomicExch = 1,
            .hasFloatAtomicAdd = 1,
            .hasGlobalInt64Atomics = 1,
            .hasSharedInt64Atomics = 1,
            .hasDoubles = 1,
            .hasWarpVote = 1,
            .hasWarpBallot = 1,
            .hasWarpShuffle = 1,
            .hasThreadFenceSystem = 1,
            .has3dGrid = 1};
}

void describe_memory(hipDeviceProp_t& p, const Device& device) {
  p.totalGlobalMem = device.memory_bytes;
  p.totalConstMem = std::min<size_t>(device.memory_bytes, INT32_MAX);
  p.sharedMemPerBlock = p.sharedMemPerBlockOptin = device.shared_memory_bytes;
  p.sharedMemPerMultiprocessor = p.maxSharedMemoryPerMultiProcessor = device.shared_memory_bytes;
  p.l2CacheSize = device.l2_cache_bytes;
  p.globalL1CacheSupported = p.localL1CacheSupported = 1;
  p.memoryClockRate = device.memory_clock_mhz * 1000;
  p.memoryBusWidth = device.memory_bus_bits;
  p.ECCEnabled = device.target.find("sramecc+") != std::string::npos;
  p.integrated = device.integrated;
  p.isLargeBar = device.large_bar;
  p.hostNativeAtomicSupported = device.host_atomics;
  p.unifiedAddressing = p.canMapHostMemory = p.hostRegisterSupported = p.ipcEventSupported = 1;
  p.managedMemory = p.memoryPoolsSupported = 1;
  p.canUseHostPointerForRegisteredMem = p.concurrentManagedAccess = device.svm;
  p.pageableMemoryAccess = device.pageable_access;
  p.directManagedMemAccessFromHost = device.direct_svm_access;
  p.memoryPoolSupportedHandleTypes = hipMemHandleTypePosixFileDescriptor;
  p.hdpMemFlushCntl = device.host_path_flush[0];
  p.hdpRegFlushCntl = device.host_path_flush[1];
}

// Programs size their arrays and pitches by the first of these, even where nothing can sample them.
void describe_arrays(hipDeviceProp_t& p, const Device& device) {
  constexpr int kSide = Array::kLongestSide, kDepth = Array::kGreatestDepth, kLayers = Array::kMostLayers;
  p.memPitch = INT32_MAX;
  p.textureAlignment = p.texturePitchAlignment = p.surfaceAlignment = 256;
  p.maxTexture1D = p.maxSurface1D = kSide;
  assign(p.maxTexture2D, {kSide, kSide});
  assign(p.maxSurface2D, {kSide, kSide});
  assign(p.maxTexture3D, {kSide, kSide, kDepth});
  assign(p.maxSurface3D, {kSide, kSide, kDepth});
  assign(p.maxTexture1DLayered, {kSide, kLayers});
  assign(p.maxTexture2DLayered, {kSide, kSide, kLayers});
  if (!device.images) return;
  p.maxTexture1DLinear = Texture::kMostLinearBytes;
  p.maxTexture1DMipmap = p.maxTextureCubemap = p.maxSurfaceCubemap = kSide;
  assign(p.maxTexture2DMipmap, {kSide, kSide});
  assign(p.maxTexture2DGather, {kSide, kSide});
  assign(p.maxTexture2DLinear, {kSide, kSide, kSide * 16});
  assign(p.maxTexture3DAlt, {kSide, kSide, kDepth});
  assign(p.maxTextureCubemapLayered, {kSide, kLayers / 6 * 6});
  assign(p.maxSurfaceCubemapLayered, {kSide, kLayers / 6 * 6});
  assign(p.maxSurface1DLayered, {kSide, kLayers});
  assign(p.maxSurface2DLayered, {kSide, kSide, kLayers});
}

hipDeviceProp_t describe(const Device& device) {
  hipDeviceProp_t p = {};
  device.name.copy(p.name, sizeof(p.name) - 1);
  device.target.copy(p.gcnArchName, sizeof(p.gcnArchName) - 1);
  device.uuid.copy(p.uuid.bytes, sizeof(p.uuid.bytes));
  p.pciDomainID = device.pci_domain;
  p.pciBusID = device.pci_bus();
  p.pciDeviceID = device.pci_slot();
  p.asicRevision = device.revision;
  describe_compute(p, device);
  describe_memory(p, device);
  describe_arrays(p, device);
  return p;
}

struct Attribute {
  Attribute(hipDeviceAttribute_t name, uint64_t value) : name(name), value(std::min<uint64_t>(value, INT32_MAX)) {}
  Attribute(hipDeviceAttribute_t name, std::signed_integral auto value) : name(name), value(value) {}

  hipDeviceAttribute_t name;
  int value;
};

std::vector<Attribute> list_attributes(const hipDeviceProp_t& p, const Device& device) {
  return {
      {hipDeviceAttributeEccEnabled, p.ECCEnabled},
      {hipDeviceAttributeAccessPolicyMaxWindowSize, p.accessPolicyMaxWindowSize},
      {hipDeviceAttributeAsyncEngineCount, p.asyncEngineCount},
      {hipDeviceAttributeCanMapHostMemory, p.canMapHostMemory},
      {hipDeviceAttributeCanUseHostPointerForRegisteredMem, p.canUseHostPointerForRegisteredMem},
      {hipDeviceAttributeClockRate, p.clockRate},
      {hipDeviceAttributeComputeMode, p.computeMode},
      {hipDeviceAttributeComputePreemptionSupported, p.computePreemptionSupported},
      {hipDeviceAttributeConcurrentKernels, p.concurrentKernels},
      {hipDeviceAttributeConcurrentManagedAccess, p.concurrentManagedAccess},
      {hipDeviceAttributeCooperativeLaunch, p.cooperativeLaunch},
      {hipDeviceAttributeCooperativeMultiDeviceLaunch, p.cooperativeMultiDeviceLaunch},
      {hipDeviceAttributeDeviceOverlap, p.deviceOverlap},
      {hipDeviceAttributeDirectManagedMemAccessFromHost, p.directManagedMemAccessFromHost},
      {hipDeviceAttributeGlobalL1CacheSupported, p.globalL1CacheSupported},
      {hipDeviceAttributeHostNativeAtomicSupported, p.hostNativeAtomicSupported},
      {hipDeviceAttributeIntegrated, p.integrated},
      {hipDeviceAttributeIsMultiGpuBoard, p.isMultiGpuBoard},
      {hipDeviceAttributeKernelExecTimeout, p.kernelExecTimeoutEnabled},
      {hipDeviceAttributeL2CacheSize, p.l2CacheSize},
      {hipDeviceAttributeLocalL1CacheSupported, p.localL1CacheSupported},
      {hipDeviceAttributeLuid, p.luid[0]},
      {hipDeviceAttributeLuidDeviceNodeMask, p.luidDeviceNodeMask},
      {hipDeviceAttributeComputeCapabilityMajor, p.major},
      {hipDeviceAttributeManagedMemory, p.managedMemory},
      {hipDeviceAttributeMaxBlocksPerMultiProcessor, p.maxBlocksPerMultiProcessor},
      {hipDeviceAttributeMaxBlockDimX, p.maxThreadsDim[0]},
      {hipDeviceAttributeMaxBlockDimY, p.maxThreadsDim[1]},
      {hipDeviceAttributeMaxBlockDimZ, p.maxThreadsDim[2]},
      {hipDeviceAttributeMaxGridDimX, p.maxGridSize[0]},
      {hipDeviceAttributeMaxGridDimY, p.maxGridSize[1]},
      {hipDeviceAttributeMaxGridDimZ, p.maxGridSize[2]},
      {hipDeviceAttributeMaxSurface1D, p.maxSurface1D},
      {hipDeviceAttributeMaxSurface1DLayered, p.maxSurface1DLayered[0]},
      {hipDeviceAttributeMaxSurface2D, p.maxSurface2D[0]},
      {hipDeviceAttributeMaxSurface2DLayered, p.maxSurface2DLayered[0]},
      {hipDeviceAttributeMaxSurface3D, p.maxSurface3D[0]},
      {hipDeviceAttributeMaxSurfaceCubemap, p.maxSurfaceCubemap},
      {hipDeviceAttributeMaxSurfaceCubemapLayered, p.maxSurfaceCubemapLayered[0]},
      {hipDeviceAttributeMaxTexture1DWidth, p.maxTexture1D},
      {hipDeviceAttributeMaxTexture1DLayered, p.maxTexture1DLayered[0]},
      {hipDeviceAttributeMaxTexture1DLinear, p.maxTexture1DLinear},
      {hipDeviceAttributeMaxTexture1DMipmap, p.maxTexture1DMipmap},
      {hipDeviceAttributeMaxTexture2DWidth, p.maxTexture2D[0]},
      {hipDeviceAttributeMaxTexture2DHeight, p.maxTexture2D[1]},
      {hipDeviceAttributeMaxTexture2DGather, p.maxTexture2DGather[0]},
      {hipDeviceAttributeMaxTexture2DLayered, p.maxTexture2DLayered[0]},
      {hipDeviceAttributeMaxTexture2DLinear, p.maxTexture2DLinear[0]},
      {hipDeviceAttributeMaxTexture2DMipmap, p.maxTexture2DMipmap[0]},
      {hipDeviceAttributeMaxTexture3DWidth, p.maxTexture3D[0]},
      {hipDeviceAttributeMaxTexture3DHeight, p.maxTexture3D[1]},
      {hipDeviceAttributeMaxTexture3DDepth, p.maxTexture3D[2]},
      {hipDeviceAttributeMaxTexture3DAlt, p.maxTexture3DAlt[0]},
      {hipDeviceAttributeMaxTextureCubemap, p.maxTextureCubemap},
      {hipDeviceAttributeMaxTextureCubemapLayered, p.maxTextureCubemapLayered[0]},
      {hipDeviceAttributeMaxThreadsDim, p.maxThreadsDim[0]},
      {hipDeviceAttributeMaxThreadsPerBlock, p.maxThreadsPerBlock},
      {hipDeviceAttributeMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor},
      {hipDeviceAttributeMaxPitch, p.memPitch},
      {hipDeviceAttributeMemoryBusWidth, p.memoryBusWidth},
      {hipDeviceAttributeMemoryClockRate, p.memoryClockRate},
      {hipDeviceAttributeComputeCapabilityMinor, p.minor},
      {hipDeviceAttributeMultiGpuBoardGroupID, p.multiGpuBoardGroupID},
      {hipDeviceAttributeMultiprocessorCount, p.multiProcessorCount},
      {hipDeviceAttributePageableMemoryAccess, p.pageableMemoryAccess},
      {hipDeviceAttributePageableMemoryAccessUsesHostPageTables, p.pageableMemoryAccessUsesHostPageTables},
      {hipDeviceAttributePciBusId, p.pciBusID},
      {hipDeviceAttributePciDeviceId, p.pciDeviceID},
      {hipDeviceAttributePciDomainId, p.pciDomainID},
      {hipDeviceAttributePersistingL2CacheMaxSize, p.persistingL2CacheMaxSize},
      {hipDeviceAttributeMaxRegistersPerBlock, p.regsPerBlock},
      {hipDeviceAttributeMaxRegistersPerMultiprocessor, p.regsPerMultiprocessor},
      {hipDeviceAttributeReservedSharedMemPerBlock, p.reservedSharedMemPerBlock},
      {hipDeviceAttributeMaxSharedMemoryPerBlock, p.sharedMemPerBlock},
      {hipDeviceAttributeSharedMemPerBlockOptin, p.sharedMemPerBlockOptin},
      {hipDeviceAttributeSharedMemPerMultiprocessor, p.sharedMemPerMultiprocessor},
      {hipDeviceAttributeSingleToDoublePrecisionPerfRatio, p.singleToDoublePrecisionPerfRatio},
      {hipDeviceAttributeStreamPrioritiesSupported, p.streamPrioritiesSupported},
      {hipDeviceAttributeSurfaceAlignment, p.surfaceAlignment},
      {hipDeviceAttributeTccDriver, p.tccDriver},
      {hipDeviceAttributeTextureAlignment, p.textureAlignment},
      {hipDeviceAttributeTexturePitchAlignment, p.texturePitchAlignment},
      {hipDeviceAttributeTotalConstantMemory, p.totalConstMem},
      {hipDeviceAttributeTotalGlobalMem, p.totalGlobalMem},
      {hipDeviceAttributeUnifiedAddressing, p.unifiedAddressing},
      {hipDeviceAttributeWarpSize, p.warpSize},
      {hipDeviceAttributeMemoryPoolsSupported, p.memoryPoolsSupported},
      {hipDeviceAttributeHostRegisterSupported, p.hostRegisterSupported},
      {hipDeviceAttributeMemoryPoolSupportedHandleTypes, p.memoryPoolSupportedHandleTypes},
      {hipDeviceAttributeGPUDirectRDMASupported, p.gpuDirectRDMASupported},
      {hipDeviceAttributeGPUDirectRDMAFlushWritesOptions, p.gpuDirectRDMAFlushWritesOptions},
      {hipDeviceAttributeGPUDirectRDMAWritesOrdering, p.gpuDirectRDMAWritesOrdering},
      {hipDeviceAttributeClockInstructionRate, p.clockInstructionRate},
      {hipDeviceAttributeMaxSharedMemoryPerMultiprocessor, p.maxSharedMemoryPerMultiProcessor},
      {hipDeviceAttributeCooperativeMultiDeviceUnmatchedFunc, p.cooperativeMultiDeviceUnmatchedFunc},
      {hipDeviceAttributeCooperativeMultiDeviceUnmatchedGridDim, p.cooperativeMultiDeviceUnmatchedGridDim},
      {hipDeviceAttributeCooperativeMultiDeviceUnmatchedBlockDim, p.cooperativeMultiDeviceUnmatchedBlockDim},
      {hipDeviceAttributeCooperativeMultiDeviceUnmatchedSharedMem, p.cooperativeMultiDeviceUnmatchedSharedMem},
      {hipDeviceAttributeIsLargeBar, p.isLargeBar},
      {hipDeviceAttributeAsicRevision, p.asicRevision},
      {hipDeviceAttributePhysicalMultiProcessorCount, p.multiProcessorCount},
      {hipDeviceAttributeVirtualMemoryManagementSupported, device.virtual_memory},
      {hipDeviceAttributeDmaBufSupported, device.virtual_memory},
      {hipDeviceAttributeHostNumaId, device.host_node},
      {hipDeviceAttributeGPUDirectRDMAWithHipVMMSupported, device.virtual_memory},
      {hipDeviceAttributeHandleTypeFabricSupported, 0},
      {hipDeviceAttributeHostAllocDmaBufSupported, 0},
      {hipDeviceAttributeCanUseStreamWaitValue, 1},
      {hipDeviceAttributeImageSupport, device.images},
      {hipDeviceAttributeFineGrainSupport, true},  // where ROCR hides that pool, uncached memory serves
      {hipDeviceAttributeWallClockRate, device.wall_clock_hz / 1000},
      {hipDeviceAttributeNumberOfXccs, device.dies},
      {hipDeviceAttributeMaxAvailableVgprsPerThread, registers_per_thread(device)},
      {hipDeviceAttributePciChipId, device.pci_chip},
      {hipDeviceAttributeExpertSchedMode, 0},
      {hipDeviceAttributeMaxDynDataPrefetchRegions, 0},
      {hipDeviceAttributeL3CacheSize, std::min<uint32_t>(device.l3_cache_bytes, INT32_MAX)},
  };
}

hipDeviceProp_tR0000 as_hip5(const Device& device) {
  const hipDeviceProp_t& p = state_of(device).description.properties;
  hipDeviceProp_tR0000 old = {.gcnArch = static_cast<int>(100 * device.major + 10 * device.minor + device.stepping)};
#define COXA_COPY(field) std::memcpy(&old.field, &p.field, sizeof(decltype(old.field)))
  COXA_COPY(name), COXA_COPY(totalGlobalMem), COXA_COPY(sharedMemPerBlock), COXA_COPY(regsPerBlock),
      COXA_COPY(warpSize), COXA_COPY(maxThreadsPerBlock), COXA_COPY(maxThreadsDim), COXA_COPY(maxGridSize),
      COXA_COPY(clockRate), COXA_COPY(memoryClockRate), COXA_COPY(memoryBusWidth), COXA_COPY(totalConstMem),
      COXA_COPY(major), COXA_COPY(minor), COXA_COPY(multiProcessorCount), COXA_COPY(l2CacheSize),
      COXA_COPY(maxThreadsPerMultiProcessor), COXA_COPY(computeMode), COXA_COPY(clockInstructionRate), COXA_COPY(arch),
      COXA_COPY(concurrentKernels), COXA_COPY(pciDomainID), COXA_COPY(pciBusID), COXA_COPY(pciDeviceID),
      COXA_COPY(maxSharedMemoryPerMultiProcessor), COXA_COPY(isMultiGpuBoard), COXA_COPY(canMapHostMemory),
      COXA_COPY(gcnArchName), COXA_COPY(integrated), COXA_COPY(cooperativeLaunch),
      COXA_COPY(cooperativeMultiDeviceLaunch), COXA_COPY(maxTexture1DLinear), COXA_COPY(maxTexture1D),
      COXA_COPY(maxTexture2D), COXA_COPY(maxTexture3D), COXA_COPY(hdpMemFlushCntl), COXA_COPY(hdpRegFlushCntl),
      COXA_COPY(memPitch), COXA_COPY(textureAlignment), COXA_COPY(texturePitchAlignment),
      COXA_COPY(kernelExecTimeoutEnabled), COXA_COPY(ECCEnabled), COXA_COPY(tccDriver),
      COXA_COPY(cooperativeMultiDeviceUnmatchedFunc), COXA_COPY(cooperativeMultiDeviceUnmatchedGridDim),
      COXA_COPY(cooperativeMultiDeviceUnmatchedBlockDim), COXA_COPY(cooperativeMultiDeviceUnmatchedSharedMem),
      COXA_COPY(isLargeBar), COXA_COPY(asicRevision), COXA_COPY(managedMemory),
      COXA_COPY(directManagedMemAccessFromHost), COXA_COPY(concurrentManagedAccess), COXA_COPY(pageableMemoryAccess),
      COXA_COPY(pageableMemoryAccessUsesHostPageTables);
#undef COXA_COPY
  return old;
}

// How many of the wishes the device meets. A zero is no wish, and every device meets it.
template <class Properties>
int wishes_met(const hipDeviceProp_t& has, const Properties& wanted) {
  return (std::pair(has.major, has.minor) >= std::pair(wanted.major, wanted.minor)) +
         (has.totalGlobalMem >= wanted.totalGlobalMem) + (has.sharedMemPerBlock >= wanted.sharedMemPerBlock) +
         (has.maxThreadsPerBlock >= wanted.maxThreadsPerBlock) + (has.totalConstMem >= wanted.totalConstMem) +
         (has.multiProcessorCount >= wanted.multiProcessorCount) + (has.regsPerBlock >= wanted.regsPerBlock) +
         (has.maxThreadsPerMultiProcessor >= wanted.maxThreadsPerMultiProcessor) + (has.clockRate >= wanted.clockRate) +
         (has.memoryClockRate >= wanted.memoryClockRate) + (has.memoryBusWidth >= wanted.memoryBusWidth) +
         (has.l2CacheSize >= wanted.l2CacheSize) + (has.warpSize >= wanted.warpSize);
}

template <class Properties>
Status choose_device(int* chosen, const Properties* wanted) {
  TRY(require(chosen, wanted));
  const auto score = [&](const Device& device) { return wishes_met(state_of(device).description.properties, *wanted); };
  return give(chosen, std::ranges::max_element(hsa::devices(), {}, score)->index);
}

}  // namespace

Description::Description(const Device& device) : properties(describe(device)) {
  for (const Attribute& each : list_attributes(properties, device)) attributes[each.name] = each.value;
}

Status hipGetDevicePropertiesR0600(Call, hipDeviceProp_tR0600* properties, int device) {
  TRY(require(properties));
  return give(properties, state_of(*TRY(device_at(device))).description.properties);
}

Status hipGetDevicePropertiesR0000(Call, hipDeviceProp_tR0000* properties, int device) {
  TRY(require(properties));
  return give(properties, as_hip5(*TRY(device_at(device))));
}

Status hipChooseDeviceR0600(Call, int* device, const hipDeviceProp_tR0600* wanted) {
  return choose_device(device, wanted);
}
Status hipChooseDeviceR0000(Call, int* device, const hipDeviceProp_tR0000* wanted) {
  return choose_device(device, wanted);
}

Status hipDeviceGetAttribute(Call, int* value, hipDeviceAttribute_t attribute, int device) {
  TRY(require(value));
  const auto& [properties, attributes] = state_of(*TRY(device_at(device))).description;
  if (attribute == hipDeviceAttributeHdpMemFlushCntl)
    return give(reinterpret_cast<unsigned**>(value), properties.hdpMemFlushCntl);
  if (attribute == hipDeviceAttributeHdpRegFlushCntl)
    return give(reinterpret_cast<unsigned**>(value), properties.hdpRegFlushCntl);
  const auto found = attributes.find(attribute);
  if (found == attributes.end()) return invalid("unknown attribute {}", static_cast<int>(attribute));
  return give(value, found->second);
}

Status hipDeviceGetTexture1DLinearMaxWidth(Call, size_t* elements, const hipChannelFormatDesc* format, int device) {
  TRY(require(elements, format));
  const size_t bytes = state_of(*TRY(device_at(device))).description.properties.maxTexture1DLinear;
  if (bytes == 0) return give(elements, 0);
  TRY(check_format(*format));
  return give(elements, bytes / hsa::bytes_of(*format));
}

}  // namespace coxa::api
