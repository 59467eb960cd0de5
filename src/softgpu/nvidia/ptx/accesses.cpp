// A bad or misaligned address would end CUDA for the process. So accesses are made in line only where a test shows that
// they reach the card's memory, and otherwise by the library, which does all that AMD's hardware would.
#include <algorithm>
#include <bit>

#include "base/bits.h"
#include "softgpu/nvidia/ptx/emitter.h"

namespace coxa::ptx {
namespace {

using compiler::kAddress;
using isa::Access;
using isa::Atomic;
using isa::Space;

constexpr uint32_t kWidest = 16;

// The card's instruction for an atomic, or nothing.
std::string native_atomic(const Access& access, uint32_t card) {
  const char *type = suffix(access.type), *bits = bits_suffix(access.type);
  const bool is_integer = !is_float(access.type);
  switch (access.atomic) {
    case Atomic::swap:
      return format("exch.{}", bits);
    case Atomic::compare_swap:
      return is_integer ? format("cas.{}", bits) : "";
    case Atomic::add:
    case Atomic::sub:
      return format("add.{}", is_integer ? suffix(isa::bits_type(access.type)) : type);
    case Atomic::min:
      return is_integer ? format("min.{}", type) : "";
    case Atomic::max:
      return is_integer ? format("max.{}", type) : "";
    case Atomic::bit_and:
      return format("and.{}", bits);
    case Atomic::bit_or:
      return format("or.{}", bits);
    case Atomic::bit_xor:
      return format("xor.{}", bits);
    case Atomic::increment:
      return access.bytes == 4 ? "inc.u32" : "";
    case Atomic::decrement:
      return access.bytes == 4 ? "dec.u32" : "";
    case Atomic::add_halves:
      return "add.noftz.f16x2";
    case Atomic::add_bfloats:
      return card >= 90 ? "add.noftz.bf16x2" : "";
    default:
      return "";
  }
}

// One part's share of an access.
class Transfer {
 public:
  Transfer(Emitter& e, Id id, uint32_t part, bool may_spin)
      : e_(e),
        access_(e.g.accesses[e.g[id].immediate]),
        address_(e.addresses.of.at(id)),
        part_(part),
        is_scalar_(access_.kind == Access::Kind::scalar_load),
        is_volatile_(access_.coherent || may_spin),
        base(e.argument(id, kAddress, part, is_global() ? Type::u64 : Type::u32)),
        active(lane_bit(e, e.g.arg(id, compiler::kAccessExec), part)) {
    for (const size_t index : {compiler::kData, compiler::kSecondData}) {
      const Id tuple = e.g.arg(id, index);
      for (size_t item = 0; e.g[tuple].kind == Kind::tuple && item < e.g[tuple].args.size(); ++item) {
        const Type type = isa::bits_type(e.g[e.g.arg(tuple, item)].type) == Type::u64 ? Type::u64 : Type::u32;
        const Operand value = e.argument(tuple, item, part, type);
        data_.push_back(is_wide(type) ? e.out.half(value, false) : value);
        if (is_wide(type)) data_.push_back(e.out.half(value, true));
      }
    }
    for (uint32_t word = 0; gives() && word < access_.registers(); ++word) results_.push_back(e.out.fresh(Type::u32));
    if (gives()) e.values(id, part) = results_;
  }

  int64_t begin() const { return address_.offset; }
  int64_t end() const { return address_.offset + access_.bytes; }
  bool shares_test_with(const Transfer& other) const {
    constexpr int64_t kFarthest = 16 * kKiB;
    const bool is_near = address_.span || !is_global() || std::abs(begin() - other.begin()) < kFarthest;
    return base == other.base && access_.space == other.access_.space && is_near;
  }

  // AMD's compiler joins accesses whatever their alignment. The card's need their size's.
  bool choose_pieces(bool hopes) {
    const uint32_t least = is_atomic() ? access_.bytes : std::min<uint32_t>(access_.bytes, 4);
    piece_ = std::has_single_bit(access_.bytes) ? std::min<uint32_t>(access_.bytes, kWidest) : least;
    while (piece_ > least && (hopes ? is_misaligned(piece_) : !known_alignment(piece_))) piece_ /= 2;
    return piece_ > least && !known_alignment(piece_);
  }

  // Whether it can be made in line, given that those that share its test lie between these offsets.
  Operand is_plain(int64_t first, int64_t last) {
    if (is_atomic() && (access_.space == Space::scratch || native_atomic(access_, e_.source.card).empty()))
      return kFalse;
    const Operand inside =
        is_global() ? (address_.span ? in_span(first, last) : in_page(first, last)) : in_segment(first, last);
    return e_.out.both(inside, is_aligned(piece_));
  }

