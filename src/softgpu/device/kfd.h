// The amdgpu kernel driver's compute interface (KFD), version 1.17: request numbers, argument layouts and flags.
// The system's own header is often older than ROCR, so it cannot serve.
#pragma once

#include <cstdint>

namespace coxa::softgpu::kfd {

constexpr uint32_t kMajorVersion = 1;
constexpr uint32_t kMinorVersion = 17;
constexpr uint64_t kPageSize = 4096;

// Requests are told apart by number alone, as the kernel does, since their arguments grow from version to version.
enum class Request : uint8_t {
  get_version = 0x01,
  create_queue = 0x02,
  destroy_queue = 0x03,
  set_memory_policy = 0x04,
  get_clock_counters = 0x05,
  update_queue = 0x07,
  create_event = 0x08,
  destroy_event = 0x09,
  set_event = 0x0a,
  reset_event = 0x0b,
  wait_events = 0x0c,
  set_scratch_backing = 0x11,
  get_tile_config = 0x12,
  set_trap_handler = 0x13,
  get_apertures = 0x14,
  acquire_vm = 0x15,
  allocate_memory = 0x16,
  free_memory = 0x17,
  map_memory = 0x18,
  unmap_memory = 0x19,
  set_cu_mask = 0x1a,
  get_dmabuf_info = 0x1c,
  import_dmabuf = 0x1d,
  allocate_gws = 0x1e,
  svm = 0x20,
  set_xnack_mode = 0x21,
  available_memory = 0x23,
  export_dmabuf = 0x24,
  runtime_enable = 0x25,
  import_ipc = 0x80,
  export_ipc = 0x81,
  sample_pc = 0x85,
};

// The process

struct Version {
  uint32_t major, minor;
};

struct ClockCounters {
  uint64_t gpu, cpu, system, system_frequency;
};

struct Apertures {
  uint64_t lds_base, lds_limit, scratch_base, scratch_limit, vm_base, vm_limit;
  uint32_t gpu_id;
};

struct GetApertures {
  Apertures* apertures;
  uint32_t count;
};

struct GetTileConfig {
  uint64_t tables[2];
  uint32_t table_sizes[2];
};

struct RuntimeEnable {
  static constexpr uint32_t kDumpsCore = 1u << 31;

  uint64_t debug_map;
  uint32_t mode, capabilities;
};

// Queues

enum class QueueType : uint32_t { pm4, sdma, aql, sdma_xgmi, sdma_by_engine };

struct CreateQueue {
  uint64_t ring, write_pointer, read_pointer, doorbell_offset;
  uint32_t ring_size, gpu_id;
  QueueType type;
  uint32_t percentage, priority, queue_id;
  uint64_t eop_buffer, eop_size, save_area;
  uint32_t save_area_size, control_stack_size;
};

struct UpdateQueue {
  uint64_t ring;
  uint32_t queue_id, ring_size, percentage, priority;
};

struct SetCuMask {
  uint32_t queue_id, bits;
  const uint32_t* words;
};

struct AllocateGws {
  uint32_t queue_id, count, first;
};

// The start of an AQL queue's context save area.
struct SaveAreaHeader {
  uint32_t debugger_fields[6];
  uint64_t error_payload;
  uint32_t error_event;
};

// Code N sets bit N - 1 of the queue's error payload.
enum class QueueException : uint8_t {
  trap = 2,
  illegal_instruction = 4,
  bad_dimensions = 16,
  bad_group_segment = 17,
  bad_code = 18,
  bad_packet = 20,
  bad_workgroup_size = 21,
  bad_vendor_packet = 23,
};

// Events

enum class EventType : uint32_t { signal = 0, debug = 5, memory = 8 };

struct CreateEvent {
  uint64_t page_offset;
  uint32_t trigger_data;
  EventType type;
  uint32_t auto_reset, node_id, event_id, slot;
};

struct MemoryException {
  uint32_t not_present, read_only, no_execute, imprecise;
  uint64_t address;
  uint32_t gpu_id, error_type;
};

struct AwaitedEvent {
  union {
    MemoryException memory;
    uint64_t age;
  };
  uint64_t extension;
  uint32_t event_id;
};

struct WaitEvents {
  static constexpr uint32_t kForever = UINT32_MAX;
  enum class Outcome : uint32_t { complete, timeout, failed };

  AwaitedEvent* events;
  uint32_t count, wait_for_all, timeout_ms;
  Outcome outcome;
};

// Memory

constexpr uint32_t kVram = 1u << 0;
constexpr uint32_t kGtt = 1u << 1;
constexpr uint32_t kUserPointer = 1u << 2;
constexpr uint32_t kDoorbell = 1u << 3;
constexpr uint32_t kMmio = 1u << 4;
constexpr uint32_t kContiguous = 1u << 23;
constexpr uint32_t kAnyCoherence = 0b111u << 24;  // extended, uncached or plain
constexpr uint32_t kPublic = 1u << 29;
constexpr uint32_t kExecutable = 1u << 30;
constexpr uint32_t kWritable = 1u << 31;

struct AllocateMemory {
  uint64_t address, size, handle, mmap_offset;
  uint32_t gpu_id, flags;
};

struct MapMemory {
  uint64_t handle;
  const uint32_t* gpu_ids;
  uint32_t count, done;
};

struct AvailableMemory {
  uint64_t bytes;
  uint32_t gpu_id;
};

struct DmabufInfo {
  uint64_t size, metadata;
  uint32_t metadata_size, gpu_id, flags;
  int32_t fd;
};

struct ImportDmabuf {
  uint64_t address, handle;
  uint32_t gpu_id;
  int32_t fd;
};

struct ExportDmabuf {
  uint64_t handle;
  uint32_t flags;
  int32_t fd;
};

// Sixteen bytes that only the driver interprets.
struct IpcName {
  int32_t pid, fd;
  uint64_t key;
};

struct ExportIpc {
  uint64_t handle;
  IpcName name;
  uint32_t gpu_id, flags;
};

struct ImportIpc {
  uint64_t handle, address, mmap_offset;
  IpcName name;
  uint32_t gpu_id, flags;
};

// Shared virtual memory

constexpr uint32_t kSvmHostAccess = 0x01;
constexpr uint32_t kSvmCoherent = 0x02;
constexpr uint32_t kSvmReadOnly = 0x08;
constexpr uint32_t kSvmHost = 0;
constexpr uint32_t kSvmNowhere = UINT32_MAX;

struct SvmAttribute {
  enum class Type : uint32_t {
    preferred_location,
    prefetch_location,
    access,
    access_in_place,
    no_access,
    set_flags,
    clear_flags,
    granularity,
  };

  Type type;
  uint32_t value;
};

// The attributes follow it.
struct Svm {
  enum class Operation : uint32_t { set, get };

  uint64_t address, size;
  Operation operation;
  uint32_t count;
};

static_assert(sizeof(Apertures) == 56 && sizeof(AwaitedEvent) == 48 && sizeof(Svm) == 24 && sizeof(ImportIpc) == 48);

}  // namespace coxa::softgpu::kfd
