// Copies between pointers and to or from variables, in one, two and three dimensions.
#include "api/transfers.h"
#include "library/registry.h"

namespace coxa::api {
namespace {

Result<Copy> peer_copy(void* to, int to_device, const void* from, int from_device, size_t size) {
  TRY(device_at(to_device));
  TRY(device_at(from_device));
  return make_copy(to, from, size, hipMemcpyDeviceToDevice);
}

// `wrong` is the direction that would make the variable the host's.
Result<void*> symbol_side(Call call, const void* symbol, size_t offset, size_t size, hipMemcpyKind kind,
                          hipMemcpyKind wrong) {
  if (kind == wrong || kind == hipMemcpyHostToHost)
    return fail(hipErrorInvalidMemcpyDirection, "the direction names a device variable as the host's");
  TRY(check_kind(kind));
  const Variable variable = TRY(Registry::get().variable(symbol, call.device()));
  if (fits(offset, size, variable.size)) return static_cast<std::byte*>(variable.address) + offset;
  return invalid("{} bytes from {} do not fit in a variable of {}", size, offset, variable.size);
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

Result<Copy> hipMemcpy(Call, void* dst, const void* src, size_t bytes, hipMemcpyKind kind) {
  return make_copy(dst, src, bytes, kind);
}

Status hipMemcpyWithStream(Call call, void* dst, const void* src, size_t bytes, hipMemcpyKind kind,
                           hipStream_t stream) {
  const Ref<Stream> target = TRY(call.stream(stream));
  const Copy copy = TRY(make_copy(dst, src, bytes, kind));
  TRY(target->run(copy));
  return target->timeline().synchronize();
}

Result<Copy> hipMemcpyHtoD(Call call, hipDeviceptr_t dst, const void* src, size_t bytes) {
  return hipMemcpy(call, dst, src, bytes, hipMemcpyHostToDevice);
}

Result<Copy> hipMemcpyDtoH(Call call, void* dst, hipDeviceptr_t src, size_t bytes) {
  return hipMemcpy(call, dst, src, bytes, hipMemcpyDeviceToHost);
}

Result<Copy> hipMemcpyDtoD(Call call, hipDeviceptr_t dst, hipDeviceptr_t src, size_t bytes) {
  return hipMemcpy(call, dst, src, bytes, hipMemcpyDeviceToDevice);
}

Status hipMemcpyPeer(Call call, void* dst, int dstDevice, const void* src, int srcDevice, size_t bytes) {
  const Copy copy = TRY(peer_copy(dst, dstDevice, src, srcDevice, bytes));
  return copy_between_peers(call.device(), hsa::devices()[dstDevice], hsa::devices()[srcDevice], copy);
}

Status hipMemcpyPeerAsync(Call call, void* dst, int dstDevice, const void* src, int srcDevice, size_t bytes,
                          hipStream_t stream) {
  return run_on(call, stream, peer_copy(dst, dstDevice, src, srcDevice, bytes));
}

Result<Copy> hipMemcpyToSymbol(Call call, const void* symbol, const void* src, size_t bytes, size_t offset,
                               hipMemcpyKind kind) {
  return make_copy(TRY(symbol_side(call, symbol, offset, bytes, kind, hipMemcpyDeviceToHost)), src, bytes, kind);
}

Result<Copy> hipMemcpyFromSymbol(Call call, void* dst, const void* symbol, size_t bytes, size_t offset,
                                 hipMemcpyKind kind) {
  return make_copy(dst, TRY(symbol_side(call, symbol, offset, bytes, kind, hipMemcpyHostToDevice)), bytes, kind);
}

Result<Copy> hipMemcpy2D(Call, void* dst, size_t dstPitch, const void* src, size_t srcPitch, size_t width,
                         size_t height, hipMemcpyKind kind) {
  return make_copy({dst, dstPitch, height}, {const_cast<void*>(src), srcPitch, height}, {width, height}, kind);
}

Result<Copy> hipMemcpyParam2D(Call, const hip_Memcpy2D* copy) { return described_copy(copy); }

Result<Copy> hipMemcpy3D(Call, const hipMemcpy3DParms* copy) { return described_copy(copy); }

Result<Copy> hipMemcpy3DPeer(Call, hipMemcpy3DPeerParms* copy) { return described_copy(copy); }

Result<Copy> hipDrvMemcpy3D(Call, const HIP_MEMCPY3D* copy) { return described_copy(copy); }

}  // namespace coxa::api