  // A predicated load would keep its register's last value alive, and a buffer's must give zero.
  void clear_results() {
    for (const Operand& result : results_) e_.out.line("mov.b32 {}, 0", result);
  }

  void write_in_line() { is_atomic() ? write_atomic() : write_pieces(active, piece_); }

  // False, with nothing written, if it needs no test.
  bool write_compactly() {
    if (is_proved()) return false;
    if (is_atomic() || is_scalar_) {
      if (active != kTrue) clear_results();
      write_call(false);
      return true;
    }
    e_.call_compactly(site(0), flat_address(0), active, data_, results_);
    if (access_.writes() && is_global()) e_.out.line("mov.pred {}, 1", kWroteHost);
    return true;
  }

  void write_call(bool is_cold) {
    const std::string skip = e_.out.label();
    if (active != kTrue) e_.out.line("@!{} bra {}", active, skip);
    e_.out.aside(is_cold, [&] {
      for (uint32_t done = 0; done < access_.bytes; done += kWidest) call(done);
    });
    if (access_.writes() && is_global()) e_.out.line("mov.pred {}, 1", kWroteHost);
    if (active != kTrue) e_.out.place(skip);
  }

 private:
  bool is_global() const { return access_.space == Space::global || access_.space == Space::flat; }
  bool is_atomic() const { return access_.kind == Access::Kind::atomic; }
  bool gives() const { return !access_.writes() || (is_atomic() && access_.returns); }

  Operand wide(std::string_view instruction, const std::vector<Operand>& operands) {
    return e_.out.compute(Type::u64, instruction, operands);
  }
  Operand word(std::string_view instruction, const std::vector<Operand>& operands) {
    return e_.out.compute(Type::u32, instruction, operands);
  }
  Operand test(std::string_view comparison, const Operand& a, const Operand& b) {
    return e_.out.compute(Type::b1, format("setp.{}", comparison), {a, b});
  }
  Operand plus(const Operand& value, int64_t offset, Type type) {
    return offset == 0 ? value : e_.out.compute(type, format("add.{}", suffix(type)), {value, number(offset, type)});
  }

  bool is_inside() const {
    return !is_global() && fits(address_.most, access_.bytes,
                                access_.space == Space::shared ? e_.kernel.lds_bytes : e_.shape.private_bytes);
  }
  bool is_proved() const { return is_inside() && known_alignment(std::min<uint32_t>(access_.bytes, 4)); }
  bool known_alignment(uint32_t bytes) const {
    return uint64_t{1} << address_.low_zeros >= bytes && begin() % bytes == 0;
  }

  bool is_misaligned(uint32_t bytes) const {
    return begin() % std::min(1 << address_.low_zeros, static_cast<int>(bytes)) != 0;
  }

  Operand is_aligned(uint32_t bytes) {
    if (is_misaligned(bytes) || known_alignment(bytes)) return number(known_alignment(bytes), Type::b1);
    const Operand low = word("and.b32", {is_global() ? e_.out.half(base, false) : base, number(bytes - 1)});
    return test("eq.b32", low, number(-begin() & (bytes - 1)));
  }

  // Whether a test of that many bytes is of this access alone, and it cannot cross a boundary.
  bool is_one_piece(int64_t bytes) const { return bytes == access_.bytes && piece_ == bytes; }

  Operand in_span(int64_t first, int64_t last) {
    const size_t span = offsetof(Launch, spans) + *address_.span * sizeof(Span);
    if (first == 0 && is_one_piece(last)) {
      const Operand unit =
          word("shf.r.wrap.b32", {e_.out.half(base, false), e_.out.half(base, true), number(Span::kUnitShift)});
      return test("lt.u32", word("sub.u32", {unit, e_.launch(span + offsetof(Span, first_unit))}),
                  e_.launch(span + offsetof(Span, units)));
    }
    const Operand above = test("ge.u64", base, plus(e_.launch(span, Type::u64), -first, Type::u64));
    return e_.out.both(above,
                       test("le.u64", base, plus(e_.launch(span + offsetof(Span, end), Type::u64), -last, Type::u64)));
  }

  Operand in_page(int64_t first, int64_t last) {
    const Operand address = plus(base, first, Type::u64), low = e_.out.half(address, false);
    const Operand page = word("shf.r.wrap.b32", {low, e_.out.half(address, true), number(kPageShift)});
    const Operand index =
        word("min.u32", {word("sub.u32", {page, e_.launch(offsetof(Launch, first_page))}), number(kWindowPages)});
    const Operand entry = wide("mad.wide.u32", {index, "1", e_.launch(offsetof(Launch, state), Type::u64)});
    const Operand rights = word("ld.global.nc.u8", {format("[{}]", entry)});
    Operand allows = test("ge.u32", rights, number(access_.writes() ? kWritable : kReadable));
    const uint32_t bytes = last - first;
    if (is_one_piece(bytes)) return allows;
    return e_.out.both(allows,
                       test("le.u32", word("and.b32", {low, number(kPageBytes - 1)}), number(kPageBytes - bytes)));
  }

