// What a launch accepts, and the words that the kernel then gets.
#include "Support.h"

#include <bit>
#include <cmath>

namespace kern::test {
namespace {

using testing::ElementsAre;

constexpr int64_t kAnyStride = INT64_MIN;

class Arguments : public testing::Test {
protected:
  kern_status pass(const ParameterSpec &parameter, const kern_argument &argument) {
    words.clear();
    Loaded kernel(singleLaunch(1, {parameter}), [&](const int64_t *, const uint64_t *given) {
      words.assign(given + kStreamWordCount, given + kStreamWordCount + 1 + 2 * parameter.extents.size());
    });
    return kernel.launch({1}, {argument});
  }

  int64_t convert(Scalar scalar, const kern_argument &number) {
    must(pass({scalar}, number));
    return words.at(0);
  }

  testing::AssertionResult refuses(const ParameterSpec &parameter, const kern_argument &argument, const char *text) {
    return failsWith(pass(parameter, argument), KERN_ERROR_LAUNCH, text);
  }

  kern_argument matrix(std::array<int64_t, 2> newExtents, std::array<int64_t, 2> newStrides) {
    extents = newExtents;
    strides = newStrides;
    return view({data.data(), extents.data(), strides.data(), 2, 0, KERN_F32});
  }

  std::vector<int64_t> words;
  std::array<float, 16> data{};
  const int64_t address = reinterpret_cast<intptr_t>(data.data());
  std::array<int64_t, 2> extents{};
  std::array<int64_t, 2> strides{};
  const ParameterSpec dense = {Scalar::F32, true, 4, 4, {-1, -1}, {}, true};
  const ParameterSpec strided = {Scalar::F32, true, 4, 4, {-1, -1}, {kAnyStride, kAnyStride}};
};

TEST_F(Arguments, IntegersFitExactlyOrAreRefused) {
  struct Range {
    Scalar scalar;
    int64_t min;
    int64_t max;
  };
  for (auto [scalar, min, max] : {Range{Scalar::Bool, 0, 1},
                                  {Scalar::I8, -128, 127},
                                  {Scalar::I16, -32768, 32767},
                                  {Scalar::I32, INT32_MIN, INT32_MAX},
                                  {Scalar::U8, 0, 255},
                                  {Scalar::U16, 0, 65535},
                                  {Scalar::U32, 0, UINT32_MAX}}) {
    EXPECT_EQ(convert(scalar, signedNumber(min)), min);
    EXPECT_EQ(convert(scalar, unsignedNumber(max)), max);
    EXPECT_EQ(convert(scalar, floatNumber(min)), min);
    for (kern_argument outside : {signedNumber(min - 1), unsignedNumber(max + 1), floatNumber(max + 1)})
      EXPECT_TRUE(refuses({scalar}, outside, "does not fit"));
  }
  EXPECT_EQ(convert(Scalar::U64, unsignedNumber(UINT64_MAX)), -1);
  EXPECT_EQ(convert(Scalar::I64, floatNumber(-0x1p63)), INT64_MIN);
  EXPECT_TRUE(
      refuses({Scalar::U64}, signedNumber(-1), "argument 1 ('p0') of 'k' is T, but got -1, which does not fit"));
  EXPECT_TRUE(refuses({Scalar::I64}, unsignedNumber(uint64_t{1} << 63), "got 9223372036854775808"));
  EXPECT_TRUE(refuses({Scalar::I64}, floatNumber(0x1p63), "got 9.223372036854776e+18"));
  EXPECT_TRUE(refuses({Scalar::U64}, floatNumber(0x1p64), "does not fit"));
  EXPECT_TRUE(refuses({Scalar::I32}, floatNumber(2.5), "got 2.5"));
  EXPECT_TRUE(refuses({Scalar::I32}, floatNumber(NAN), "got nan"));
  EXPECT_TRUE(refuses({Scalar::I32}, floatNumber(-INFINITY), "got -inf"));
}

TEST_F(Arguments, FloatsRoundOnce) {
  EXPECT_EQ(convert(Scalar::F64, floatNumber(-0.0)), INT64_MIN);
  EXPECT_EQ(convert(Scalar::F32, floatNumber(-0.1)), std::bit_cast<uint32_t>(-0.1F));
  EXPECT_EQ(convert(Scalar::F16, signedNumber(-2)), 0xc000);
  EXPECT_EQ(convert(Scalar::F16, floatNumber(65520)), 0x7c00);
  // Each is just above a tie, and would become the tie in the next wider type.
  EXPECT_EQ(convert(Scalar::F16, floatNumber(1 + 0x1p-11 + 0x1p-40)), 0x3c01);
  EXPECT_EQ(convert(Scalar::F32, signedNumber((int64_t{1} << 60) + (int64_t{1} << 36) + 1)), 0x5d800001);
}

TEST_F(Arguments, AViewIsItsAddressExtentsAndStrides) {
  must(pass(strided, matrix({2, 3}, {-4, 8})));
  EXPECT_THAT(words, ElementsAre(address, 2, 3, -4, 8));
  must(pass(strided, matrix({INT64_MAX, INT64_MAX}, {0, 0})));
  EXPECT_THAT(words, ElementsAre(address, INT64_MAX, INT64_MAX, 0, 0));
  kern_argument implied = matrix({2, 3}, {});
  implied.as.view.strides = nullptr;
  must(pass(strided, implied));
  EXPECT_THAT(words, ElementsAre(address, 2, 3, 12, 4));
  must(pass({Scalar::F32, true, 4, 4}, view({.address = data.data(), .scalar = KERN_F32})));
  EXPECT_THAT(words, ElementsAre(address));
}

TEST_F(Arguments, StridesThatReachNothingMayBeAnything) {
  must(pass(dense, matrix({1, 3}, {77, 4})));
  EXPECT_THAT(words, ElementsAre(address, 1, 3, 12, 4));
  kern_argument empty = matrix({5, 0}, {1, 1});
  empty.as.view.address = nullptr;
  must(pass(dense, empty));
  EXPECT_THAT(words, ElementsAre(0, 5, 0, 0, 4));
}

TEST_F(Arguments, ViewsMustMatchTheirParameter) {
  EXPECT_TRUE(refuses(dense, signedNumber(3), "got the number 3"));
  EXPECT_TRUE(refuses({Scalar::F32}, matrix({2, 3}, {12, 4}), "got an array"));
  EXPECT_TRUE(refuses({Scalar::I32, true, 4, 4, {-1, -1}}, matrix({2, 3}, {12, 4}), "got an array of f32"));
  EXPECT_TRUE(refuses({Scalar::F32, true, 4, 4, {-1}}, matrix({2, 3}, {12, 4}), "2 axes, not 1"));
  EXPECT_TRUE(refuses({Scalar::F32, true, 4, 4, {-1, 4}}, matrix({2, 3}, {12, 4}), "axis 1 has extent 3, not 4"));
  EXPECT_TRUE(refuses({Scalar::F32, true, 4, 4, {-1, -1}, {kAnyStride, 4}}, matrix({2, 3}, {4, 8}),
                      "axis 1 has a stride of 8 bytes, not 4"));
  EXPECT_TRUE(refuses(dense, matrix({2, 3}, {16, 4}), "not contiguous: axis 0 has a stride of 16 bytes, not 12"));
  EXPECT_TRUE(refuses(dense, matrix({-2, 3}, {12, 4}), "negative extent -2"));
  EXPECT_TRUE(refuses(dense, matrix({INT64_MAX, 3}, {12, 4}), "too large"));
  EXPECT_TRUE(refuses(strided, matrix({2, 3}, {14, 4}), "axis 0, 14 bytes, is not aligned to 4"));
  kern_argument odd = matrix({2, 3}, {12, 4});
  odd.as.view.address = reinterpret_cast<char *>(data.data()) + 2;
  EXPECT_TRUE(refuses(dense, odd, "address is not aligned to 4"));
  odd.as.view.address = nullptr;
  EXPECT_TRUE(refuses(dense, odd, "address is null"));
  EXPECT_TRUE(refuses({Scalar::Record, true, 12, 4}, view({data.data(), nullptr, nullptr, 0, 8, KERN_RECORD}),
                      "elements of 8 bytes, not 12"));
  EXPECT_TRUE(words.empty());
}

TEST_F(Arguments, AReadOnlyViewIsNeverWritten) {
  kern_argument readOnly = matrix({2, 3}, {12, 4});
  readOnly.as.view.read_only = true;
  EXPECT_EQ(pass(dense, readOnly), KERN_OK);
  ParameterSpec written = dense;
  written.written = true;
  EXPECT_TRUE(refuses(written, readOnly, "read-only, and 'k' writes it"));
}

TEST(Launch, ChecksItsCountsAndExtents) {
  int calls = 0;
  Loaded kernel(singleLaunch(2, {{Scalar::I32}}), [&](const int64_t *, const uint64_t *) { ++calls; });
  std::vector one = {signedNumber(1)};
  EXPECT_TRUE(failsWith(kernel.launch({1, 1}), KERN_ERROR_LAUNCH, "'k' takes 1 argument (p0: T), but got 0"));
  EXPECT_TRUE(failsWith(kernel.launch({1}, one), KERN_ERROR_LAUNCH, "2 axes, but got 1 extent"));
  EXPECT_TRUE(failsWith(kernel.launch({0, -1}, one), KERN_ERROR_LAUNCH, "negative extent -1"));
  EXPECT_TRUE(failsWith(kernel.launch({INT64_MAX, 2}, one), KERN_ERROR_LAUNCH, "2^63 indices"));
  EXPECT_TRUE(failsWith(kern_launch(kernel.stream.get(), kernel.module.get(), 1, nullptr, 0, nullptr, 0),
                        KERN_ERROR_LAUNCH, "no entry 1"));
  EXPECT_EQ(kernel.launch({INT64_MAX, 0}, one), KERN_OK);
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(kernel.launch({1, 1}, one), KERN_OK);
  EXPECT_EQ(calls, 1);
}

} // namespace
} // namespace kern::test
