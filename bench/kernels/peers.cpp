// Written as a competent programmer would: plain loops where the compiler vectorises them, and explicit vectors, tiles
// and glibc's vector mathematics where it does not. Square roots and quotients are exact, as the kernels' are.
#include "peers.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels.h"
#include "threads.h"

namespace bench::peer {
namespace {

#ifdef __AVX512F__
constexpr int kVectorBytes = 64;
#else
constexpr int kVectorBytes = 32;
#endif

constexpr int kChunk = 1 << 16;  // items in one part of a long array
constexpr int kWords = kVectorBytes / 4;

template <class T>
using Vector [[gnu::vector_size(kVectorBytes), gnu::may_alias]] = T;
using Floats = Vector<float>;
using Doubles = Vector<double>;
using Words = Vector<int32_t>;

template <class T>
T* as(Bytes& bytes) {
  return reinterpret_cast<T*>(bytes.data());
}

// Calls body(first, end) for chunks of `count` items.
template <class Body>
void in_chunks(Threads& threads, int count, int chunk, Body body) {
  threads.for_each((count + chunk - 1) / chunk,
                   [=](int part) { body(part * chunk, std::min(count, (part + 1) * chunk)); });
}

// A function of libmvec, which has all that are needed here from glibc 2.35 on. Without it, the lanes go one by one.
template <class T, T (*kScalar)(T)>
struct VectorFunction {
  explicit VectorFunction(const std::string& name) {
    const std::string symbol =
        (kVectorBytes == 64 ? "_ZGVeN" : "_ZGVdN") + std::to_string(kVectorBytes / sizeof(T)) + "v_" + name;
    if (void* library = dlopen("libmvec.so.1", RTLD_NOW))
      found = reinterpret_cast<decltype(found)>(dlsym(library, symbol.c_str()));
  }

  Vector<T> operator()(Vector<T> x) const {
    if (found) return found(x);
    for (size_t lane = 0; lane < kVectorBytes / sizeof(T); ++lane) x[lane] = kScalar(x[lane]);
    return x;
  }