  Operand in_segment(int64_t first, int64_t last) {
    const bool in_lds = access_.space == Space::shared;
    if (is_inside()) return kTrue;
    if (!in_lds && e_.shape.private_bytes == 0) return kFalse;
    const Operand size = in_lds ? e_.launch(offsetof(Launch, lds_bytes)) : number(e_.shape.private_bytes);
    const Operand limit = word("max.s32", {plus(size, first - last + 1, Type::u32), "0"});
    return test("lt.u32", plus(base, first, Type::u32), limit);
  }

  const char* space() const { return is_global() ? "global" : access_.space == Space::shared ? "shared" : "local"; }

  // A base in LDS or private memory may be negative, with an offset that makes up for it.
  std::string place(uint32_t skip) {
    Operand start = e_.out.in_register(is_global() ? Type::u64 : Type::u32, base);
    int64_t offset = begin() + skip;
    if (access_.space == Space::shared) start = word("add.u32", {kLds, start});
    if (access_.space == Space::scratch) {
      e_.needs.scratch = true;
      start = wide("add.u64", {kScratch, wide("cvt.s64.s32", {start})});
      offset += part_ * e_.shape.private_bytes;
    }
    return format("[{}+{}]", start, offset);
  }

  void write_pieces(const Operand& condition, uint32_t bytes) {
    const char* order = is_volatile_ && access_.space != Space::scratch ? ".volatile" : "";
    // A pair moves whole, since atomic loads and stores are ordinary ones.
    const bool is_pair = bytes == 8 && is_volatile_;
    const std::string type = bytes < 4    ? format("u{}", 8 * bytes)
                             : bytes == 4 ? "b32"
                             : is_pair    ? "b64"
                                          : format("v{}.b32", bytes / 4);
    for (uint32_t skip = 0; skip < access_.bytes; skip += bytes) {
      std::vector<Operand> words;
      for (uint32_t word = skip / 4; word < divide_up(skip + bytes, 4); ++word)
        words.push_back(gives() ? results_[word] : e_.out.in_register(Type::u32, data_[word]));
      const std::string list = words.size() == 1 ? words[0] : "{" + join(words, ", ") + "}", at = place(skip);
      const Operand item = !is_pair ? list : gives() ? e_.out.fresh(Type::u64) : e_.out.pack(words[0], words[1]);
      e_.out.line("{}{}{}.{}.{} {}, {}", Writer::when(condition), gives() ? "ld" : "st", order, space(), type,
                  gives() ? item : at, gives() ? at : item);
      if (is_pair && gives()) e_.out.line("{}mov.b64 {}, {}", Writer::when(condition), list, item);
    }
  }

  // An atomic's operand.
  Operand operand(size_t index) {
    const size_t first = index * access_.registers();
    if (first >= data_.size()) return number(0);
    return access_.bytes == 8 ? e_.out.pack(data_[first], data_[first + 1])
                              : e_.out.in_register(Type::u32, data_[first]);
  }

  void write_atomic() {
    const Type type = access_.bytes == 8 ? Type::u64 : Type::u32;
    Operand operands = operand(0);
    if (access_.atomic == Atomic::sub)
      operands = e_.out.compute(type, access_.bytes == 8 ? "neg.s64" : "neg.s32", {operands});
    if (access_.atomic == Atomic::compare_swap) operands = operand(1) + ", " + operands;
    const std::string name = format("{}.{}.{}", access_.system_scope && is_global() ? ".sys" : "", space(),
                                    native_atomic(access_, e_.source.card));
    const std::string at = place(0), guard = Writer::when(active);
    if (!gives() && access_.atomic > Atomic::compare_swap)
      return e_.out.line("{}red{} {}, {}", guard, name, at, operands);
    const Operand old = gives() && !is_wide(type) ? results_[0] : e_.out.fresh(type);
    e_.out.line("{}atom{} {}, {}, {}", guard, name, old, at, operands);
    if (gives() && is_wide(type)) e_.out.line("{}mov.b64 {{{}, {}}}, {}", guard, results_[0], results_[1], old);
  }

  Operand flat_address(uint32_t done) {
    const uint64_t aperture = access_.space == Space::shared ? isa::kSharedAperture : isa::kPrivateAperture;
    return is_global() ? plus(base, begin() + done, Type::u64)
                       : e_.out.pack(plus(base, begin() + done, Type::u32), number(aperture >> 32));
  }

