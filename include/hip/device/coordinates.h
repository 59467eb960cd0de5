// Where a thread is: threadIdx, blockIdx, blockDim, gridDim, its lane and its compute unit.
#pragma once

#include <hip/device/ockl.h>

#define __COXA_COORDINATE(function, axis)                 \
  __declspec(property(get = __get_##axis)) unsigned axis; \
  static __COXA_DEVICE unsigned __get_##axis() { return __hip_get_##function##_##axis(); }

// Libraries call the __hip_get_ functions too.
#define __COXA_COORDINATES(name, function, first, second, third)                              \
  __COXA_DEVICE unsigned __hip_get_##function##_x() { return static_cast<unsigned>(first); }  \
  __COXA_DEVICE unsigned __hip_get_##function##_y() { return static_cast<unsigned>(second); } \
  __COXA_DEVICE unsigned __hip_get_##function##_z() { return static_cast<unsigned>(third); }  \
  struct __hip_builtin_##name##_t {                                                           \
    __COXA_COORDINATE(function, x)                                                            \
    __COXA_COORDINATE(function, y)                                                            \
    __COXA_COORDINATE(function, z)                                                            \
    __COXA_DEVICE operator dim3() const { return {x, y, z}; }                                 \
    __COXA_DEVICE operator uint3() const { return {x, y, z}; }                                \
  };                                                                                          \
  static constexpr __hip_builtin_##name##_t name{};

__COXA_COORDINATES(threadIdx, thread_idx, __builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(),
                   __builtin_amdgcn_workitem_id_z())
__COXA_COORDINATES(blockIdx, block_idx, __builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(),
                   __builtin_amdgcn_workgroup_id_z())
// The sizes come from hidden kernel arguments, whose place depends on the code object's version.
__COXA_COORDINATES(blockDim, block_dim, __ockl_get_local_size(0), __ockl_get_local_size(1), __ockl_get_local_size(2))
__COXA_COORDINATES(gridDim, grid_dim, __ockl_get_num_groups(0), __ockl_get_num_groups(1), __ockl_get_num_groups(2))

#undef __COXA_COORDINATES
#undef __COXA_COORDINATE

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

// HIP 7 does not promise that warpSize is a constant expression. It is one here wherever the size is known, so that
// HIP 6 sources compile too. From gfx10 on an option chooses the size, and today's clang does not tell; hipcc does.
#if defined(__AMDGCN_WAVEFRONT_SIZE__) || defined(__AMDGCN_WAVEFRONT_SIZE)
#elif !defined(__HIP_DEVICE_COMPILE__) || defined(__GFX8__) || defined(__GFX9__)
#define __AMDGCN_WAVEFRONT_SIZE__ 64
#define __AMDGCN_WAVEFRONT_SIZE 64
#elif defined(__COXA_CHOSEN_WAVE_SIZE) && (defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__))
#define __AMDGCN_WAVEFRONT_SIZE__ __COXA_CHOSEN_WAVE_SIZE
#define __AMDGCN_WAVEFRONT_SIZE __COXA_CHOSEN_WAVE_SIZE
#endif

// Clang 20 and 21 warn of any use of their own macro.
#if defined(__AMDGCN_WAVEFRONT_SIZE__) && __clang_major__ != 20 && __clang_major__ != 21
static constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE__;
#else
static constexpr struct {
  __COXA_DEVICE operator int() const { return __builtin_amdgcn_wavefrontsize(); }
} warpSize{};
#endif

__COXA_DEVICE unsigned __mbcnt_lo(unsigned mask, unsigned base) { return __builtin_amdgcn_mbcnt_lo(mask, base); }
__COXA_DEVICE unsigned __mbcnt_hi(unsigned mask, unsigned base) { return __builtin_amdgcn_mbcnt_hi(mask, base); }

__COXA_DEVICE unsigned __lane_id() {
  const unsigned low = __mbcnt_lo(~0u, 0);
  return warpSize == 32 ? low : __mbcnt_hi(~0u, low);
}

namespace __coxa {

// Appends a field of a hardware register to the low end of `number`.
template <unsigned hardware_register, unsigned offset, unsigned width>
__COXA_DEVICE unsigned append_hardware_field(unsigned number) {
  return number << width | __builtin_amdgcn_s_getreg((width - 1) << 11 | offset << 6 | hardware_register);
}

}  // namespace __coxa

// A number that tells this compute unit from the device's others. The numbers are not consecutive.
__COXA_DEVICE unsigned __smid() {
  using __coxa::append_hardware_field;
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
  constexpr unsigned kHardwareId = 23;
  const unsigned engine = append_hardware_field<kHardwareId, 18, 3>(0);
  const unsigned array = append_hardware_field<kHardwareId, 16, 1>(engine);
  const unsigned processor = append_hardware_field<kHardwareId, 10, 4>(array);
#ifdef __AMDGCN_CUMODE__
  return __AMDGCN_CUMODE__ ? append_hardware_field<kHardwareId, 8, 1>(processor) : processor;
#else
  return processor;
#endif
#else
  constexpr unsigned kHardwareId = 4;
#ifdef __COXA_CDNA3
  constexpr unsigned kChipletId = 20;
  const unsigned engine = append_hardware_field<kHardwareId, 13, 2>(append_hardware_field<kChipletId, 0, 4>(0));
#elif defined(__gfx908__) || defined(__gfx90a__)
  const unsigned engine = append_hardware_field<kHardwareId, 13, 3>(0);
#else
  const unsigned engine = append_hardware_field<kHardwareId, 13, 2>(0);
#endif
  return append_hardware_field<kHardwareId, 8, 4>(engine);
#endif
}