  Vector<T> (*found)(Vector<T>) = nullptr;
};

const VectorFunction<float, std::exp> kExpOfFloats("expf");
const VectorFunction<double, std::exp> kExp("exp");
const VectorFunction<double, std::log> kLog("log");
const VectorFunction<double, std::erfc> kErfc("erfc");

// A panel of B is packed as floats, and four rows of the result stay in registers while they cross it.
template <class T, bool kTransposed>
void multiply(Threads& threads, std::span<Bytes> buffers, int n) {
  constexpr int kRows = 4, kVectors = kVectorBytes / 16, kColumns = kVectors * kWords;
  const T* a = as<T>(buffers[1]);
  const T* b = as<T>(buffers[2]);
  auto* out = as<float>(buffers[0]);
  in_chunks(threads, n, kColumns, [=](int left, int) {
    Bytes packed(sizeof(float) * n * (kColumns + kRows));
    auto* panel = as<float>(packed);
    float* rows = panel + n * kColumns;
    for (int k = 0; k < n; ++k)
      for (int j = 0; j < kColumns; ++j)
        panel[k * kColumns + j] = kTransposed ? b[(left + j) * n + k] : b[k * n + left + j];
    for (int top = 0; top < n; top += kRows) {
      const float* factors = rows;
      if constexpr (std::is_same_v<T, float>) {
        factors = a + top * n;
      } else {
        std::copy_n(a + top * n, kRows * n, rows);
      }
      Floats sums[kRows][kVectors] = {};
      for (int k = 0; k < n; ++k)
        for (int i = 0; i < kRows; ++i)
          for (int j = 0; j < kVectors; ++j) sums[i][j] += factors[i * n + k] * as<Floats>(packed)[k * kVectors + j];
      for (int i = 0; i < kRows; ++i)
        std::copy_n(sums[i], kVectors, reinterpret_cast<Floats*>(out + (top + i) * n + left));
    }
  });
}

// Each lane's sum with all the lanes before it.
template <int kStep = 1, size_t... kLane>
Words running_sums(Words x, std::index_sequence<kLane...> lanes) {
  x += __builtin_shufflevector(Words{}, x, (kWords + kLane - kStep)...);
  if constexpr (2 * kStep < kWords) return running_sums<2 * kStep>(x, lanes);
  return x;
}

}  // namespace

std::string describe() {
  return std::string(kVectorBytes == 64 ? "AVX-512" : "AVX2") + (kErfc.found ? ", libmvec" : ", scalar mathematics");
}

void triad(Threads& threads, std::span<Bytes> buffers, int n) {
  in_chunks(threads, n, kChunk, [=](int first, int end) {
    const float *a = as<float>(buffers[1]), *b = as<float>(buffers[2]);
    auto* out = as<float>(buffers[0]);
    for (int i = first; i < end; ++i) out[i] = a[i] + 3.0F * b[i];
  });
}

void stencil(Threads& threads, std::span<Bytes> buffers, int n) {
  in_chunks(threads, n - 2, kTile, [=](int first, int end) {
    const auto* in = as<float>(buffers[1]);
    float* __restrict out = as<float>(buffers[0]);
    for (int y = first + 1; y <= end; ++y) {
      for (int i = y * n + 1; i < (y + 1) * n - 1; ++i)
        out[i] = 0.5F * in[i] + 0.125F * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
    }
  });
}

void product(Threads& threads, std::span<Bytes> buffers, int n) { multiply<float, false>(threads, buffers, n); }
void matrix_f32(Threads& threads, std::span<Bytes> buffers, int n) { multiply<float, true>(threads, buffers, n); }
void matrix_f16(Threads& threads, std::span<Bytes> buffers, int n) { multiply<_Float16, true>(threads, buffers, n); }

void reduction(Threads& threads, std::span<Bytes> buffers, int n) {
  in_chunks(threads, n, kChunk, [=](int first, int end) {
    const auto* in = as<uint32_t>(buffers[1]);
    std::atomic_ref(*as<uint32_t>(buffers[0])) += std::accumulate(in + first, in + end, 0u);
  });
}

void scan(Threads& threads, std::span<Bytes> buffers, int n) {
  constexpr int kShare = kBlock * kScanItems / kWords;
  in_chunks(threads, n / kWords, kChunk / kWords, [=](int first, int end) {
    const auto* in = as<Words>(buffers[1]);
    auto* out = as<Words>(buffers[0]);
    for (; first < end; first += kShare) {
      Words before = {};
      for (int i = first; i < first + kShare; ++i) {
        const Words sums = running_sums(in[i], std::make_index_sequence<kWords>());
        out[i] = before + sums;
        before += sums[kWords - 1];
      }
    }
  });
}

void histogram(Threads& threads, std::span<Bytes> buffers, int n) {
  in_chunks(threads, n, kChunk, [=](int first, int end) {
    const auto* in = as<uint8_t>(buffers[1]);
    std::array<uint32_t, kBins> counts{};
    for (int i = first; i < end; ++i) ++counts[in[i]];
    for (int bin = 0; bin < kBins; ++bin) std::atomic_ref(as<uint32_t>(buffers[0])[bin]) += counts[bin];
  });
}

// The inner loop runs over the part's own bodies, so that it is no reduction.
void all_pairs(Threads& threads, std::span<Bytes> buffers, int n) {
  in_chunks(threads, n, kBlock, [=](int first, int) {
    const auto* bodies = as<std::array<float, 4>>(buffers[1]);
    alignas(kVectorBytes) float own[3][kBlock];
    alignas(kVectorBytes) float pull[3][kBlock] = {};
    for (int i = 0; i < kBlock; ++i)
      for (int axis = 0; axis < 3; ++axis) own[axis][i] = bodies[first + i][axis];
    for (const auto [x, y, z, mass] : std::span(bodies, n)) {
      for (int i = 0; i < kBlock; ++i) {
        const float dx = x - own[0][i];
        const float dy = y - own[1][i];
        const float dz = z - own[2][i];
        const float inverse = 1 / std::sqrt(dx * dx + dy * dy + dz * dz + kSoftening);
        const float strength = mass * inverse * inverse * inverse;
        pull[0][i] += dx * strength;
        pull[1][i] += dy * strength;
        pull[2][i] += dz * strength;
      }
    }
    for (int i = 0; i < kBlock; ++i)
      for (int axis = 0; axis < 3; ++axis) as<float>(buffers[0])[4 * (first + i) + axis] = pull[axis][i];
  });
}

// Two vectors go side by side, to hide the latency of each.
void mandelbrot(Threads& threads, std::span<Bytes> buffers, int n) {
  const auto fma = [](Floats a, Floats b, Floats c) { return __builtin_elementwise_fma(a, b, c); };
  threads.for_each(n, [=](int y) {
    const Floats cy = Floats{} + fmaf(y, 3.0F / n, -1.5F);
    for (int x = 0; x < n; x += 2 * kWords) {
      Floats cx[2], re[2] = {}, im[2] = {};
      Words counts[2] = {}, inside[2] = {~Words{}, ~Words{}};
      for (int lane = 0; lane < 2 * kWords; ++lane) cx[lane / kWords][lane % kWords] = fmaf(x + lane, 3.0F / n, -2.0F);
      for (int step = 0; step < kEscapeLimit && __builtin_reduce_or(inside[0] | inside[1]) != 0; ++step) {
        for (int i = 0; i < 2; ++i) {
          inside[i] &= fma(re[i], re[i], im[i] * im[i]) < 4;
          counts[i] -= inside[i];
          const Floats next = fma(re[i], re[i], fma(-im[i], im[i], cx[i]));
          im[i] = fma(2 * re[i], im[i], cy);
          re[i] = next;
        }
      }
      std::copy_n(counts, 2, as<Words>(buffers[0]) + (y * n + x) / kWords);
    }
  });
}

void sparse(Threads& threads, std::span<Bytes> buffers, int n) {
  in_chunks(threads, n, 4 * kBlock, [=](int first, int end) {
    const int *starts = as<int>(buffers[1]), *columns = as<int>(buffers[2]);
    const float *values = as<float>(buffers[3]), *x = as<float>(buffers[4]);
    for (int row = first; row < end; ++row) {
      float sum = 0;
      for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
      as<float>(buffers[0])[row] = sum;
    }
  });
}

void black_scholes(Threads& threads, std::span<Bytes> buffers, int n) {
  in_chunks(threads, n * sizeof(double) / kVectorBytes, kBlock, [=](int first, int end) {
    const Doubles *prices = as<Doubles>(buffers[1]), *strikes = as<Doubles>(buffers[2]),
                  *years = as<Doubles>(buffers[3]);
    for (int i = first; i < end; ++i) {
      const Doubles spread = kVolatility * __builtin_elementwise_sqrt(years[i]);
      const Doubles d = (kLog(prices[i] / strikes[i]) + kRate * years[i]) / spread + spread / 2;
      const Doubles cost = strikes[i] * kExp(-kRate * years[i]) * kErfc((spread - d) * M_SQRT1_2);
      as<Doubles>(buffers[0])[i] = (prices[i] * kErfc(-d * M_SQRT1_2) - cost) / 2;
    }
  });
}

void solver(Threads& threads, std::span<Bytes> buffers, int n) {
  const int pitch = n + 2 * kHalo;
  in_chunks(threads, n, kTile, [=](int first, int end) {
    const double *kx = as<double>(buffers[1]), *ky = as<double>(buffers[2]), *p = as<double>(buffers[3]);
    double* __restrict out = as<double>(buffers[0]);
    for (int y = first + kHalo; y < end + kHalo; ++y) {
      for (int i = y * pitch + kHalo; i < y * pitch + kHalo + n; ++i) {
        out[i] = (1 + kx[i + 1] + kx[i] + ky[i + pitch] + ky[i]) * p[i] - (kx[i + 1] * p[i + 1] + kx[i] * p[i - 1]) -
                 (ky[i + pitch] * p[i + pitch] + ky[i] * p[i - pitch]);
      }
    }
  });
}

// Each step is a parallel loop of its own, as each launch is.
void launches(Threads& threads, std::span<Bytes> buffers, int n) {
  for (int step = 0; step < kLaunches; ++step) {
    in_chunks(threads, n, (n + threads.count() - 1) / threads.count(), [=](int first, int end) {
      const auto* goal = as<double>(buffers[1]);
      auto* out = as<double>(buffers[0]);
      for (int i = first; i < end; ++i) out[i] += 0.001 * (goal[i] - out[i]);
    });
  }
}

void tree(Threads& threads, std::span<Bytes> buffers, int n) {
  constexpr int kDoubles = kWords / 2;
  in_chunks(threads, n / kBlock, kChunk / kBlock, [=](int first, int end) {
    const Doubles *a = as<Doubles>(buffers[1]), *b = as<Doubles>(buffers[2]);
    for (int block = first; block < end; ++block) {
      Doubles sums = {};
      for (int i = block * kBlock / kDoubles; i < (block + 1) * kBlock / kDoubles; ++i) sums += a[i] * b[i];
      double sum = 0;
      for (int lane = 0; lane < kDoubles; ++lane) sum += sums[lane];
      as<double>(buffers[0])[block] = sum;
    }
  });
}

void softmax(Threads& threads, std::span<Bytes> buffers, int n) {
  const int vectors = n / kWords;
  in_chunks(threads, buffers[0].size() / sizeof(float) / n, kBlock, [=](int first, int end) {
    for (int row = first; row < end; ++row) {
      const Floats* in = as<Floats>(buffers[1]) + row * vectors;
      Floats* out = as<Floats>(buffers[0]) + row * vectors;
      Floats greatest = in[0], sums = {};
      for (int i = 1; i < vectors; ++i) greatest = in[i] > greatest ? in[i] : greatest;
      const float most = __builtin_reduce_max(greatest);
      for (int i = 0; i < vectors; ++i) sums += out[i] = kExpOfFloats(in[i] - most);
      float sum = 0;
      for (int lane = 0; lane < kWords; ++lane) sum += sums[lane];
      for (int i = 0; i < vectors; ++i) out[i] *= 1 / sum;
    }
  });
}

void particles(Threads& threads, std::span<Bytes> buffers, int n) {
  in_chunks(threads, n, kChunk / 8, [=](int first, int end) {
    const auto* in = as<Particle>(buffers[1]);
    Particle* __restrict out = as<Particle>(buffers[0]);
    for (int i = first; i < end; ++i) {
      for (int axis = 0; axis < 3; ++axis) {
        out[i].velocity[axis] = in[i].velocity[axis] - kTimeStep * in[i].mass * in[i].position[axis];
        out[i].position[axis] = in[i].position[axis] + kTimeStep * out[i].velocity[axis];
      }
      out[i].mass = in[i].mass;
    }
  });
}

// The search has no branch to mispredict.
void lookup(Threads& threads, std::span<Bytes> buffers, int n) {
  in_chunks(threads, n, kBlock, [=](int first, int end) {
    const int *counts = as<int>(buffers[1]), *nuclides = as<int>(buffers[2]);
    for (int i = first; i < end; ++i) {
      const uint64_t random = (i * 0x9e3779b97f4a7c15 ^ i >> 3) * 0xbf58476d1ce4e5b9;
      const double energy = static_cast<uint32_t>(random >> 32) * 0x1p-32;
      const int material = (random >> 16 & 0xffff) % kMaterials;
      double total = 0;
      for (int k = 0; k < counts[material]; ++k) {
        const GridPoint* low = as<GridPoint>(buffers[3]) + nuclides[material * kMostNuclides + k] * kGridPoints;
        for (int step = kGridPoints / 2; step > 0; step /= 2) low += step * (low[step].energy <= energy);
        const double share = (energy - low[0].energy) / (low[1].energy - low[0].energy);
        for (int kind = 0; kind < 5; ++kind)
          total += low[0].sections[kind] + share * (low[1].sections[kind] - low[0].sections[kind]);
      }
      as<double>(buffers[0])[i] = total;
    }
  });
}

// The same radix sort, with a tile for each thread.
void sort(Threads& threads, std::span<Bytes> buffers, int) {
  const int tile = (kSortKeys + threads.count() - 1) / threads.count();
  std::vector<std::array<uint32_t, kBins>> places(threads.count());
  for (int shift = 0; shift < 32; shift += 8) {
    const auto* from = as<uint32_t>(buffers[shift == 0 ? 1 : shift == 16 ? 0 : 2]);
    auto* to = as<uint32_t>(buffers[shift % 16 == 0 ? 2 : 0]);
    in_chunks(threads, kSortKeys, tile, [=, &places](int first, int end) {
      std::array<uint32_t, kBins> counts{};
      for (int i = first; i < end; ++i) ++counts[from[i] >> shift & 255];
      places[first / tile] = counts;
    });
    for (uint32_t bin = 0, place = 0; bin < kBins; ++bin)
      for (auto& counts : places) place += std::exchange(counts[bin], place);
    in_chunks(threads, kSortKeys, tile, [=, &places](int first, int end) {
      std::array<uint32_t, kBins> next = places[first / tile];
      for (int i = first; i < end; ++i) to[next[from[i] >> shift & 255]++] = from[i];
    });
  }
}

}  // namespace bench::peer
