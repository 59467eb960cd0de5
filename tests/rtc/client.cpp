// rtc_client LIBHIPRTC [OPTION...]: compiles a kernel with that library, and prints the result and the log.
// LOAD_FIRST names a library whose symbols the whole process sees before that.
#include <dlfcn.h>
#include <hip/hiprtc.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#define CALL(name, ...) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))(__VA_ARGS__)

int main(int argc, char** argv) {
  const char* first = std::getenv("LOAD_FIRST");
  void* const library = !first || dlopen(first, RTLD_NOW | RTLD_GLOBAL) ? dlopen(argv[1], RTLD_NOW) : nullptr;
  if (!library) return std::puts(dlerror());

  hiprtcProgram program = nullptr;
  size_t size = 0;
  CALL(hiprtcCreateProgram, &program, "__global__ void root(float* x) { *x = cbrtf(*x); }", nullptr, 0, nullptr,
       nullptr);
  const hiprtcResult result = CALL(hiprtcCompileProgram, program, argc - 2, argv + 2);
  CALL(hiprtcGetProgramLogSize, program, &size);
  std::string log(size, '\0');
  CALL(hiprtcGetProgramLog, program, log.data());
  CALL(hiprtcDestroyProgram, &program);
  std::printf("result: %s\n%s", CALL(hiprtcGetErrorString, result), log.c_str());
}
