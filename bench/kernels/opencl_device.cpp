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
constexpr size_t kNone = 0;

[[noreturn]] void give_up(const std::string& why) {
  std::fprintf(stderr, "OpenCL: %s\n", why.c_str());
  std::exit(1);
}

std::string build_options() {
#define CONSTANT(name) " -D" #name "=" + std::to_string(name)
  return CONSTANT(kBlock) + CONSTANT(kTile) + CONSTANT(kScanItems) + CONSTANT(kBins) + CONSTANT(kEscapeLimit) +
         CONSTANT(kSoftening) + CONSTANT(kRate) + CONSTANT(kVolatility);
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

  void load(const char* kernel, const Workload& work) override {
    release();
    work_ = &work;
    kernel_ = create("clCreateKernel", program_, kernel);
    add_buffer(work.output_bytes());
    for (const Bytes& input : work.inputs) write(add_buffer(input.size()), input);
    call("clSetKernelArg", kernel_, static_cast<uint32_t>(buffers_.size()), sizeof work.n, &work.n);
  }

  void clear_output() override { write(buffers_[0], Bytes(work_->output_bytes())); }

  void run() override {
    const std::array<size_t, 2> block = {work_->block[0], work_->block[1]};
    const std::array<size_t, 2> items = {work_->grid[0] * block[0], work_->grid[1] * block[1]};
    call("clEnqueueNDRangeKernel", queue_, kernel_, 2u, nullptr, items.data(), block.data(), 0u, nullptr, nullptr);
    call("clFinish", queue_);
  }

  Bytes output() override {
    Bytes bytes(work_->output_bytes());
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

  // As the kernel's next argument.
  Handle add_buffer(size_t bytes) {
    Handle buffer = create("clCreateBuffer", context_, kReadWrite, bytes, nullptr);
    call("clSetKernelArg", kernel_, static_cast<uint32_t>(buffers_.size()), sizeof(Handle), &buffer);
    return buffers_.emplace_back(buffer);
  }

  void write(Handle buffer, const Bytes& bytes) const {
    call("clEnqueueWriteBuffer", queue_, buffer, kBlocking, kNone, bytes.size(), bytes.data(), 0u, nullptr, nullptr);
  }

  void release() {
    for (Handle buffer : buffers_) call("clReleaseMemObject", buffer);
    buffers_.clear();
    if (kernel_) call("clReleaseKernel", kernel_);
  }

  void* library_;
  Handle platform_{}, device_{}, context_{}, queue_{}, program_{}, kernel_{};
  const Workload* work_ = nullptr;
  std::vector<Handle> buffers_;  // the output, then the inputs
};

}  // namespace

std::unique_ptr<Device> open_opencl(const char* library) { return std::make_unique<OpenClDevice>(library); }

}  // namespace bench
