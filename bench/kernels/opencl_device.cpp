// The kernels of kernels.cl, on an OpenCL library that is loaded at run time, so that building needs none.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "device.h"
#include "kernels.h"

namespace bench {
namespace {

using Handle = void*;

constexpr uint64_t kAnyDevice = 0xffffffff;
constexpr uint32_t kPlatformVersion = 0x0901;
constexpr uint64_t kReadWrite = 1;
constexpr uint32_t kBlocking = 1;
constexpr int32_t kInvalidKernelName = -46;
constexpr size_t kNone = 0;

[[noreturn]] void give_up(const std::string& why) {
  std::fprintf(stderr, "OpenCL: %s\n", why.c_str());
  std::exit(1);
}

std::string build_options() {
#define CONSTANT(name) " -D" #name "=" + std::to_string(name)
  return CONSTANT(kBlock) + CONSTANT(kTile) + CONSTANT(kScanItems) + CONSTANT(kBins) + CONSTANT(kEscapeLimit) +
         CONSTANT(kSoftening) + CONSTANT(kRate) + CONSTANT(kVolatility) + CONSTANT(kHalo) + CONSTANT(kTimeStep) +
         CONSTANT(kMaterials) + CONSTANT(kMostNuclides) + CONSTANT(kGridPoints);
#undef CONSTANT
}

std::string read_source() {
  FILE* file = std::fopen(OPENCL_SOURCE, "r");
  if (!file) give_up("cannot read " OPENCL_SOURCE);
  std::string text;
  for (int letter = 0; (letter = std::fgetc(file)) != EOF;) text += static_cast<char>(letter);
  std::fclose(file);
  return text;
}

class OpenClDevice final : public Device {
 public:
  explicit OpenClDevice(const char* library) : library_(dlopen(library, RTLD_NOW | RTLD_LOCAL)) {
    if (!library_) give_up(dlerror());
    call("clGetPlatformIDs", 1u, &platform_, nullptr);
    call("clGetDeviceIDs", platform_, kAnyDevice, 1u, &device_, nullptr);
    context_ = create("clCreateContext", nullptr, 1u, &device_, nullptr, nullptr);
    queue_ = create("clCreateCommandQueue", context_, device_, kNone);
    const std::string source = read_source();
    const char* text = source.c_str();
    program_ = create("clCreateProgramWithSource", context_, 1u, &text, nullptr);
    call("clBuildProgram", program_, 1u, &device_, build_options().c_str(), nullptr, nullptr);
  }

  ~OpenClDevice() override {
    release();
    call("clReleaseProgram", program_);
    call("clReleaseCommandQueue", queue_);
    call("clReleaseContext", context_);
  }

  std::string name() const override {
    std::array<char, 1024> text{};
    call("clGetPlatformInfo", platform_, kPlatformVersion, text.size(), text.data(), nullptr);
    return text.data();
  }

  bool load(const Workload& work) override {
    release();
    work_ = &work;
    for (const Bytes& buffer : work.buffers)
      write(buffers_.emplace_back(create("clCreateBuffer", context_, kReadWrite, buffer.size(), nullptr)), buffer);
    for (const Launch& launch : work.launches) {
      int32_t status = 0;
      Handle kernel = invoke<Handle>("clCreateKernel", program_, launch.kernel, &status);
      if (status == kInvalidKernelName) return false;
      check("clCreateKernel", status);
      kernels_.push_back(kernel);
      uint32_t argument = 0;
      for (Handle buffer : buffers_) call("clSetKernelArg", kernel, argument++, sizeof(Handle), &buffer);
      call("clSetKernelArg", kernel, argument, sizeof launch.n, &launch.n);
    }
    return true;
  }

  void clear_output() override { write(buffers_[0], work_->buffers[0]); }

  void run() override {
    for (size_t index = 0; index < kernels_.size(); ++index) {
      const Launch& launch = work_->launches[index];
      const std::array<size_t, 2> block = {launch.block[0], launch.block[1]};
      const std::array<size_t, 2> items = {launch.grid[0] * block[0], launch.grid[1] * block[1]};
      call("clEnqueueNDRangeKernel", queue_, kernels_[index], 2u, nullptr, items.data(), block.data(), 0u, nullptr,
           nullptr);
    }
    call("clFinish", queue_);
  }

  Bytes output() override {
    Bytes bytes(work_->buffers[0].size());
    call("clEnqueueReadBuffer", queue_, buffers_[0], kBlocking, kNone, bytes.size(), bytes.data(), 0u, nullptr,
         nullptr);
    return bytes;
  }

 private:
  // The arguments must have the widths of the function's parameters.
  template <class Result, class... Args>
  Result invoke(const char* name, Args... args) const {
    void* function = dlsym(library_, name);
    if (!function) give_up(dlerror());
    return reinterpret_cast<Result (*)(Args...)>(function)(args...);
  }

  static void check(const char* name, int32_t status) {
    if (status != 0) give_up(name + (" returned " + std::to_string(status)));
  }

  template <class... Args>
  void call(const char* name, Args... args) const {
    check(name, invoke<int32_t>(name, args...));
  }

  template <class... Args>
  Handle create(const char* name, Args... args) const {
    int32_t status = 0;
    Handle handle = invoke<Handle>(name, args..., &status);
    check(name, status);
    return handle;
  }

  void write(Handle buffer, const Bytes& bytes) const {
    call("clEnqueueWriteBuffer", queue_, buffer, kBlocking, kNone, bytes.size(), bytes.data(), 0u, nullptr, nullptr);
  }

  void release() {
    for (Handle buffer : buffers_) call("clReleaseMemObject", buffer);
    buffers_.clear();
    for (Handle kernel : kernels_) call("clReleaseKernel", kernel);
    kernels_.clear();
  }

  void* library_;
  Handle platform_{}, device_{}, context_{}, queue_{}, program_{};
  const Workload* work_ = nullptr;
  std::vector<Handle> buffers_;
  std::vector<Handle> kernels_;  // by launch
};

}  // namespace

std::unique_ptr<Device> open_opencl(const char* library) { return std::make_unique<OpenClDevice>(library); }

}  // namespace bench
