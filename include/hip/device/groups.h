// The cooperative groups that span waves: a block, a cluster, a grid, and the grids of a launch on several devices.
#pragma once

#include <hip/device/grid_barrier.h>

namespace cooperative_groups {

namespace internal {

enum group_type { cg_invalid, cg_multi_grid, cg_grid, cg_workgroup, cg_tiled_group, cg_coalesced_group };

__COXA_DEVICE unsigned volume(dim3 size) { return size.x * size.y * size.z; }
__COXA_DEVICE unsigned flatten(dim3 index, dim3 size) { return (index.z * size.y + index.y) * size.x + index.x; }

// Only a cooperative launch has the block that the device library reads, and only one on several devices has grids.
__COXA_DEVICE bool in_multi_grid() { return __ockl_grid_is_valid() && __ockl_multi_grid_num_grids() > 0; }

// All that one thread knows of a group. The optimiser drops whatever a kernel does not ask for.
struct Membership {
  group_type type;
  unsigned size, rank;
  ullong lanes;                   // for a group within one wave
  unsigned meta_size, meta_rank;  // how many groups the parent was split into, and which this is
};

}  // namespace internal

// Any group. Copying a more specific group into one loses nothing.
class thread_group {
 public:
  __COXA_DEVICE explicit thread_group(const internal::Membership& membership) : self_(membership) {}

  __COXA_DEVICE unsigned size() const { return self_.size; }
  __COXA_DEVICE unsigned num_threads() const { return self_.size; }
  __COXA_DEVICE unsigned thread_rank() const { return self_.rank; }
  static __COXA_DEVICE unsigned block_rank() { return internal::flatten(blockIdx, gridDim); }
  __COXA_DEVICE unsigned cg_type() const { return self_.type; }
  __COXA_DEVICE const internal::Membership& __membership() const { return self_; }

  __COXA_DEVICE bool is_valid() const {
    if (self_.type == internal::cg_multi_grid) return internal::in_multi_grid();
    return self_.type != internal::cg_grid || __ockl_grid_is_valid();
  }

  __COXA_DEVICE void sync() const {
    if (self_.type == internal::cg_multi_grid) return __coxa::sync_all_grids();
    if (self_.type == internal::cg_grid) return __coxa::sync_grid();
    if (self_.type == internal::cg_workgroup) return __syncthreads();
    __syncwarp();
  }

 protected:
  internal::Membership self_;
};

class thread_block : public thread_group {
 public:
  static __COXA_DEVICE unsigned size() { return internal::volume(blockDim); }
  static __COXA_DEVICE unsigned num_threads() { return size(); }
  static __COXA_DEVICE unsigned thread_rank() { return internal::flatten(threadIdx, blockDim); }
  static __COXA_DEVICE dim3 group_index() { return blockIdx; }
  static __COXA_DEVICE dim3 thread_index() { return threadIdx; }
  static __COXA_DEVICE dim3 group_dim() { return blockDim; }
  static __COXA_DEVICE dim3 dim_threads() { return blockDim; }
  static __COXA_DEVICE bool is_valid() { return true; }
  static __COXA_DEVICE void sync() { __syncthreads(); }

  // The hardware's barrier has no two halves, so the wait does all the work.
  struct arrival_token {};
  static __COXA_DEVICE arrival_token barrier_arrive() { return {}; }
  static __COXA_DEVICE void barrier_wait(arrival_token&&) { sync(); }

 private:
  friend __device__ thread_block this_thread_block();
  __COXA_DEVICE thread_block() : thread_group({internal::cg_workgroup, size(), thread_rank(), 0, 1, 0}) {}
};

__COXA_DEVICE thread_block this_thread_block() { return {}; }

// The runtime launches no cluster of more than one block, so a cluster is the caller's block.
class cluster_group : public thread_group {
 public:
  static __COXA_DEVICE unsigned num_blocks() { return 1; }
  static __COXA_DEVICE unsigned block_rank() { return 0; }
  static __COXA_DEVICE dim3 dim_blocks() { return {1, 1, 1}; }
  static __COXA_DEVICE dim3 block_index() { return {0, 0, 0}; }
  static __COXA_DEVICE unsigned size() { return thread_block::size(); }
  static __COXA_DEVICE unsigned num_threads() { return size(); }
  static __COXA_DEVICE unsigned thread_rank() { return thread_block::thread_rank(); }
  static __COXA_DEVICE dim3 dim_threads() { return blockDim; }
  static __COXA_DEVICE dim3 thread_index() { return threadIdx; }
  static __COXA_DEVICE void sync() { __syncthreads(); }

  struct arrival_token {};
  static __COXA_DEVICE arrival_token barrier_arrive() { return {}; }
  static __COXA_DEVICE void barrier_wait(arrival_token&& = {}) { sync(); }

  // Where a shared variable lies in the block of that rank, or null if there is no such block.
  template <class T>
  static __COXA_DEVICE T* map_shared_rank(T* address, int rank) {
    return rank == 0 ? address : nullptr;
  }
  static __COXA_DEVICE unsigned query_shared_rank(const void*) { return 0; }

 private:
  friend __device__ cluster_group this_cluster();
  __COXA_DEVICE cluster_group() : thread_group(this_thread_block().__membership()) {}
};

class grid_group : public thread_group {
 public:
  static __COXA_DEVICE unsigned num_blocks() { return internal::volume(gridDim); }
  static __COXA_DEVICE dim3 block_index() { return blockIdx; }
  static __COXA_DEVICE dim3 dim_blocks() { return gridDim; }
  static __COXA_DEVICE dim3 group_dim() { return gridDim; }
  static __COXA_DEVICE void sync() { __coxa::sync_grid(); }

  struct arrival_token {
    unsigned ticket;
  };
  static __COXA_DEVICE arrival_token barrier_arrive() { return {__coxa::arrive_in_grid()}; }
  static __COXA_DEVICE void barrier_wait(arrival_token&& token) { __coxa::wait_in_grid(token.ticket); }

 private:
  friend __device__ grid_group this_grid();
  __COXA_DEVICE grid_group()
      : thread_group({internal::cg_grid, num_blocks() * thread_block::size(),
                      block_rank() * thread_block::size() + thread_block::thread_rank(), 0, 1, 0}) {}
};

class multi_grid_group : public thread_group {
 public:
  static __COXA_DEVICE unsigned num_grids() { return __ockl_multi_grid_num_grids(); }
  static __COXA_DEVICE unsigned grid_rank() { return __ockl_multi_grid_grid_rank(); }
  static __COXA_DEVICE void sync() { __coxa::sync_all_grids(); }

 private:
  friend __device__ multi_grid_group this_multi_grid();
  __COXA_DEVICE multi_grid_group() : thread_group({internal::cg_multi_grid, 0, 0, 0, 1, 0}) {
    if (!internal::in_multi_grid()) return;
    self_.size = __ockl_multi_grid_size();
    self_.rank = __ockl_multi_grid_thread_rank();
  }
};

__COXA_DEVICE cluster_group this_cluster() { return {}; }
__COXA_DEVICE grid_group this_grid() { return {}; }
__COXA_DEVICE multi_grid_group this_multi_grid() { return {}; }

template <class Group>
__COXA_DEVICE unsigned group_size(const Group& group) {
  return group.size();
}
template <class Group>
__COXA_DEVICE unsigned thread_rank(const Group& group) {
  return group.thread_rank();
}
template <class Group>
__COXA_DEVICE bool is_valid(const Group& group) {
  return group.is_valid();
}
template <class Group>
__COXA_DEVICE void sync(const Group& group) {
  group.sync();
}

}  // namespace cooperative_groups
