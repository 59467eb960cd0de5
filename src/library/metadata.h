// What the compiler says about a code object's kernels.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/kernel_descriptor.h"
#include "base/result.h"
#include "library/bytes.h"

namespace coxa {

// The hidden arguments that the runtime fills one by one.
enum class Hidden : uint8_t { zero, dynamic_shared, queue, hostcall, heap, printf_buffer, grid_sync };

// The hidden arguments that describe the grid. From code object version 5 on they lie together, in this order.
struct HiddenGeometry {
  uint32_t full_blocks[3];
  uint16_t block[3];
  uint16_t remainder[3];
  uint64_t reserved[2];
  uint64_t offset[3];
  uint16_t dimensions;
};
constexpr size_t kHiddenGeometryBytes = offsetof(HiddenGeometry, dimensions) + sizeof(uint16_t);

struct KernelInfo {
  static constexpr uint32_t kMaxArgumentBytes = 64 * kKiB;

  struct Parameter {
    uint32_t offset;
    uint32_t size;
  };
  struct HiddenParameter {
    Hidden kind;
    uint32_t offset;
    uint32_t size;  // 4 or 8
  };

  // The last two run a module's constructors and destructors.
  enum class Role : uint8_t { ordinary, constructor, destructor };

  std::string name;
  std::string descriptor_symbol;
  Role role = Role::ordinary;

  std::vector<Parameter> parameters;
  std::vector<HiddenParameter> hidden;
  std::optional<uint32_t> geometry_offset;
  uint32_t parameter_bytes = 0;  // where the last of `parameters` ends
  uint32_t argument_bytes = 0;   // hidden ones included
  uint32_t argument_alignment = 0;

  uint32_t shared_bytes = 0;
  uint32_t private_bytes = 0;
  bool dynamic_stack = false;
  bool uniform_blocks = false;  // compiled for grids with no partial block
  uint32_t max_threads = 0;
  uint32_t wave_size = 0;
  uint32_t vector_registers = 0;
  uint32_t scalar_registers = 0;
  KernelDescriptor descriptor = {};  // from the code object

  bool uses(Hidden kind) const;
};

struct Metadata {
  std::string target;
  std::vector<KernelInfo> kernels;
  std::vector<std::string> printf_formats;

  // Reads the MessagePack note.
  static Result<Metadata> parse(Bytes note);
};

}  // namespace coxa
