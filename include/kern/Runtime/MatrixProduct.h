// A matrix product in the terms of BLAS, whose matrices are stored column by column.
#pragma once

#include "kern-c/runtime.h"

#include <optional>

namespace kern::runtime {

/// c = alpha * a @ b + beta * c, where c has m rows and n columns.
struct MatrixProduct {
  struct Matrix {
    void *address;
    int step; ///< From one stored column to the next, in elements.
    bool isTransposed;
  };

  /// Nothing if BLAS cannot take the views. Throws if they make no product.
  static std::optional<MatrixProduct> of(double alpha, const kern_view &a, const kern_view &b, double beta,
                                         const kern_view &c);

  kern_scalar scalar;
  int m, n, k;
  double alpha, beta;
  Matrix a, b, c; ///< c is never transposed.
};

} // namespace kern::runtime
