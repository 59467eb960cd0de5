// Errors: their names and meanings, and each thread's last one.
#include <algorithm>

#include "api/call.h"
#include "api/process.h"

namespace coxa::api {
namespace {

struct Description {
  hipError_t code;
  const char* name;
  const char* text;
};

#define COXA_ERROR(code, text) {code, #code, text}
constexpr Description kErrors[] = {
    COXA_ERROR(hipSuccess, "no error"),
    COXA_ERROR(hipErrorInvalidValue, "invalid argument"),
    COXA_ERROR(hipErrorOutOfMemory, "out of memory"),
    COXA_ERROR(hipErrorNotInitialized, "the runtime could not start"),
    COXA_ERROR(hipErrorDeinitialized, "the runtime has shut down"),
    COXA_ERROR(hipErrorProfilerDisabled, "profiling is turned off"),
    COXA_ERROR(hipErrorProfilerNotInitialized, "the profiler has not been set up"),
    COXA_ERROR(hipErrorProfilerAlreadyStarted, "the profiler is already running"),
    COXA_ERROR(hipErrorProfilerAlreadyStopped, "the profiler is not running"),
    COXA_ERROR(hipErrorInvalidConfiguration, "invalid launch configuration"),
    COXA_ERROR(hipErrorInvalidPitchValue, "invalid pitch"),
    COXA_ERROR(hipErrorInvalidSymbol, "invalid device symbol"),
    COXA_ERROR(hipErrorInvalidDevicePointer, "invalid device pointer"),
    COXA_ERROR(hipErrorInvalidMemcpyDirection, "invalid copy direction"),
    COXA_ERROR(hipErrorInsufficientDriver, "the driver is too old for this runtime"),
    COXA_ERROR(hipErrorMissingConfiguration, "the kernel was called with no launch configuration"),
    COXA_ERROR(hipErrorPriorLaunchFailure, "an earlier launch failed"),
    COXA_ERROR(hipErrorInvalidDeviceFunction, "invalid device function"),
    COXA_ERROR(hipErrorNoDevice, "no GPU is available"),
    COXA_ERROR(hipErrorInvalidDevice, "invalid device ordinal"),
    COXA_ERROR(hipErrorInvalidImage, "invalid device code image"),
    COXA_ERROR(hipErrorInvalidContext, "invalid context"),
    COXA_ERROR(hipErrorContextAlreadyCurrent, "the context is current already"),
    COXA_ERROR(hipErrorMapFailed, "the buffer could not be mapped"),
    COXA_ERROR(hipErrorUnmapFailed, "the buffer could not be unmapped"),
    COXA_ERROR(hipErrorArrayIsMapped, "the array is still mapped"),
    COXA_ERROR(hipErrorAlreadyMapped, "the resource is mapped already"),
    COXA_ERROR(hipErrorNoBinaryForGpu, "no kernel image was built for this device"),
    COXA_ERROR(hipErrorAlreadyAcquired, "the resource is acquired already"),
    COXA_ERROR(hipErrorNotMapped, "the resource is not mapped"),
    COXA_ERROR(hipErrorNotMappedAsArray, "the resource is not mapped as an array"),
    COXA_ERROR(hipErrorNotMappedAsPointer, "the resource is not mapped as a pointer"),
    COXA_ERROR(hipErrorECCNotCorrectable, "a memory error could not be corrected"),
    COXA_ERROR(hipErrorUnsupportedLimit, "the device has no such limit"),
    COXA_ERROR(hipErrorContextAlreadyInUse, "another thread has the device to itself"),
    COXA_ERROR(hipErrorPeerAccessUnsupported, "these devices cannot access each other's memory"),
    COXA_ERROR(hipErrorInvalidKernelFile, "invalid kernel file"),
    COXA_ERROR(hipErrorInvalidGraphicsContext, "invalid graphics context"),
    COXA_ERROR(hipErrorInvalidSource, "invalid kernel source"),
    COXA_ERROR(hipErrorFileNotFound, "file not found"),
    COXA_ERROR(hipErrorSharedObjectSymbolNotFound, "device code refers to an undefined symbol"),
    COXA_ERROR(hipErrorSharedObjectInitFailed, "device code could not be initialised"),
    COXA_ERROR(hipErrorOperatingSystem, "a call to the operating system failed"),
    COXA_ERROR(hipErrorInvalidHandle, "invalid resource handle"),
    COXA_ERROR(hipErrorIllegalState, "the object's state does not allow this"),
    COXA_ERROR(hipErrorNotFound, "name not found"),
    COXA_ERROR(hipErrorNotReady, "the work is not finished yet"),
    COXA_ERROR(hipErrorIllegalAddress, "a kernel made an illegal memory access"),
    COXA_ERROR(hipErrorLaunchOutOfResources, "the launch needs more resources than the device has"),
    COXA_ERROR(hipErrorLaunchTimeOut, "a kernel ran too long and was stopped"),
    COXA_ERROR(hipErrorPeerAccessAlreadyEnabled, "peer access is on already"),
    COXA_ERROR(hipErrorPeerAccessNotEnabled, "peer access is off"),
    COXA_ERROR(hipErrorSetOnActiveProcess, "this cannot change once the device is in use"),
    COXA_ERROR(hipErrorContextIsDestroyed, "the stream or context was destroyed"),
    COXA_ERROR(hipErrorAssert, "a device-side assert failed"),
    COXA_ERROR(hipErrorHostMemoryAlreadyRegistered, "the host range overlaps one that is registered"),
    COXA_ERROR(hipErrorHostMemoryNotRegistered, "the host pointer is not registered"),
    COXA_ERROR(hipErrorLaunchFailure, "a kernel failed"),
    COXA_ERROR(hipErrorCooperativeLaunchTooLarge, "the cooperative grid cannot be resident all at once"),
    COXA_ERROR(hipErrorNotSupported, "operation not supported"),
    COXA_ERROR(hipErrorStreamCaptureUnsupported, "this is not allowed during stream capture"),
    COXA_ERROR(hipErrorStreamCaptureInvalidated, "an earlier error spoiled the stream capture"),
    COXA_ERROR(hipErrorStreamCaptureMerge, "this would merge two stream captures"),
    COXA_ERROR(hipErrorStreamCaptureUnmatched, "a capture must end on the stream where it began"),
    COXA_ERROR(hipErrorStreamCaptureUnjoined, "a captured stream was forked and not joined"),
    COXA_ERROR(hipErrorStreamCaptureIsolation, "a capture cannot depend on work outside it"),
    COXA_ERROR(hipErrorStreamCaptureImplicit, "the null stream cannot wait for a stream that is being captured"),
    COXA_ERROR(hipErrorCapturedEvent, "the event was last recorded inside a capture"),
    COXA_ERROR(hipErrorStreamCaptureWrongThread, "this capture must end on the thread where it began"),
    COXA_ERROR(hipErrorGraphExecUpdateFailure, "the executable graph cannot take this update"),
    COXA_ERROR(hipErrorInvalidChannelDescriptor, "invalid channel descriptor"),
    COXA_ERROR(hipErrorInvalidTexture, "invalid texture"),
    COXA_ERROR(hipErrorInvalidResourceType, "invalid resource type"),
    COXA_ERROR(hipErrorInvalidResourceConfiguration, "invalid resource configuration"),
    COXA_ERROR(hipErrorStreamDetached, "the stream's execution context was destroyed"),
    COXA_ERROR(hipErrorGraphRecaptureFailure, "the captured work does not match the graph"),
    COXA_ERROR(hipErrorRuntimeMemory, "a memory call failed in the HSA runtime"),
    COXA_ERROR(hipErrorRuntimeOther, "a call failed in the HSA runtime"),
    COXA_ERROR(hipErrorInvalidClusterSize, "invalid cluster size"),
    COXA_ERROR(hipErrorTbd, "unclassified error"),
    COXA_ERROR(hipErrorUnknown, "unknown error"),
};
#undef COXA_ERROR

// The last one, hipErrorUnknown, stands for any other number.
const Description& describe(hipError_t code) {
  return *std::ranges::find(std::begin(kErrors), std::end(kErrors) - 1, code, &Description::code);
}

Status give_text(hipError_t code, const char* Description::* part, const char** output) {
  if (describe(code).code != code) return invalid("{} is not an error code", static_cast<int>(code));
  return give(output, describe(code).*part);
}

// A GPU fault outranks a thread's own errors, and cannot be cleared.
Status unless_faulted(hipError_t code) {
  TRY(hsa::health());
  return code;
}

}  // namespace

const char* hipGetErrorName(Call, hipError_t error) { return describe(error).name; }
const char* hipGetErrorString(Call, hipError_t error) { return describe(error).text; }
Status hipDrvGetErrorName(Call, hipError_t error, const char** name) {
  return give_text(error, &Description::name, name);
}
Status hipDrvGetErrorString(Call, hipError_t error, const char** text) {
  return give_text(error, &Description::text, text);
}

Status hipGetLastError(Call call) {
  call.thread.last_result = hipSuccess;
  return unless_faulted(std::exchange(call.thread.last_error, hipSuccess));
}

Status hipPeekAtLastError(Call call) { return unless_faulted(call.thread.last_error); }
Status hipExtGetLastError(Call call) { return unless_faulted(std::exchange(call.thread.last_result, hipSuccess)); }

}  // namespace coxa::api
