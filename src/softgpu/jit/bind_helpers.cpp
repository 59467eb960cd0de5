// Replaces the front's operations on the wave and across its lanes with calls of the CPU's helpers.
#include <bit>

#include "softgpu/compiler/lane_tables.h"
#include "softgpu/jit/helpers.h"
#include "softgpu/jit/plan.h"

namespace coxa::jit {
namespace {

class Binder {
 public:
  explicit Binder(Plan& plan) : g_(plan.graph), tables_(g_) {}

  void run() {
    for (const Id id : g_.live_nodes()) {
      g_.current = g_[id].home;
      tables_.of(id);
      if (g_[id].is_pinned()) bind_effect(id);
    }
    g_.rewrite_until_stable([&](Id id) { return bind_value(id); });
  }

 private:
  template <class Function>
  Id helper(Function* function) {
    return g_.constant(Type::u64, helper_offset(function));
  }

  Id row(Id value) { return buffer_of({value}); }

  Id buffer_of(const std::vector<Id>& parts) {
    uint32_t bytes = 0;
    for (const Id part : parts) bytes += bit_width(g_[part].type) / 8;
    return g_.items(parts, Layout::dense(bytes));
  }

  Id vector_number(const Node& node) { return g_.constant(Type::u32, node.immediate - kVectors); }

  void call_for_effect(Id id, Spaces written, Id callee, std::vector<Id> args) {
    args.insert(args.begin(), callee);
    g_.redefine(id, Kind::effect, written, std::move(args));
  }

  void bind_write(Id id) {
    const Node& node = g_[id];
    if (node.immediate == kScc) {
      const Id bits = g_.apply(Op::select, node.args[0], g_.constant(Type::u64, -1), g_.constant(Type::u64, 0));
      g_.redefine(id, Kind::write_register, kScc, {bits});
    } else if (node.immediate >= kVectors && node.immediate != kPc) {
      call_for_effect(id, kNoSpace, helper(write_register), {vector_number(node), row(node.args[0])});
    }
  }

  void bind_effect(Id id) {
    const Node& node = g_[id];
    switch (node.kind) {
      case Kind::read_register:
        if (node.varying) g_.redefine(id, Kind::fetch, 0, {helper(read_register), vector_number(node)});
        return;
      case Kind::write_register:
        return bind_write(id);
      case Kind::matrix: {
        std::vector<Id> args = {helper(static_cast<void (*)(const cpu::PlacedProduct&, std::byte*)>(cpu::multiply)),
                                resource<cpu::PlacedProduct>(g_, Context::kProducts, node.immediate)};
        for (const Id arg : node.args) args.push_back(row(arg));
        return g_.redefine(id, Kind::matrix, node.immediate, std::move(args));
      }
      case Kind::image:
        return call_for_effect(id, kGlobal, helper(use_image_unit),
                               {resource<isa::ImageAccess>(g_, Context::kImages, node.immediate)});
      case Kind::fence:
        return call_for_effect(id, kGlobal, helper(fence), {});
      case Kind::clock:
        return call_for_effect(id, kNoSpace, helper(read_clock), {});
      case Kind::interrupt:
        return call_for_effect(id, kGlobal, helper(interrupt), node.args);
      case Kind::signal:
        return call_for_effect(id, kNoSpace, helper(signal), node.args);
      case Kind::global_sync:
        return call_for_effect(id, kGlobal, helper(global_sync), node.args);
      default:
        return;
    }
  }

  Id as_registers(Id value) {
    if (!is_wide(g_[value].type)) return row(value);
    const Layout layout = Layout::registers(2);
    if (g_[value].kind == Kind::word && g_[g_.arg(value, 0)].kind == Kind::call) return g_.arg(value, 0);
    return g_.items({g_.apply(Op::low, value), g_.apply(Op::high, value)}, layout);
  }

  Id call_routine(const Node& node) {
    Node call = {.kind = Kind::call, .type = bits_type(node.type), .varying = node.varying};
    call.args = {node.varying ? helper(run_routine) : helper(run_routine_once), g_.constant(Type::u64, node.immediate)};
    for (const Id arg : node.args) call.args.push_back(node.varying ? as_registers(g_.resolve(arg)) : arg);
    call.args.resize(5, g_.constant(Type::u64, 0));
    if (!node.varying || !is_wide(node.type)) return g_.make(std::move(call));
    call.type = Type::none;
    call.layout = Layout::registers(2);
    return g_.make(Kind::word, Type::u64, {g_.make(std::move(call))});
  }

  Id shuffle(std::vector<Id> args) {
    return g_.make({.kind = Kind::call, .type = Type::u32, .varying = true, .args = std::move(args)});
  }

  Id bind_gather(const Node& node) {
    const LaneTables::Table* sources = tables_.of(node.args[1]);
    if (!sources) return shuffle({helper(gather_lanes), row(node.args[0]), row(node.args[1])});
    isa::LaneTable lanes;
    std::ranges::transform(*sources, lanes.begin(), [&](uint64_t source) { return source % g_.lanes; });
    return g_.make(Kind::permute, Type::u32, {node.args[0]}, g_.table_number(lanes));
  }

  Id hidden(Id id, Type on, uint64_t identity) {
    const Node& node = g_[id];
    if (node.is(Op::select) && g_.known(node.args[1]) && g_.known(node.args[2]))
      return g_.apply(Op::select, node.args[0], hidden(g_.arg(id, 1), on, identity),
                      hidden(g_.arg(id, 2), on, identity));
    const std::optional<uint64_t> bits = g_.known(id);
    return bits && (*bits & all_ones(on) >> 1) == identity ? g_.make(Kind::opaque, bits_type(on), {}, *bits) : id;
  }

  // LLVM would drop a product with one or a sum with zero, which is how code quiets a signalling NaN.
  Id hide_identities(Node node) {
    const bool is_product = node.is(Op::mul) || node.is(Op::divide);
    if (is_float(node.on) && (is_product || node.is(Op::add) || node.is(Op::sub))) {
      const uint64_t one = is_wide(node.on) ? std::bit_cast<uint64_t>(1.0) : std::bit_cast<uint32_t>(1.0F);
      for (Id& arg : node.args) arg = hidden(arg, node.on, is_product ? one : 0);
    }
    return g_.make(std::move(node));
  }

  Id bind_value(Id id) {
    const Node& node = g_[id];
    switch (node.kind) {
      case Kind::tuple:
        return buffer_of(node.args);
      case Kind::gather:
        return bind_gather(node);
      case Kind::scatter:
        return shuffle({helper(scatter_lanes), row(node.args[0]), row(node.args[1]), node.args[2]});
      case Kind::routine:
        return is_inlined(static_cast<isa::Routine>(node.immediate)) ? id : call_routine(node);
      case Kind::primitive:
        return hide_identities(node);
      default:
        return id;
    }
  }

  Graph& g_;
  LaneTables tables_;
};

}  // namespace

void bind_helpers(Plan& plan) { Binder(plan).run(); }

}  // namespace coxa::jit
