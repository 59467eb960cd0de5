// The machine that holds the software GPUs, in the ways that real ones differ.
#pragma once

#include <string>

namespace coxa::softgpu {

struct Machine {
  bool hive = true;       // XGMI joins the GPUs that can have it
  bool atomics = true;    // the links that are PCIe carry atomic operations
  bool peers = true;      // GPUs that no hive joins reach each other's memory
  bool ipc = true;        // the driver has the IPC requests of AMD's own, which a distribution's kernel lacks
  bool apu = false;       // the GPUs are part of the processor
  bool large_bar = true;  // the host reaches all of their memory

  // What COXA_MACHINE says. Strict mode's seed chooses the rest.
  static Machine configured();
  // As COXA_MACHINE would say it.
  std::string describe() const;
};

}  // namespace coxa::softgpu
