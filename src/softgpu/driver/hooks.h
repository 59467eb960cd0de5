// The functions that replace ROCR's imports. Whatever does not concern the GPU driver goes on to the real ones.
#pragma once

#include <span>

#include "base/imports.h"

namespace coxa::softgpu {

// Device files, listing the topology, and the settings that are meant for real GPUs.
std::span<const Redirection> libc_hooks();

// What ROCR's clients get too: mmap and munmap, so that a range loses its SVM attributes with its pages, and the
// topology.
std::span<const Redirection> client_hooks();

std::span<const Redirection> libdrm_hooks();

// A descriptor for /dev/dri/renderD<minor>, or -1 with errno set.
int open_render_node(int minor);

}  // namespace coxa::softgpu
