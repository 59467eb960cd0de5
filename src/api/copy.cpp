// Copies between pointers and to or from variables, in one, two and three dimensions.
#include "api/capture_rules.h"
#include "api/transfers.h"

namespace coxa::api {
namespace {

Result<Copy> peer_copy(void* to, int to_device, const void* from, int from_device, size_t size) {
  TRY(device_at(to_device));
  TRY(device_at(from_device));
  return make_copy(to, from, size, hipMemcpyDeviceToDevice);
}

// Makes the later work of one stream wait for the earlier work of another.
Status order(Stream& first, Stream& second) {
  if (&first == &second) return {};
  Event passed(first.device(), hipEventDisableTiming);
  TRY(passed.record(first));
  return passed.make_wait(second);
}

Result<Copy> pitched_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch, Box box, hipMemcpyKind kind) {
  return make_copy({to, to_pitch, box.height}, {const_cast<void*>(from), from_pitch, box.height}, box, kind);
}

template <class Params>
Result<Copy> described_copy(const Params* params) {
  TRY(require(params));
  return make_copy(*params);
}

Result<Copy> described_copy(hipMemcpy3DPeerParms* params) {
  TRY(require(params));
  TRY(device_at(params->dstDevice));
  TRY(device_at(params->srcDevice));
  return make_copy(hipMemcpy3DParms{params->srcArray, params->srcPos, params->srcPtr, params->dstArray, params->dstPos,
                                    params->dstPtr, params->extent, hipMemcpyDeviceToDevice});
}

}  // namespace

Status hipMemcpy(Call call, void* dst, const void* src, size_t bytes, hipMemcpyKind kind) {
  return run_now(call, make_copy(dst, src, bytes, kind));
}

Status hipMemcpyAsync(Call call, void* dst, const void* src, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  return run_on(call, stream, make_copy(dst, src, bytes, kind));
}

Status hipMemcpyWithStream(Call call, void* dst, const void* src, size_t bytes, hipMemcpyKind kind,
                           hipStream_t stream) {
  const Ref<Stream> target = TRY(call.stream(stream));
  const Copy copy = TRY(make_copy(dst, src, bytes, kind));
  TRY(check_not_captured(*target));
  TRY(target->submit(copy));
  return target->timeline().synchronize();
}

Status hipMemcpyHtoD(Call call, hipDeviceptr_t dst, const void* src, size_t bytes) {
  return hipMemcpy(call, dst, src, bytes, hipMemcpyHostToDevice);
}

Status hipMemcpyHtoDAsync(Call call, hipDeviceptr_t dst, const void* src, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(call, dst, src, bytes, hipMemcpyHostToDevice, stream);
}

Status hipMemcpyDtoH(Call call, void* dst, hipDeviceptr_t src, size_t bytes) {
  return hipMemcpy(call, dst, src, bytes, hipMemcpyDeviceToHost);
}

Status hipMemcpyDtoHAsync(Call call, void* dst, hipDeviceptr_t src, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(call, dst, src, bytes, hipMemcpyDeviceToHost, stream);
}

Status hipMemcpyDtoD(Call call, hipDeviceptr_t dst, hipDeviceptr_t src, size_t bytes) {
  return hipMemcpy(call, dst, src, bytes, hipMemcpyDeviceToDevice);
}

Status hipMemcpyDtoDAsync(Call call, hipDeviceptr_t dst, hipDeviceptr_t src, size_t bytes, hipStream_t stream) {
  return hipMemcpyAsync(call, dst, src, bytes, hipMemcpyDeviceToDevice, stream);
}

// It takes its turn on the null streams of the current device and of both that it names.
Status hipMemcpyPeer(Call call, void* dst, int dstDevice, const void* src, int srcDevice, size_t bytes) {
  const Copy copy = TRY(peer_copy(dst, dstDevice, src, srcDevice, bytes));
  Stream& own = Stream::null(call.device());
  const std::array named = {&Stream::null(hsa::devices()[srcDevice]), &Stream::null(hsa::devices()[dstDevice])};
  TRY(check_not_captured(own));
  for (Stream* other : named) {
    TRY(check_not_captured(*other));
    TRY(order(*other, own));
  }
  TRY(own.submit(copy));
  for (Stream* other : named) TRY(order(own, *other));
  return must_wait_for(copy.to, dstDevice) || must_wait_for(copy.from, srcDevice) ? own.timeline().synchronize()
                                                                                  : Status();
}

Status hipMemcpyPeerAsync(Call call, void* dst, int dstDevice, const void* src, int srcDevice, size_t bytes,
                          hipStream_t stream) {
  return run_on(call, stream, peer_copy(dst, dstDevice, src, srcDevice, bytes));
}

Status hipMemcpyToSymbol(Call call, const void* symbol, const void* src, size_t bytes, size_t offset,
                         hipMemcpyKind kind) {
  return run_now(call, make_copy_to_symbol(call.device(), symbol, src, bytes, offset, kind));
}

Status hipMemcpyToSymbolAsync(Call call, const void* symbol, const void* src, size_t bytes, size_t offset,
                              hipMemcpyKind kind, hipStream_t stream) {
  return run_on(call, stream, make_copy_to_symbol(call.device(), symbol, src, bytes, offset, kind));
}

Status hipMemcpyFromSymbol(Call call, void* dst, const void* symbol, size_t bytes, size_t offset, hipMemcpyKind kind) {
  return run_now(call, make_copy_from_symbol(call.device(), dst, symbol, bytes, offset, kind));
}

Status hipMemcpyFromSymbolAsync(Call call, void* dst, const void* symbol, size_t bytes, size_t offset,
                                hipMemcpyKind kind, hipStream_t stream) {
  return run_on(call, stream, make_copy_from_symbol(call.device(), dst, symbol, bytes, offset, kind));
}

Status hipMemcpy2D(Call call, void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width, size_t height,
                   hipMemcpyKind kind) {
  return run_now(call, pitched_copy(dst, dstPitch, src, srcPitch, {width, height}, kind));
}

Status hipMemcpy2DAsync(Call call, void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width,
                        size_t height, hipMemcpyKind kind, hipStream_t stream) {
  return run_on(call, stream, pitched_copy(dst, dstPitch, src, srcPitch, {width, height}, kind));
}

Status hipMemcpyParam2D(Call call, const hip_Memcpy2D* copy) { return run_now(call, described_copy(copy)); }

Status hipMemcpyParam2DAsync(Call call, const hip_Memcpy2D* copy, hipStream_t stream) {
  return run_on(call, stream, described_copy(copy));
}

Status hipDrvMemcpy2DUnaligned(Call call, const hip_Memcpy2D* copy) { return hipMemcpyParam2D(call, copy); }

Status hipMemcpy3D(Call call, const hipMemcpy3DParms* copy) { return run_now(call, described_copy(copy)); }

Status hipMemcpy3DAsync(Call call, const hipMemcpy3DParms* copy, hipStream_t stream) {
  return run_on(call, stream, described_copy(copy));
}

Status hipMemcpy3DPeer(Call call, hipMemcpy3DPeerParms* copy) { return run_now(call, described_copy(copy)); }

Status hipMemcpy3DPeerAsync(Call call, hipMemcpy3DPeerParms* copy, hipStream_t stream) {
  return run_on(call, stream, described_copy(copy));
}

Status hipDrvMemcpy3D(Call call, const HIP_MEMCPY3D* copy) { return run_now(call, described_copy(copy)); }

Status hipDrvMemcpy3DAsync(Call call, const HIP_MEMCPY3D* copy, hipStream_t stream) {
  return run_on(call, stream, described_copy(copy));
}

}  // namespace coxa::api
