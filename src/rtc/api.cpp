// The entry points of libhiprtc: they check arguments, resolve handles and convert failures.
#pragma GCC visibility push(default)
#include <hip/hiprtc.h>
#pragma GCC visibility pop

#include <algorithm>
#include <exception>
#include <new>

#include "base/log.h"
#include "base/settings.h"
#include "rtc/linker.h"
#include "rtc/program.h"

namespace coxa::rtc {
namespace {

hiprtcResult conclude(const char* function, const Status& status) {
  const auto result = static_cast<hiprtcResult>(status.code());
  if (!status.ok() && (status.is_loud() || settings().log_errors))
    report("{}: {}: {}", function, hiprtcGetErrorString(result), status.message());
  return result;
}

// Runs an entry point's body, provided that none of the `required` pointers is null.
template <class Body>
hiprtcResult enter(std::initializer_list<const void*> required, Body body,
                   const char* function = __builtin_FUNCTION()) {
  try {
    for (const void* pointer : required) {
      if (!pointer) return conclude(function, fail(HIPRTC_ERROR_INVALID_INPUT, "an argument is null"));
    }
    return conclude(function, body());
  } catch (const std::bad_alloc&) {
    return HIPRTC_ERROR_OUT_OF_MEMORY;
  } catch (const std::exception& exception) {
    return conclude(function, Status(HIPRTC_ERROR_INTERNAL_ERROR, exception.what()));
  }
}

Status not_live(hiprtcProgram) { return fail(HIPRTC_ERROR_INVALID_PROGRAM, "not a live program"); }
Status not_live(hiprtcLinkState) { return fail(HIPRTC_ERROR_INVALID_INPUT, "not a live link state"); }

// The same, for a body that works on the Program or Linker behind a handle.
template <class T, class Body>
hiprtcResult enter(typename T::Handle handle, std::initializer_list<const void*> required, Body body,
                   const char* function = __builtin_FUNCTION()) {
  const auto locked_body = [&]() -> Status {
    const Ref<T> object = Handles<T>::find(handle);
    if (!object) return not_live(handle);
    const std::scoped_lock lock(object->mutex);
    return body(*object);
  };
  return enter(required, locked_body, function);
}

Result<std::vector<SourceFile>> copy_headers(int count, const char* const* texts, const char* const* names) {
  if (count < 0 || (count > 0 && (!texts || !names)))
    return fail(HIPRTC_ERROR_INVALID_INPUT, "the arrays do not hold {} headers", count);
  std::vector<SourceFile> headers;
  for (int i = 0; i < count; ++i) {
    if (!texts[i] || !names[i] || !*names[i])
      return fail(HIPRTC_ERROR_INVALID_INPUT, "header {} has no name or text", i);
    headers.push_back({names[i], texts[i]});
  }
  return headers;
}

size_t log_size(const Program& program) { return program.log().empty() ? 0 : program.log().size() + 1; }

Status copy_product(const std::string& product, char* to) {
  if (product.empty()) return fail(HIPRTC_ERROR_INVALID_PROGRAM, "compiling gives bitcode with -fgpu-rdc, else code");
  if (to) product.copy(to, product.size());
  return {};
}

}  // namespace
}  // namespace coxa::rtc

using namespace coxa;
using namespace coxa::rtc;

const char* hiprtcGetErrorString(hiprtcResult result) {
#define NAME(code) \
  case code:       \
    return #code
  switch (result) {
    NAME(HIPRTC_SUCCESS);
    NAME(HIPRTC_ERROR_OUT_OF_MEMORY);
    NAME(HIPRTC_ERROR_PROGRAM_CREATION_FAILURE);
    NAME(HIPRTC_ERROR_INVALID_INPUT);
    NAME(HIPRTC_ERROR_INVALID_PROGRAM);
    NAME(HIPRTC_ERROR_INVALID_OPTION);
    NAME(HIPRTC_ERROR_COMPILATION);
    NAME(HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE);
    NAME(HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION);
    NAME(HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION);
    NAME(HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID);
    NAME(HIPRTC_ERROR_INTERNAL_ERROR);
    NAME(HIPRTC_ERROR_LINKING);
  }
#undef NAME
  return "Invalid HIPRTC error code";
}

