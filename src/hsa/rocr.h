// ROCR's headers, its functions and its errors, for this folder's sources alone.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_image.h>

#include "base/result.h"
#include "base/rocm_library.h"

// Every function that we call. ROCm 6.3 has them all.
#define COXA_ROCR_FUNCTIONS(X)                     \
  X(hsa_agent_get_info)                            \
  X(hsa_amd_agent_iterate_memory_pools)            \
  X(hsa_amd_agent_memory_pool_get_info)            \
  X(hsa_amd_agent_set_async_scratch_limit)         \
  X(hsa_amd_agents_allow_access)                   \
  X(hsa_amd_interop_map_buffer)                    \
  X(hsa_amd_interop_unmap_buffer)                  \
  X(hsa_amd_ipc_memory_attach)                     \
  X(hsa_amd_ipc_memory_create)                     \
  X(hsa_amd_ipc_memory_detach)                     \
  X(hsa_amd_memory_async_copy)                     \
  X(hsa_amd_memory_async_copy_on_engine)           \
  X(hsa_amd_memory_lock_to_pool)                   \
  X(hsa_amd_memory_pool_allocate)                  \
  X(hsa_amd_memory_pool_free)                      \
  X(hsa_amd_memory_pool_get_info)                  \
  X(hsa_amd_memory_unlock)                         \
  X(hsa_amd_pointer_info)                          \
  X(hsa_amd_portable_export_dmabuf)                \
  X(hsa_amd_profiling_get_dispatch_time)           \
  X(hsa_amd_profiling_set_profiler_enabled)        \
  X(hsa_amd_queue_cu_set_mask)                     \
  X(hsa_amd_queue_set_priority)                    \
  X(hsa_amd_register_system_event_handler)         \
  X(hsa_amd_signal_async_handler)                  \
  X(hsa_amd_signal_create)                         \
  X(hsa_amd_svm_attributes_get)                    \
  X(hsa_amd_svm_attributes_set)                    \
  X(hsa_amd_svm_prefetch_async)                    \
  X(hsa_amd_vmem_address_free)                     \
  X(hsa_amd_vmem_address_reserve_align)            \
  X(hsa_amd_vmem_export_shareable_handle)          \
  X(hsa_amd_vmem_get_alloc_properties_from_handle) \
  X(hsa_amd_vmem_handle_create)                    \
  X(hsa_amd_vmem_handle_release)                   \
  X(hsa_amd_vmem_import_shareable_handle)          \
  X(hsa_amd_vmem_map)                              \
  X(hsa_amd_vmem_set_access)                       \
  X(hsa_amd_vmem_unmap)                            \
  X(hsa_code_object_reader_create_from_memory)     \
  X(hsa_code_object_reader_destroy)                \
  X(hsa_executable_create_alt)                     \
  X(hsa_executable_destroy)                        \
  X(hsa_executable_freeze)                         \
  X(hsa_executable_get_symbol_by_name)             \
  X(hsa_executable_load_agent_code_object)         \
  X(hsa_executable_symbol_get_info)                \
  X(hsa_ext_image_create_with_layout)              \
  X(hsa_ext_image_destroy)                         \
  X(hsa_ext_sampler_create)                        \
  X(hsa_ext_sampler_destroy)                       \
  X(hsa_init)                                      \
  X(hsa_isa_get_info_alt)                          \
  X(hsa_iterate_agents)                            \
  X(hsa_memory_copy)                               \
  X(hsa_queue_create)                              \
  X(hsa_queue_load_read_index_scacquire)           \
  X(hsa_queue_load_write_index_relaxed)            \
  X(hsa_queue_store_write_index_screlease)         \
  X(hsa_signal_destroy)                            \
  X(hsa_signal_store_screlease)                    \
  X(hsa_signal_subtract_screlease)                 \
  X(hsa_signal_wait_scacquire)                     \
  X(hsa_status_string)                             \
  X(hsa_system_get_info)                           \
  X(hsa_system_get_major_extension_table)

namespace coxa {

// ROCR is not linked. These pointers hide its declarations, and are set once, before the runtime has a device.
#define COXA_DECLARE(name) inline constinit decltype(&::name) name = nullptr;
COXA_ROCR_FUNCTIONS(COXA_DECLARE)
#undef COXA_DECLARE

}  // namespace coxa

namespace coxa::hsa {

// Chooses a copy of ROCR and takes its functions. It does not start it.
Result<RocmLibrary> open_rocr();

// Turns ROCR's status into HIP's. `action` completes "could not ...".
Status check(hsa_status_t status, const char* action);

}  // namespace coxa::hsa
