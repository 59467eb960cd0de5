// Something that runs a workload: the host's threads, a HIP device or an OpenCL device.
#pragma once

#include <memory>
#include <string>

#include "workloads.h"

namespace bench {

// A failure of any call ends the program with a message.
class Device {
 public:
  virtual ~Device() = default;

  virtual std::string name() const = 0;

  // Takes the workload, which must live until the next load(), in place of the last one. False if it has no such
  // kernels.
  virtual bool load(const Workload& work) = 0;
  virtual void clear_output() = 0;

  // Launches the kernels and waits for them. This alone is timed.
  virtual void run() = 0;
  virtual Bytes output() = 0;
};

std::unique_ptr<Device> open_native();
std::unique_ptr<Device> open_hip();

// The first device of the first platform that `library`, an OpenCL loader, finds.
std::unique_ptr<Device> open_opencl(const char* library);

}  // namespace bench
