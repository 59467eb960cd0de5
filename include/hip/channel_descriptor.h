// hipCreateChannelDesc<T>(): the channel format of a scalar or vector type.
#pragma once
#define HIP_INCLUDE_HIP_CHANNEL_DESCRIPTOR_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_CHANNEL_DESCRIPTOR_H

#include <hip/api/array.h>
#include <hip/hip_vector_types.h>

#ifdef __cplusplus
namespace __hip_api {

inline hipChannelFormatDesc channels(int count, int bits, hipChannelFormatKind kind) {
  return hipCreateChannelDesc(count > 0 ? bits : 0, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 3 ? bits : 0,
                              kind);
}

// The kind of a channel that holds a T. Nothing wider than 32 bits has one.
template <class T>
constexpr hipChannelFormatKind channel_kind(const T*) {
  return hipChannelFormatKindNone;
}
constexpr hipChannelFormatKind channel_kind(const char*) { return hipChannelFormatKindSigned; }
constexpr hipChannelFormatKind channel_kind(const signed char*) { return hipChannelFormatKindSigned; }
constexpr hipChannelFormatKind channel_kind(const short*) { return hipChannelFormatKindSigned; }
constexpr hipChannelFormatKind channel_kind(const int*) { return hipChannelFormatKindSigned; }
constexpr hipChannelFormatKind channel_kind(const unsigned char*) { return hipChannelFormatKindUnsigned; }
constexpr hipChannelFormatKind channel_kind(const unsigned short*) { return hipChannelFormatKindUnsigned; }
constexpr hipChannelFormatKind channel_kind(const unsigned int*) { return hipChannelFormatKindUnsigned; }
constexpr hipChannelFormatKind channel_kind(const float*) { return hipChannelFormatKindFloat; }

// The hardware has no format with three channels.
template <class T>
hipChannelFormatDesc channel_format(const T* type, int count = 1) {
  const hipChannelFormatKind kind = count == 3 ? hipChannelFormatKindNone : channel_kind(type);
  return channels(kind == hipChannelFormatKindNone ? 0 : count, 8 * sizeof(T), kind);
}

template <class T, unsigned int N>
hipChannelFormatDesc channel_format(const HIP_vector_type<T, N>*) {
  return channel_format(static_cast<const T*>(nullptr), N);
}

}  // namespace __hip_api

template <class T>
hipChannelFormatDesc hipCreateChannelDesc() {
  return __hip_api::channel_format(static_cast<const T*>(nullptr));
}

inline hipChannelFormatDesc hipCreateChannelDescHalf1() {
  return __hip_api::channels(1, 16, hipChannelFormatKindFloat);
}
inline hipChannelFormatDesc hipCreateChannelDescHalf2() {
  return __hip_api::channels(2, 16, hipChannelFormatKindFloat);
}
inline hipChannelFormatDesc hipCreateChannelDescHalf4() {
  return __hip_api::channels(4, 16, hipChannelFormatKindFloat);
}
inline hipChannelFormatDesc hipCreateChannelDescHalf() { return hipCreateChannelDescHalf1(); }
#endif