// The version of the interface, not of HIP: AMD's library reports 9.0.
hiprtcResult hiprtcVersion(int* major, int* minor) {
  return enter({major, minor}, [&] {
    *major = 9;
    *minor = 0;
    return Status();
  });
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char* name, int header_count,
                                 const char* const* headers, const char* const* include_names) {
  return enter({source}, [&]() -> Status {
    if (!program) return fail(HIPRTC_ERROR_INVALID_PROGRAM, "there is nowhere to put the program");
    *program = Handles<Program>::insert(make_ref<Program>(SourceFile{name && *name ? name : "default_program", source},
                                                          TRY(copy_headers(header_count, headers, include_names))));
    return {};
  });
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
  return enter({program}, [&] {
    if (!Handles<Program>::erase(*program)) return not_live(*program);
    *program = nullptr;
    return Status();
  });
}

hiprtcResult hiprtcAddNameExpression(hiprtcProgram program, const char* expression) {
  return enter<Program>(program, {expression}, [&](Program& self) { return self.add_name_expression(expression); });
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int option_count, const char* const* options) {
  return enter<Program>(program, {}, [&](Program& self) {
    if (option_count < 0 || (option_count > 0 && !options))
      return fail(HIPRTC_ERROR_INVALID_INPUT, "the array does not hold {} options", option_count);
    return self.compile({options, static_cast<size_t>(option_count)});
  });
}

hiprtcResult hiprtcGetLoweredName(hiprtcProgram program, const char* expression, const char** symbol) {
  return enter<Program>(program, {expression, symbol}, [&](Program& self) -> Status {
    *symbol = TRY(self.lowered_name(expression));
    return {};
  });
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t* size) {
  return enter<Program>(program, {size}, [&](Program& self) {
    *size = log_size(self);
    return Status();
  });
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char* log) {
  return enter<Program>(program, {log}, [&](Program& self) {
    std::copy_n(self.log().c_str(), log_size(self), log);
    return Status();
  });
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* size) {
  return enter<Program>(program, {size}, [&](Program& self) {
    *size = self.code_object().size();
    return Status();
  });
}

hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code) {
  return enter<Program>(program, {code}, [&](Program& self) { return copy_product(self.code_object(), code); });
}

hiprtcResult hiprtcGetBitcodeSize(hiprtcProgram program, size_t* size) {
  return enter<Program>(program, {size}, [&](Program& self) {
    *size = self.bitcode().size();
    return copy_product(self.bitcode(), nullptr);
  });
}

hiprtcResult hiprtcGetBitcode(hiprtcProgram program, char* bitcode) {
  return enter<Program>(program, {bitcode}, [&](Program& self) { return copy_product(self.bitcode(), bitcode); });
}

hiprtcResult hiprtcLinkCreate(unsigned int option_count, hiprtcJIT_option* options, void** values,
                              hiprtcLinkState* link) {
  return enter({link}, [&]() -> Status {
    Ref<Linker> linker = make_ref<Linker>();
    TRY(linker->set_options(option_count, options, values));
    *link = Handles<Linker>::insert(std::move(linker));
    return {};
  });
}

// An input's own options steer NVIDIA's assembler, and mean nothing for bitcode.
hiprtcResult hiprtcLinkAddFile(hiprtcLinkState link, hiprtcJITInputType type, const char* path, unsigned int,
                               hiprtcJIT_option*, void**) {
  return enter<Linker>(link, {path}, [&](Linker& self) { return self.add_file(type, path); });
}

hiprtcResult hiprtcLinkAddData(hiprtcLinkState link, hiprtcJITInputType type, void* image, size_t size, const char*,
                               unsigned int, hiprtcJIT_option*, void**) {
  return enter<Linker>(link, {image},
                       [&](Linker& self) { return self.add_data(type, {static_cast<const char*>(image), size}); });
}

hiprtcResult hiprtcLinkComplete(hiprtcLinkState link, void** code, size_t* size) {
  return enter<Linker>(link, {code, size}, [&](Linker& self) -> Status {
    const std::span<char> code_object = TRY(self.complete());
    *code = code_object.data();
    *size = code_object.size();
    return {};
  });
}

hiprtcResult hiprtcLinkDestroy(hiprtcLinkState link) {
  return enter({}, [&] { return Handles<Linker>::erase(link) ? Status() : not_live(link); });
}
