// Queued copies, other libraries' streams and cuBLAS, on the mock of CUDA, whose work runs only when something waits.
#include "MockCuda.h"
#include "Support.h"

#include <numeric>

namespace kern::test {
namespace {

using mock::state;
using testing::ElementsAre;

class CudaSharing : public testing::Test {
protected:
  void TearDown() override {
    EXPECT_EQ(state().liveHandles, 0);
    EXPECT_EQ(state().currentContexts, 0);
  }
};

/// The mock's memory is the host's.
char *bytesOf(const Handle<kern_buffer> &buffer) { return static_cast<char *>(kern_buffer_address(buffer.get())); }

TEST_F(CudaSharing, AQueuedCopyKeepsItsPlaceAndWaitsForNothing) {
  auto stream = makeStream("cuda");
  auto buffer = makeBuffer("cuda", 2);
  std::string source = "ab";
  std::string target = "..";
  must(kern_queue_copy_to_device(stream.get(), bytesOf(buffer), source.data(), 2));
  must(kern_fill(stream.get(), bytesOf(buffer), "x", 1, 1));
  must(kern_queue_copy_to_host(stream.get(), target.data(), bytesOf(buffer), 2));
  EXPECT_EQ(target, "..");
  kern_device_finish(findDevice("cuda"));
  EXPECT_EQ(target, "xb");
}

TEST_F(CudaSharing, ACopyBetweenDevicesIsOrderedWithBothStreams) {
  for (auto [from, to] : {std::pair("cuda:0", "cuda:1"), {"cuda:0", "cuda:0"}, {"cuda", "cpu"}, {"cpu", "cuda"}}) {
    auto outgoing = makeStream(from);
    auto incoming = makeStream(to);
    auto source = makeBuffer(from, 2);
    auto target = makeBuffer(to, 2);
    must(kern_fill(incoming.get(), bytesOf(target), "0", 1, 2));
    must(kern_fill(outgoing.get(), bytesOf(source), "1", 1, 2));
    must(kern_copy_between(incoming.get(), bytesOf(target), outgoing.get(), bytesOf(source), 2));
    must(kern_fill(outgoing.get(), bytesOf(source), "2", 1, 2));
    must(kern_stream_synchronize(outgoing.get()));
    must(kern_stream_synchronize(incoming.get()));
    EXPECT_EQ(std::string(bytesOf(target), 2), "11") << from << " to " << to;
  }
}

TEST_F(CudaSharing, NativeStreamsAreOrderedEachWay) {
  auto ours = makeStream("cuda");
  auto theirs = makeStream("cuda");
  auto buffer = makeBuffer("cuda", 1);
  must(kern_fill(theirs.get(), bytesOf(buffer), "1", 1, 1));
  must(kern_stream_wait_native(ours.get(), kern_stream_native(theirs.get())));
  must(kern_fill(ours.get(), bytesOf(buffer), "2", 1, 1));
  must(kern_stream_signal_native(ours.get(), kern_stream_native(theirs.get())));
  EXPECT_EQ(*bytesOf(buffer), '\xcd');
  must(kern_stream_synchronize(theirs.get()));
  EXPECT_EQ(*bytesOf(buffer), '2');

  EXPECT_EQ(kern_stream_native(makeStream("cpu").get()), nullptr);
  EXPECT_TRUE(failsWith(kern_stream_wait_native(makeStream("cpu").get(), nullptr), KERN_UNSUPPORTED, "cpu:0"));
}

TEST_F(CudaSharing, ACardKnowsItsAddresses) {
  auto buffer = makeBuffer("cuda:1", 8);
  EXPECT_TRUE(kern_device_holds(findDevice("cuda:1"), bytesOf(buffer) + 7));
  EXPECT_FALSE(kern_device_holds(findDevice("cuda:0"), bytesOf(buffer)));
  EXPECT_FALSE(kern_device_holds(findDevice("cuda:1"), &buffer));
}

struct Matrix {
  Matrix(int64_t rows, int64_t columns, bool byRows)
      : extents{rows, columns}, strides{byRows ? 4 * (columns + 1) : 4, byRows ? 4 : 4 * (rows + 2)} {
    std::iota(numbers.begin(), numbers.end(), -9.0F);
  }
  float &at(int64_t row, int64_t column) { return numbers.at((row * strides[0] + column * strides[1]) / 4); }

  std::array<float, 64> numbers{};
  std::array<int64_t, 2> extents;
  std::array<int64_t, 2> strides;
  kern_view view{numbers.data(), extents.data(), strides.data(), 2, 4, KERN_F32, false};
};

TEST_F(CudaSharing, ProductsOfEveryLayout) {
  auto stream = makeStream("cuda");
  for (auto [m, k, n] : {std::array<int64_t, 3>{2, 3, 4}, {1, 3, 2}, {3, 1, 2}, {3, 2, 1}})
    for (int layouts = 0; layouts < 8; ++layouts) {
      Matrix a(m, k, (layouts & 1) != 0);
      Matrix b(k, n, (layouts & 2) != 0);
      Matrix c(m, n, (layouts & 4) != 0);
      Matrix expected(m, n, (layouts & 4) != 0);
      for (int64_t row = 0; row < m; ++row)
        for (int64_t column = 0; column < n; ++column) {
          expected.at(row, column) *= 3;
          for (int64_t inner = 0; inner < k; ++inner)
            expected.at(row, column) += 2 * a.at(row, inner) * b.at(inner, column);
        }
      must(kern_gemm(stream.get(), 2, &a.view, &b.view, 3, &c.view));
      must(kern_stream_synchronize(stream.get()));
      EXPECT_EQ(c.numbers, expected.numbers) << m << ' ' << k << ' ' << n << ' ' << layouts;
    }
}

TEST_F(CudaSharing, EachStreamMakesOneHandleAndNoProductWaits) {
  int made = state().blasHandlesMade;
  std::array streams = {makeStream("cuda"), makeStream("cuda")};
  Matrix a(1, 1, true);
  std::array<Matrix, 2> results = {{{1, 1, true}, {1, 1, true}}};
  for (size_t turn = 0; turn < 6; ++turn)
    must(kern_gemm(streams.at(turn % 2).get(), 1, &a.view, &a.view, 1, &results.at(turn % 2).view));
  EXPECT_EQ(state().blasHandlesMade, made + 2);
  must(kern_stream_synchronize(streams[1].get()));
  EXPECT_THAT((std::array{results[0].at(0, 0), results[1].at(0, 0)}), ElementsAre(-9, 3 * 81 - 9));
  must(kern_stream_synchronize(streams[0].get()));
}

TEST_F(CudaSharing, WhatCublasCannotTakeIsLeftToTheCaller) {
  auto stream = makeStream("cuda");
  Matrix a(2, 2, true);
  Matrix c(2, 2, true);
  Matrix wide(2, 3, true);
  EXPECT_TRUE(failsWith(kern_gemm(stream.get(), 1, &a.view, &a.view, 0, &wide.view), KERN_ERROR_LAUNCH,
                        "no product of 2 by 3"));
  EXPECT_EQ(kern_gemm(makeStream("cpu").get(), 1, &a.view, &a.view, 0, &c.view), KERN_UNSUPPORTED);
  for (std::array<int64_t, 2> strides : {std::array<int64_t, 2>{16, 8}, {-12, 4}, {0, 4}, {10, 4}}) {
    a.strides = strides;
    EXPECT_EQ(kern_gemm(stream.get(), 1, &a.view, &a.view, 0, &c.view), KERN_UNSUPPORTED);
  }
}

} // namespace
} // namespace kern::test
