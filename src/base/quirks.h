// Where Coxa matches an oddity of AMD's runtime that neither HIP's documents nor CUDA have, and who needs it.
#pragma once

#include <hip/hip_runtime_api.h>

namespace coxa::quirk {

// A blocking copy first waits for the null stream of the device that owns the memory, where AMD's runtime would run it.
// Programs read each device's results in a loop without making it current.
constexpr bool kCopyFollowsOwner = true;
// A shareable handle is a file descriptor or points to one. HIP's releases differ, and programs follow either.
constexpr bool kShareableMayBePointer = true;
// A pointer's size and id are written as 32 bits where they fit, since HIP's programs give an int for them.
constexpr bool kPointerCountsMayBeNarrow = true;

// The rest are what AMD's test suite expects.

// A bad stream has three codes: most calls'; that of event waits and pools for a value that never was a stream; and
// that of launches by a host stub or on several devices.
constexpr hipError_t kDeadStream = hipErrorContextIsDestroyed;
constexpr hipError_t kNeverAStream = hipErrorInvalidHandle;
constexpr hipError_t kBadLaunchStream = hipErrorInvalidValue;
// A cache preference sets a kernel's carve-out of shared memory to one of these percentages.
constexpr int kCarveoutOfCachePreference[] = {0, 100, 1, 50};
// hipFuncSetAttribute takes the end marker of its enumeration, and sets nothing.
constexpr bool kFuncAttributeMaxPasses = true;
// hipLinkAddFile has this code for a file that it cannot read.
constexpr hipError_t kUnreadableLinkInput = hipErrorInvalidConfiguration;
// hipStreamGetFlags refuses the null stream.
constexpr bool kNullStreamHasNoFlags = true;
// The device reports this maxGridSize, but only hipModuleLaunchKernel holds a launch to it.
constexpr uint32_t kMaxGrid[3] = {INT32_MAX, 65536, 65536};
// Writing a value in a stream ignores the flags that it does not know.
constexpr bool kUnknownWriteFlagsPass = true;
// A captured stream may wait for an event from outside the capture. The wait is the stream's own, and not the graph's.
constexpr bool kCaptureWaitsOutsideGraph = true;
// In an executable, a fill of several rows may change only its address and its value.
constexpr bool kPitchedFillKeepsShape = true;
// Setting a linear copy node refuses empty and overlapping copies, though adding one takes them.
constexpr bool kLinearSettersAreStricter = true;
// Counting references to a user object that is gone does nothing, and is no error.
constexpr bool kDeadUserObjectsCount = true;
// hipTexObjectCreate takes pitched memory of no width or height whatever else it is given, and makes no object.
constexpr bool kEmptyPitchedTextureIsNull = true;
// The getters of a texture reference's level filter, bias and clamps store their values, and then fail.
constexpr bool kLevelGettersFail = true;

}  // namespace coxa::quirk
