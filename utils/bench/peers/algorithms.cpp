// The algorithms with OpenMP, oneTBB and Highway. Each takes the length, then the inputs and the outputs. Those whose
// names end in `in_place` sort their one array, in which a pair is one 64-bit word.

#include <hwy/contrib/sort/vqsort.h>
#include <oneapi/tbb.h>

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <vector>

namespace {

using Range = tbb::blocked_range<int64_t>;
using Bins = std::array<int64_t, 256>;

constexpr int64_t kGrain = 1 << 15;
constexpr uint32_t kHalf = 1U << 31;

/// Calls `body(thread, begin, end)` in each thread, with equal parts of the length.
template <typename Body>
void inParts(int64_t n, const Body &body) {
#pragma omp parallel
  {
    int thread = omp_get_thread_num();
    body(thread, n * thread / omp_get_num_threads(), n * (thread + 1) / omp_get_num_threads());
  }
}

template <typename T>
T sumOf(const T *x, int64_t begin, int64_t end) {
  T total = 0;
  // In blocks, so that a sum of floats stays accurate.
  for (int64_t block = begin; block < end; block += kGrain) {
    T part = 0;
    int64_t stop = std::min(block + kGrain, end);
#pragma omp simd reduction(+ : part)
    for (int64_t i = block; i < stop; ++i)
      part += x[i];
    total += part;
  }
  return total;
}

uint32_t scanFrom(uint32_t total, const uint32_t *x, uint32_t *y, int64_t begin, int64_t end) {
  for (int64_t i = begin; i < end; ++i)
    y[i] = total += x[i];
  return total;
}

int64_t countLow(const uint32_t *x, int64_t begin, int64_t end) {
  int64_t count = 0;
  for (int64_t i = begin; i < end; ++i)
    count += x[i] < kHalf ? 1 : 0;
  return count;
}

/// Has no branch on the data, but for the last elements, past which it must not write.
int64_t copyLow(int64_t place, const uint32_t *x, uint32_t *y, int64_t begin, int64_t end) {
  while (end > begin && x[end - 1] >= kHalf)
    --end;
  for (int64_t i = begin; i < end; ++i) {
    uint32_t v = x[i];
    y[place] = v;
    place += v < kHalf ? 1 : 0;
  }
  return place;
}

void countBytes(const uint8_t *x, int64_t begin, int64_t end, Bins &bins) {
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (; begin + 8 <= end; begin += 8)
    for (int k = 0; k < 8; ++k)
      ++tables[k][x[begin + k]];
  for (; begin < end; ++begin)
    ++bins[x[begin]];
  for (const auto &table : tables)
    for (size_t bin = 0; bin < bins.size(); ++bin)
      bins[bin] += table[bin];
}

/// A stable sort by each byte in turn, from the one at bit `first`.
template <typename T>
void radixSort(int64_t n, T *x, unsigned first) {
  static std::vector<T> spare;
  spare.resize(std::max<size_t>(spare.size(), n));
  std::vector<Bins> counts(omp_get_max_threads());
  inParts(n, [&, from = x](int thread, int64_t begin, int64_t end) {
    T *source = from;
    T *target = spare.data();
    for (unsigned shift = first; shift < 8 * sizeof(T); shift += 8, std::swap(source, target)) {
      Bins places{};
      for (int64_t i = begin; i < end; ++i)
        ++places[source[i] >> shift & 255];
      counts[thread] = places;
#pragma omp barrier
      int64_t place = 0;
      for (size_t digit = 0; digit < places.size(); ++digit)
        for (size_t other = 0; other < counts.size(); place += counts[other++][digit])
          if (static_cast<int>(other) == thread)
            places[digit] = place;
      for (int64_t i = begin; i < end; ++i) {
        T *to = target + places[source[i] >> shift & 255]++;
        *to = source[i];
        __builtin_prefetch(to + 64 / sizeof(T));
      }
#pragma omp barrier
    }
  });
}

} // namespace

