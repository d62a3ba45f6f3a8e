#include "kern/Runtime/MatrixProduct.h"

#include "kern/Runtime/Error.h"
#include "kern/Runtime/Numbers.h"

#include <algorithm>
#include <array>
#include <climits>

namespace kern::runtime {

/// A stride along an extent of 1 may be anything.
static std::optional<MatrixProduct::Matrix> describe(const kern_view &view) {
  auto size = static_cast<int64_t>(scalarSize(view.scalar));
  if (std::min(view.extents[0], view.extents[1]) < 1 || std::max(view.extents[0], view.extents[1]) > INT_MAX ||
      reinterpret_cast<uintptr_t>(view.address) % size != 0)
    return std::nullopt;
  auto stride = [&](int axis) { return view.strides ? view.strides[axis] : size * (axis == 0 ? view.extents[1] : 1); };
  for (int dense : {0, 1}) {
    int64_t length = view.extents[dense];
    int64_t step = view.extents[1 - dense] == 1 ? length * size : stride(1 - dense);
    if ((length == 1 || stride(dense) == size) && step % size == 0 && step / size >= length && step / size <= INT_MAX)
      return MatrixProduct::Matrix{view.address, static_cast<int>(step / size), dense == 1};
  }
  return std::nullopt;
}

std::optional<MatrixProduct> MatrixProduct::of(double alpha, const kern_view &a, const kern_view &b, double beta,
                                               const kern_view &c) {
  if (a.rank != 2 || b.rank != 2 || c.rank != 2 || a.scalar != c.scalar || b.scalar != c.scalar || c.read_only)
    fail(KERN_ERROR_LAUNCH, "a matrix product takes views of two axes and one type, and writes the last");
  if (a.extents[1] != b.extents[0] || a.extents[0] != c.extents[0] || b.extents[1] != c.extents[1])
    fail(KERN_ERROR_LAUNCH, "matrices of ", a.extents[0], " by ", a.extents[1], " and ", b.extents[0], " by ",
         b.extents[1], " have no product of ", c.extents[0], " by ", c.extents[1]);
  if (c.scalar != KERN_F16 && c.scalar != KERN_F32 && c.scalar != KERN_F64)
    return std::nullopt;
  std::optional<Matrix> left = describe(a);
  std::optional<Matrix> right = describe(b);
  std::optional<Matrix> result = describe(c);
  if (!left || !right || !result)
    return std::nullopt;
  auto [m, n, k] = std::array<int, 3>{static_cast<int>(c.extents[0]), static_cast<int>(c.extents[1]),
                                      static_cast<int>(a.extents[1])};
  if (!result->isTransposed)
    return MatrixProduct{c.scalar, m, n, k, alpha, beta, *left, *right, *result};
  // The transpose of a product is the product of the transposes, in the other order.
  auto flip = [](Matrix matrix) { return Matrix{matrix.address, matrix.step, !matrix.isTransposed}; };
  return MatrixProduct{c.scalar, n, m, k, alpha, beta, flip(*right), flip(*left), flip(*result)};
}

} // namespace kern::runtime
