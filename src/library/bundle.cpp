#include "library/bundle.h"

#include <hip/hip_runtime_api.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "library/elf.h"

namespace coxa {
namespace {

constexpr std::string_view kPlainMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
constexpr uint64_t kMaxBundleBytes = 16 * kGiB;
constexpr uint64_t kMaxInflatedEntryBytes = 2 * kGiB;

Status damaged() { return fail(hipErrorInvalidImage, "the offload bundle is truncated or damaged"); }
bool is_compressed(Bytes bytes) { return as_text(bytes).starts_with(kCompressedMagic); }

struct Compression {
  enum Method : uint16_t { zlib, zstd } method;
  uint64_t file_bytes;
  uint64_t raw_bytes;
  uint64_t header_bytes;
};

// After the magic, version and method come two sizes (32 bits in version 2, 64 in version 3) and a hash.
template <class Size>
Result<Compression> read_compression_as(Bytes file) {
  const auto method = read_at<uint16_t>(file, 6);
  const auto sizes = read_at<std::array<Size, 2>>(file, 8);
  const uint64_t header_bytes = 8 + 2 * sizeof(Size) + sizeof(uint64_t);
  if (!sizes || *method > Compression::zstd || (*sizes)[0] < header_bytes) return damaged();
  if ((*sizes)[1] > kMaxBundleBytes) return fail(hipErrorInvalidImage, "the bundle inflates to more than 16 GiB");
  return Compression{Compression::Method(*method), (*sizes)[0], (*sizes)[1], header_bytes};
}

Result<Compression> read_compression(Bytes file) {
  const uint16_t version = read_at<uint16_t>(file, kCompressedMagic.size()).value_or(0);
  if (version == 2) return read_compression_as<uint32_t>(file);
  if (version == 3) return read_compression_as<uint64_t>(file);
  return fail(hipErrorInvalidImage, "compressed bundle version {} is not supported; versions 2 and 3 are", version);
}

// Reads a compressed stream from front to back.
class Inflater {
 public:
  Inflater(Compression::Method method, Bytes input) : zstd_input_{input.data(), input.size(), 0} {
    if (method == Compression::zstd) {
      zstd_ = ZSTD_createDStream();
    } else {
      zlib_.next_in = reinterpret_cast<const Bytef*>(input.data());
      zlib_.avail_in = std::min<uint64_t>(input.size(), UINT32_MAX);
      inflateInit(&zlib_);
    }
  }
  Inflater(const Inflater&) = delete;
  ~Inflater() {
    ZSTD_freeDStream(zstd_);
    inflateEnd(&zlib_);
  }

  bool read(std::span<std::byte> into) {
    if (!zstd_) {
      zlib_.next_out = reinterpret_cast<Bytef*>(into.data());
      zlib_.avail_out = into.size();
      return inflate(&zlib_, Z_SYNC_FLUSH) >= Z_OK && zlib_.avail_out == 0;
    }
    for (ZSTD_outBuffer output{into.data(), into.size(), 0}; output.pos < output.size;) {
      const size_t before = output.pos + zstd_input_.pos;
      if (ZSTD_isError(ZSTD_decompressStream(zstd_, &output, &zstd_input_))) return false;
      if (output.pos + zstd_input_.pos == before) return false;
    }
    return true;
  }

 private:
  ZSTD_DStream* zstd_ = nullptr;
  ZSTD_inBuffer zstd_input_;
  z_stream zlib_ = {};
};

// Up to `size` bytes of the plain bundle. Memory grows only as bytes appear, so a lying size costs nothing.
Result<std::vector<std::byte>> inflate_range(Bytes file, uint64_t offset, uint64_t size) {
  constexpr uint64_t kStep = 256 * kKiB;
  const Compression compression = TRY(read_compression(file));
  if (compression.file_bytes > file.size() || offset > compression.raw_bytes) return damaged();
  Inflater inflater(compression.method, file.first(compression.file_bytes).subspan(compression.header_bytes));

  std::vector<std::byte> bytes;
  for (uint64_t left = offset; left > 0; left -= bytes.size()) {
    bytes.resize(std::min(left, kStep));
    if (!inflater.read(bytes)) return damaged();
  }
  bytes.clear();
  for (size = std::min(size, compression.raw_bytes - offset); bytes.size() < size;) {
    const uint64_t step = std::min(size - bytes.size(), kStep);
    bytes.resize(bytes.size() + step);
    if (!inflater.read(std::span(bytes).last(step))) return damaged();
  }
  return bytes;
}

Result<std::vector<Bundle::Entry>> read_table(Bytes start) {
  struct Row {
    uint64_t offset, size, id_bytes;
  };
  start = start.first(std::min<uint64_t>(start.size(), Bundle::kMaxTableBytes));
  const std::optional<uint64_t> count = read_at<uint64_t>(start, kPlainMagic.size());
  if (!count || !as_text(start).starts_with(kPlainMagic)) return damaged();

  std::vector<Bundle::Entry> entries;
  for (uint64_t cursor = kPlainMagic.size() + sizeof(uint64_t); entries.size() < *count;) {
    const std::optional<Row> row = read_at<Row>(start, cursor);
    const std::optional<Bytes> id = row ? slice(start, cursor + sizeof(Row), row->id_bytes) : std::nullopt;
    if (!id || id->empty() || !fits(row->offset, row->size, kMaxBundleBytes)) return damaged();
    entries.push_back({std::string(as_text(*id)), row->offset, row->size});
    cursor += sizeof(Row) + id->size();
  }
  return entries;
}

}  // namespace

bool Bundle::has_magic(Bytes bytes) { return is_compressed(bytes) || as_text(bytes).starts_with(kPlainMagic); }

Result<uint64_t> Bundle::measure(Bytes start) {
  if (is_compressed(start)) return TRY(read_compression(start)).file_bytes;
  uint64_t table_end = kPlainMagic.size() + sizeof(uint64_t), data_end = 0;
  for (const Entry& entry : TRY(read_table(start))) {
    table_end += 3 * sizeof(uint64_t) + entry.id.size();
    if (entry.size != 0) data_end = std::max(data_end, entry.offset + entry.size);
  }
  return std::max(table_end, data_end);
}

Result<Bundle> Bundle::parse(SharedBytes file) {
  std::vector<Entry> entries = is_compressed(file.bytes)
                                   ? TRY(read_table(TRY(inflate_range(file.bytes, 0, kMaxTableBytes))))
                                   : TRY(read_table(file.bytes));
  return Bundle(std::move(file), std::move(entries));
}

Result<SharedBytes> Bundle::extract(const Entry& entry) const {
  if (!is_compressed(file_.bytes)) {
    const std::optional<Bytes> bytes = slice(file_.bytes, entry.offset, entry.size);
    if (!bytes) return damaged();
    return SharedBytes{*bytes, file_.owner};
  }
  if (entry.size > kMaxInflatedEntryBytes)
    return fail(hipErrorInvalidImage, "a code object inflates to more than 2 GiB");
  if (entry.size > 64 * kMiB && !Elf::has_magic(TRY(inflate_range(file_.bytes, entry.offset, SELFMAG))))
    return damaged();
  return SharedBytes::own(TRY(inflate_range(file_.bytes, entry.offset, entry.size)));
}

}  // namespace coxa