  Site site(uint32_t done) const {
    return {.pc = static_cast<int32_t>(access_.pc - e_.source.descriptor),
            .kind = is_atomic()        ? Site::atomic
                    : access_.writes() ? Site::store
                                       : Site::load,
            .bytes = std::min(access_.bytes - done, kWidest),
            .whole_bytes = access_.bytes,
            .operation = static_cast<uint32_t>(access_.atomic),
            .type = static_cast<uint32_t>(access_.type),
            .system_scope = access_.system_scope,
            .part = part_};
  }

  void call(uint32_t done) {
    const uint32_t bytes = std::min(access_.bytes - done, kWidest), words = divide_up(bytes, 4);
    // What lies beyond LDS loads as these zeros.
    std::vector<Operand> data = access_.writes() ? data_ : std::vector(words, number(0));
    if (is_atomic() && bytes == 4) data.insert(data.begin() + 1, number(0));
    const std::vector<Operand> answer = e_.call(site(done), flat_address(done), data, gives() ? words : 0);
    for (uint32_t word = 0; word < answer.size(); ++word) {
      const Operand& value = answer[word];
      // Threads that ask the host one by one may get different answers.
      const bool is_shared = is_scalar_ && e_.lanes.kind != LaneMap::Kind::threads;
      e_.out.line("mov.b32 {}, {}", results_[done / 4 + word], is_shared ? e_.shuffle(Type::u32, value, "0") : value);
    }
  }

  Emitter& e_;
  const Access& access_;
  const Address& address_;
  const uint32_t part_;
  const bool is_scalar_, is_volatile_;
  uint32_t piece_ = 0;                   // bytes that one instruction moves
  std::vector<Operand> data_, results_;  // words

 public:
  const Operand base, active;
};

Operand are_all_plain(Emitter& e, std::vector<Transfer>& transfers) {
  Operand all = kTrue;
  std::set<Operand> tested;
  for (Transfer& transfer : transfers) {
    int64_t first = transfer.begin(), last = transfer.end();
    for (const Transfer& other : transfers) {
      if (!transfer.shares_test_with(other)) continue;
      first = std::min(first, other.begin());
      last = std::max(last, other.end());
    }
    const Operand is_plain = transfer.is_plain(first, last);
    if (is_plain == kFalse) return kFalse;
    const Operand passes = is_plain == kTrue ? kTrue : e.out.either(is_plain, e.out.negation(transfer.active));
    if (tested.insert(passes).second) all = e.out.both(all, passes);
  }
  return all;
}

// Makes them in line if all pass their tests, and otherwise in cold code by `fall_back`. With `as_one`, the threads of
// a warp all go the same way, since both are common.
void write_tested(Emitter& e, std::vector<Transfer>& transfers, bool is_cold, bool as_one, const std::string& done,
                  const std::function<void()>& fall_back) {
  Operand passes = are_all_plain(e, transfers);
  const auto write_in_line = [&] { std::ranges::for_each(transfers, &Transfer::write_in_line); };
  if (passes == kTrue) return write_in_line();
  as_one &= e.lanes.kind != LaneMap::Kind::threads && passes != kFalse;
  if (as_one) passes = e.out.compute(Type::b1, "vote.sync.all.pred", {passes, "-1"});
  const std::string other = e.out.label();
  e.out.line("{}bra{} {}", passes == kFalse ? "" : "@!" + passes + " ", as_one ? ".uni" : "", other);
  if (passes != kFalse) e.out.aside(is_cold, write_in_line);
  is_cold ? e.out.line("bra {}", done) : e.out.place(done);
  e.out.aside(true, [&] {
    e.out.place(other);
    fall_back();
    if (!is_cold) e.out.line("bra {}", done);
  });
}

}  // namespace

void write_accesses(Emitter& e, const std::vector<Id>& accesses, bool may_spin) {
  std::vector<Transfer> transfers;
  for (const Id id : accesses) {
    const bool is_scalar = e.g.accesses[e.g[id].immediate].kind == Access::Kind::scalar_load;
    for (uint32_t part = 0; part < (is_scalar ? 1 : e.lanes.parts()); ++part) {
      transfers.emplace_back(e, id, part, may_spin);
      if (e.is_compact(id) && transfers.back().write_compactly()) transfers.pop_back();
    }
  }

  bool is_hopeful = false;
  for (Transfer& transfer : transfers) {
    is_hopeful |= transfer.choose_pieces(true);
    if (transfer.active != kTrue) transfer.clear_results();
  }
  const std::string done = e.out.label();
  const auto write_calls = [&] {
    for (Transfer& transfer : transfers) transfer.write_call(true);
  };
  const auto write_narrowly = [&] {
    for (Transfer& transfer : transfers) transfer.choose_pieces(false);
    write_tested(e, transfers, true, false, done, write_calls);
  };
  is_hopeful ? write_tested(e, transfers, false, true, done, write_narrowly)
             : write_tested(e, transfers, false, false, done, write_calls);
}

}  // namespace coxa::ptx
