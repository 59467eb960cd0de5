// A regular access works on memory itself if it can, and otherwise on a buffer that its helper fills or empties.
#include "softgpu/jit/backend/steps.h"

namespace coxa::jit {

Value Steps::site_address(const Node& access) {
  return values_.resource({Context::kSites, static_cast<uint32_t>(access.immediate * sizeof(Site))});
}

// Where the host has the items, if `direct` holds. Narrows that to when a global access lies in its window. If it
// `is_noted`, the group learns of it, so that a fault on a host page that has gone can be explained.
View Steps::locate(const Node& access, Value& direct, bool is_noted) {
  const Value base = uniform(access.args[kBase]);
  View view = {access.layout, nullptr, uniform(access.args[kPieceStride]), b_.u64(access.layout.part)};
  if (site_of(access).access.space == isa::Space::shared) {
    view.address = b_.at(values_.lds(), base);
    return view;
  }
  if (site_of(access).access.space == isa::Space::scratch) {
    const Value rows = b_.load(b_.pointer(), b_.at(values_.wave(), offsetof(cpu::Wave, scratch)));
    return values_.view_of(b_.at(rows, b_.binary(LLVMMul, base, isa::kMaxLanes)), access.layout);
  }
  Value limit_at = window_field(access, offsetof(Window, whole_wave_limit));
  if (access.kind == Kind::load && !is_whole_wave(access)) {
    const Value exec = uniform(access.args[kRegularExec]);
    const Value is_partial = b_.resize(b_.compare(LLVMIntNE, exec, b_.constant(LLVMTypeOf(exec), -1)), 64);
    limit_at = b_.at(limit_at, b_.binary(LLVMMul, is_partial,
                                         offsetof(Window, partial_wave_limit) - offsetof(Window, whole_wave_limit)));
  }
  const Value begin = b_.load(b_.integer(64), window_field(access, offsetof(Window, begin)));
  const Value limit = b_.load(b_.integer(64), limit_at);
  const auto require_inside = [&](Value piece) {
    const Value inside = b_.compare(LLVMIntULT, b_.binary(LLVMSub, piece, begin), limit);
    direct = LLVMIsConstant(direct) && !LLVMIsNull(direct) ? inside : b_.binary(LLVMAnd, direct, inside);
  };
  require_inside(base);
  if (access.args[kLastPiece] != access.args[kBase]) require_inside(uniform(access.args[kLastPiece]));

  static_assert(offsetof(Site, access) == 0);
  if (is_noted) set_in_group(offsetof(cpu::Group, access), site_address(access));
  if (is_noted) note_wave();
  const Value offset = b_.load(b_.integer(64), window_field(access, offsetof(Window, host_offset)));
  view.address = b_.cast(LLVMIntToPtr, b_.binary(LLVMAdd, base, offset), b_.pointer());
  return view;
}

void Steps::call_regular_helper(const Node& access, Value items) {
  Value addresses = LLVMConstNull(b_.pointer());
  if (!is_true(access.args[kExact])) {
    const Label before = b_.here();
    const Label inexact = b_.make_label();
    const Label after = b_.make_label();
    b_.branch(uniform(access.args[kExact]), after, inexact);
    b_.move_to(inexact);
    const Value spare = values_.spare_addresses();
    loop().fill(access.args[kTrueAddress], spare);
    const Label filled = b_.here();
    b_.jump(after);
    b_.move_to(after);
    addresses = b_.phi({{addresses, before}, {spare, filled}});
  }
  call_helper(access, items,
              {site_address(access), window_field(access, 0), b_.resize(uniform(access.args[kRegularExec]), 64),
               uniform(access.args[kBase]), uniform(access.args[kPieceStride]), addresses});
}

// Of the loads that one loop reads, only the last could be blamed for a fault.
void Steps::emit_load(Id id, bool is_last) {
  const Node& load = g_[id];
  Value direct = uniform(load.args[kDirect]);
  View view = locate(load, direct, is_last);
  if (!is_global(load) && is_true(load.args[kDirect])) return values_.set_view(id, view);
  if (is_global(load) && load.varying) prefetch(load, view);

  const Label checked = b_.here();
  const Label miss = b_.make_label();
  const Label after = b_.make_label();
  b_.branch_likely(direct, after, miss);
  b_.move_to(miss);
  const View buffer = values_.view_of(values_.buffer(id), load.layout);
  call_regular_helper(load, buffer.address);
  const Label filled = b_.here();
  b_.jump(after);
  b_.move_to(after);
  const auto either = [&](Value View::* part) {
    if (view.*part != buffer.*part) view.*part = b_.phi({{view.*part, checked}, {buffer.*part, filled}});
  };
  either(&View::address);
  if (load.layout.piece < g_.lanes) either(&View::piece_stride);
  if (load.layout.part != 0) either(&View::plane_stride);
  values_.set_view(id, view);
}

void Steps::emit_store(const Node& store) {
  Value direct = uniform(store.args[kDirect]);
  View view = locate(store, direct, true);
  const bool unshared = !is_global(store);
  if (!unshared) prefetch(store, view);
  const bool masked = !is_whole_wave(store) && takes_mask(site_of(store), plan_.has_avx512());
  if (unshared && is_true(store.args[kDirect])) return loop().store(store, view, masked, unshared);

  const View buffer = values_.view_of(values_.spare_items(), store.layout);
  view.address = b_.select(direct, view.address, buffer.address);
  if (store.layout.piece < g_.lanes) view.piece_stride = b_.select(direct, view.piece_stride, buffer.piece_stride);
  loop().store(store, view, masked, unshared);
  const Label miss = b_.make_label();
  const Label after = b_.make_label();
  b_.branch_likely(direct, after, miss);
  b_.move_to(miss);
  call_regular_helper(store, buffer.address);
  b_.jump(after);
  b_.move_to(after);
}

}  // namespace coxa::jit
