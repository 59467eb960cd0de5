// Looking ahead in global memory.
#include "softgpu/jit/backend/steps.h"

namespace coxa::jit {
namespace {

constexpr uint64_t kNearBytes = 16 << 10;

// Those of a sum, but for small constants.
void collect_terms(const Graph& graph, Id sum, std::multiset<Id>& terms) {
  constexpr size_t kMostTerms = 8;
  if (graph[sum].is(Op::add) && terms.size() < kMostTerms) {
    for (const Id arg : {graph.arg(sum, 1), graph.arg(sum, 0)}) collect_terms(graph, arg, terms);
  } else if (graph.known(sum).value_or(kRowBytes) + kRowBytes >= 2 * kRowBytes) {
    terms.insert(sum);
  }
}

}  // namespace

// A wave works for long between its accesses, and the host does not look far enough ahead. In a loop the next address
// is taken to lie as far on as this one did; otherwise the next workgroups are taken to follow in memory.
void Steps::prefetch(const Node& access, const View& view) {
  constexpr uint32_t kStepsAhead = 8, kMostBytes = 8 * kRowBytes;
  constexpr uint32_t kBytesAhead = 4096, kRowBytesAhead = 1024;
  const Layout layout = access.layout;
  const uint32_t piece = std::min<uint32_t>(layout.piece, g_.lanes);
  if (layout.stride == 0 || g_.lanes * layout.stride > kMostBytes || values_.is_rare()) return;
  std::multiset<Id> terms;
  collect_terms(g_, access.args[kBase], terms);
  if (!prefetched_.insert(std::move(terms)).second) return;
  const bool in_rows = piece < g_.lanes || plan_.has_rows;
  Value distance = b_.u64(in_rows ? kRowBytesAhead : kBytesAhead);
  const bool in_loop = g_.blocks[access.home].loop_depth > 0;
  if (in_loop) {
    if (piece < g_.lanes || access.kind == Kind::store) return;
    const Value slot = values_.frame_field(offsetof(Frame, last_loaded) +
                                           strides_.size() * sizeof(uint64_t) % sizeof(Frame::last_loaded));
    const Value now = b_.cast(LLVMPtrToInt, view.address, b_.integer(64));
    strides_.emplace_back(&access, b_.binary(LLVMSub, now, b_.load(b_.integer(64), slot)));
    distance = b_.binary(LLVMMul, strides_.back().second, kStepsAhead);
    b_.store(now, slot);
  }
  const Label after = in_loop ? nullptr : b_.make_label();
  if (after) {
    const Label large = b_.make_label();
    b_.branch(b_.is_zero(b_.load(b_.integer(32), values_.context_field(offsetof(Context, is_large)))), after, large);
    b_.move_to(large);
  }
  const auto word = [&](uint32_t value) { return b_.constant(b_.integer(32), value); };
  // Rows tend to lie a power of two apart, and would crowd each other out of the first cache.
  const Value for_reading = word(0), level = word(in_rows ? 2 : 3), as_data = word(1);
  Value ahead = b_.at(view.address, distance);
  for (uint32_t lane = 0; lane < g_.lanes; lane += piece, ahead = b_.at(ahead, view.piece_stride)) {
    for (uint32_t line = 0; line < piece * layout.stride; line += kRowAlignment)
      b_.intrinsic("llvm.prefetch", {b_.at(ahead, line), for_reading, level, as_data});
  }
  if (!after) return;
  b_.jump(after);
  b_.move_to(after);
}

// Whether the value follows a counter of this loop whose step is not known to be small.
bool Steps::may_stride_far(Id value, BlockId header, uint32_t depth) const {
  const Node& node = g_[value];
  if (node.kind != Kind::phi)
    return depth > 0 && !node.is_pinned() &&
           std::ranges::any_of(node.args, [&](Id arg) { return may_stride_far(arg, header, depth - 1); });
  const auto is_small_step = [&](Id input) {
    return g_[input].is(Op::add) && g_.known(g_.arg(input, 1)).value_or(kNearBytes) < kNearBytes / 8;
  };
  return node.home == header && std::ranges::none_of(node.args, is_small_step);
}

Value Steps::strides_far(BlockId header, BlockId last) {
  constexpr uint32_t kDepth = 8;
  for (BlockId block = header; block <= last; ++block)
    if (plan_.blocks[block].region != header) return nullptr;
  Value far = nullptr;
  for (const auto& [load, stride] : strides_) {
    if (load->home < header || !g_.dominates(load->home, last) || !may_stride_far(load->args[kBase], header, kDepth))
      continue;
    const Value is_far = b_.compare(LLVMIntUGT, b_.binary(LLVMAdd, stride, kNearBytes), b_.u64(2 * kNearBytes));
    far = far ? b_.binary(LLVMOr, far, is_far) : is_far;
  }
  return far;
}

}  // namespace coxa::jit