extern "C" {

void copy_memcpy(int64_t n, const uint32_t *x, uint32_t *y) {
  inParts(n, [&](int, int64_t begin, int64_t end) { std::memcpy(y + begin, x + begin, (end - begin) * sizeof(*x)); });
}

void copy_openmp(int64_t n, const uint32_t *x, uint32_t *y) {
#pragma omp parallel for simd
  for (int64_t i = 0; i < n; ++i)
    y[i] = x[i];
}

void reduce_openmp(int64_t n, const float *x, float *total) {
  std::vector<float> parts(omp_get_max_threads());
  inParts(n, [&](int thread, int64_t begin, int64_t end) { parts[thread] = sumOf(x, begin, end); });
  *total = std::reduce(parts.begin(), parts.end());
}

void reduce_tbb(int64_t n, const float *x, float *total) {
  auto add = [&](const Range &range, float before) { return before + sumOf(x, range.begin(), range.end()); };
  *total = tbb::parallel_reduce(Range(0, n, kGrain), 0.0F, add, std::plus());
}

void scan_openmp(int64_t n, const uint32_t *x, uint32_t *y) {
  std::vector<uint32_t> parts(omp_get_max_threads());
  inParts(n, [&](int thread, int64_t begin, int64_t end) {
    parts[thread] = sumOf(x, begin, end);
#pragma omp barrier
    scanFrom(std::reduce(parts.begin(), parts.begin() + thread), x, y, begin, end);
  });
}

void scan_tbb(int64_t n, const uint32_t *x, uint32_t *y) {
  auto scan = [&](const Range &range, uint32_t before, bool writes) {
    return writes ? scanFrom(before, x, y, range.begin(), range.end()) : before + sumOf(x, range.begin(), range.end());
  };
  tbb::parallel_scan(Range(0, n, kGrain), 0U, scan, std::plus());
}

void select_openmp(int64_t n, const uint32_t *x, uint32_t *y, int64_t *count) {
  std::vector<int64_t> parts(omp_get_max_threads());
  inParts(n, [&](int thread, int64_t begin, int64_t end) {
    parts[thread] = countLow(x, begin, end);
#pragma omp barrier
    copyLow(std::reduce(parts.begin(), parts.begin() + thread), x, y, begin, end);
  });
  *count = std::reduce(parts.begin(), parts.end());
}

void select_tbb(int64_t n, const uint32_t *x, uint32_t *y, int64_t *count) {
  auto scan = [&](const Range &range, int64_t before, bool writes) {
    return writes ? copyLow(before, x, y, range.begin(), range.end())
                  : before + countLow(x, range.begin(), range.end());
  };
  *count = tbb::parallel_scan(Range(0, n, kGrain), int64_t{0}, scan, std::plus());
}

void histogram_openmp(int64_t n, const uint8_t *x, int64_t *counts) {
  std::fill_n(counts, Bins().size(), 0);
  inParts(n, [&](int, int64_t begin, int64_t end) {
    Bins bins{};
    countBytes(x, begin, end, bins);
#pragma omp critical
    std::transform(bins.begin(), bins.end(), counts, counts, std::plus());
  });
}

void histogram_tbb(int64_t n, const uint8_t *x, int64_t *counts) {
  std::fill_n(counts, Bins().size(), 0);
  tbb::combinable<Bins> own([] { return Bins{}; });
  tbb::parallel_for(Range(0, n, 4 * kGrain),
                    [&](const Range &range) { countBytes(x, range.begin(), range.end(), own.local()); });
  own.combine_each([&](const Bins &bins) { std::transform(bins.begin(), bins.end(), counts, counts, std::plus()); });
}

void sort_u32_openmp_in_place(int64_t n, uint32_t *x) { radixSort(n, x, 0); }
void sort_u64_openmp_in_place(int64_t n, uint64_t *x) { radixSort(n, x, 0); }
void sort_pairs_openmp_in_place(int64_t n, uint64_t *x) { radixSort(n, x, 32); }

void sort_u32_tbb_in_place(int64_t n, uint32_t *x) { tbb::parallel_sort(x, x + n); }
void sort_u64_tbb_in_place(int64_t n, uint64_t *x) { tbb::parallel_sort(x, x + n); }
void sort_pairs_tbb_in_place(int64_t n, uint64_t *x) { tbb::parallel_sort(x, x + n); }

void sort_u32_vqsort_in_place(int64_t n, uint32_t *x) { hwy::VQSort(x, n, hwy::SortAscending()); }
void sort_u64_vqsort_in_place(int64_t n, uint64_t *x) { hwy::VQSort(x, n, hwy::SortAscending()); }
void sort_pairs_vqsort_in_place(int64_t n, uint64_t *x) { hwy::VQSort(x, n, hwy::SortAscending()); }
}
