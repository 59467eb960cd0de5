// The types of copies, arrays, textures and attributes, under the name that CUDA gives their header.
#pragma once
#define HIP_INCLUDE_HIP_DRIVER_TYPES_H

#include <hip/api/copy_batch.h>
#include <hip/api/function.h>
#include <hip/api/memory.h>
#include <hip/api/texture.h>
