// The descriptors that gfx1250's tensor instructions take, in four groups of scalar registers. A kernel passes each
// group's m_bitfield to __builtin_amdgcn_tensor_load_to_lds or its kin.
#pragma once

#include <hip/device/qualifiers.h>

#ifdef __COXA_KERNEL_LANGUAGE

typedef unsigned __hip_uint32x4 __attribute__((ext_vector_type(4)));
typedef unsigned __hip_uint32x8 __attribute__((ext_vector_type(8)));

#define __COXA_SETTER(name, Value, field) \
  __COXA_DEVICE void name(Value value) { m_##field = value; }
// For a field that crosses from one register into the next.
#define __COXA_SPLIT_SETTER(name, field, low_bits)             \
  __COXA_DEVICE void name(unsigned long long value) {          \
    m_##field##_lo = static_cast<unsigned>(value);             \
    m_##field##_hi = static_cast<unsigned>(value >> low_bits); \
  }

// Where the tensor and its tile are.
union gfx1250_TDM_GROUP0 {
  __hip_uint32x4 m_bitfield;
  __extension__ struct {
    unsigned m_count : 2, m_is_restore : 1, m_is_store : 1, m_nv : 1, m_scope_trait : 2, m_th : 3, : 20;
    unsigned m_gather_index_size : 1, m_gather_mode : 1;
    unsigned m_lds_addr;
    unsigned m_global_addr_lo, m_global_addr_hi : 25, : 5, m_type : 2;
  };

  // One valid descriptor, of the type that stands for a tensor.
  __COXA_DEVICE constexpr gfx1250_TDM_GROUP0() : m_bitfield{1, 0, 0, 2u << 30} {}
  __COXA_DEVICE gfx1250_TDM_GROUP0(__UINTPTR_TYPE__ shared, __UINTPTR_TYPE__ global, unsigned index_size = 0,
                                   unsigned gather = 0)
      : gfx1250_TDM_GROUP0() {
    ldsAddr(static_cast<unsigned>(shared));
    globalAddr(global);
    gatherMode(gather, index_size);
  }

  __COXA_SETTER(count, bool, count)
  __COXA_SETTER(ldsAddr, unsigned, lds_addr)
  __COXA_SPLIT_SETTER(globalAddr, global_addr, 32)
  __COXA_DEVICE void gatherMode(unsigned gather, unsigned index_size) {
    m_gather_mode = gather;
    m_gather_index_size = index_size;
  }
};

// The options, and the first two dimensions.
union gfx1250_TDM_GROUP1 {
  __hip_uint32x8 m_bitfield;
  __extension__ struct {
    unsigned m_workgroup_mask : 16, m_data_size : 2, m_atomic_barrier_enable : 1, m_iterate_enable : 1;
    unsigned m_pad_enable : 1, m_early_timeout : 1, m_pad_interval : 3, m_pad_amount : 7;
    unsigned m_atomic_barrier_address : 16;
    unsigned m_tensor_dim0_lo : 16, m_tensor_dim0_hi : 16, m_tensor_dim1_lo : 16, m_tensor_dim1_hi : 16;
    unsigned m_tile_dim0 : 16, m_tile_dim1 : 16, m_tile_dim2 : 16;
    unsigned m_tensor_dim0_stride_lo, m_tensor_dim0_stride_hi : 16;
    unsigned m_tensor_dim1_stride_lo : 16, m_tensor_dim1_stride_hi;
  };

  __COXA_DEVICE constexpr gfx1250_TDM_GROUP1() : m_bitfield{} {}

  __COXA_SETTER(workgroupMask, unsigned, workgroup_mask)
  __COXA_SETTER(dataSize, unsigned, data_size)
  __COXA_SETTER(atomicBarrierEnable, bool, atomic_barrier_enable)
  __COXA_SETTER(atomicBarrierAddress, unsigned, atomic_barrier_address)
  __COXA_SETTER(iterateEnable, bool, iterate_enable)
  __COXA_SETTER(earlyTimeout, bool, early_timeout)
  __COXA_SETTER(padEnable, bool, pad_enable)
  __COXA_SETTER(padInterval, unsigned, pad_interval)
  __COXA_SETTER(padAmount, unsigned, pad_amount)
  __COXA_SETTER(tileDim0, unsigned, tile_dim0)
  __COXA_SETTER(tileDim1, unsigned, tile_dim1)
  __COXA_SETTER(tileDim2, unsigned, tile_dim2)
  __COXA_SPLIT_SETTER(tensorDim0, tensor_dim0, 16)
  __COXA_SPLIT_SETTER(tensorDim1, tensor_dim1, 16)
  __COXA_SPLIT_SETTER(tensorDim0Stride, tensor_dim0_stride, 32)
  __COXA_SPLIT_SETTER(tensorDim1Stride, tensor_dim1_stride, 16)
};

// The third and fourth dimensions.
union gfx1250_TDM_GROUP2 {
  __hip_uint32x4 m_bitfield;
  __extension__ struct {
    unsigned m_tensor_dim2, m_tensor_dim3;
    unsigned m_tensor_dim2_stride_lo, m_tensor_dim2_stride_hi : 16, m_tile_dim3 : 16;
  };

  __COXA_DEVICE constexpr gfx1250_TDM_GROUP2() : m_bitfield{} {}

  __COXA_SPLIT_SETTER(tensorDim2Stride, tensor_dim2_stride, 32)
};

// The fifth.
union gfx1250_TDM_GROUP3 {
  __hip_uint32x4 m_bitfield;
  __extension__ struct {
    unsigned m_tensor_dim3_stride_lo, m_tensor_dim3_stride_hi : 16;
    unsigned m_tensor_dim_4_lo : 16, m_tensor_dim_4_hi : 16, m_tile_dim4 : 16;
  };

  __COXA_DEVICE constexpr gfx1250_TDM_GROUP3() : m_bitfield{} {}

  __COXA_SPLIT_SETTER(tensorDim3Stride, tensor_dim3_stride, 32)
  __COXA_SPLIT_SETTER(tensorDim4, tensor_dim_4, 16)
};

#undef __COXA_SPLIT_SETTER
#undef __COXA_SETTER

#endif
