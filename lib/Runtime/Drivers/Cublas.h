// Matrix products through NVIDIA's cuBLAS, which is opened at the first one.
#pragma once

#include "CudaCard.h"
#include "kern/Runtime/MatrixProduct.h"

namespace kern::runtime::cuda {

/// The handle of one stream, and with it a workspace that no other stream uses. It is made at the first product.
class Cublas {
public:
  explicit Cublas(Card &card) : card(card) {}
  Cublas(const Cublas &) = delete;
  Cublas &operator=(const Cublas &) = delete;
  ~Cublas();

  /// False if there is no cuBLAS, or it has no code for the card or the product. `stream` is the same at every call.
  bool multiply(StreamHandle stream, const MatrixProduct &product);

private:
  Card &card;
  struct OpaqueBlas *handle = nullptr;
};

} // namespace kern::runtime::cuda
