#include <vector>

#include "base/random.h"
#include "testing/support/instruction_sets.h"
#include "train/kernels/simd_training.h"

namespace tokendrop {
namespace {

using DenseTimesTest = InstructionSetTest;

// Small whole numbers, whose sums are exact in any order.
std::vector<float> Digits(size_t count, Random& random) {
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random.Below(9)) - 4;
  return values;
}

// The rows before and after the block must stay as they were.
void ExpectPlainSums(const simd::Block& block, size_t depth, bool transposed,
                     bool adds) {
  Random random(depth);
  const size_t rows = block.end + 1;
  const std::vector<float> a = Digits(rows * depth, random);
  const std::vector<float> b = Digits(depth * block.width, random);
  std::vector<float> y = Digits(rows * block.width, random);
  const simd::DenseProduct product{.a = a.data(),
                                   .a_row_stride = transposed ? 1 : depth,
                                   .a_column_stride = transposed ? rows : 1,
                                   .b = b.data(),
                                   .depth = depth,
                                   .adds = adds};
  std::vector<float> expected = y;
  for (size_t r = block.first; r < block.end; ++r) {
    for (size_t c = 0; c < block.width; ++c) {
      float& sum = expected[r * block.width + c];
      if (!adds) sum = 0;
      for (size_t k = 0; k < depth; ++k) {
        sum += a[r * product.a_row_stride + k * product.a_column_stride] *
               b[k * block.width + c];
      }
    }
  }
  simd::DenseTimes(block, product, y.data());
  EXPECT_EQ(y, expected) << block.end << " x " << depth << " x " << block.width;
}

TEST_P(DenseTimesTest, EqualsThePlainSumsAtEveryEdgeOfATile) {
  for (const bool transposed : {false, true}) {
    for (const bool adds : {false, true}) {
      for (const size_t end : {1, 2, 4, 7, 12, 400}) {
        for (const size_t width : {1, 17, 64, 75}) {
          for (const size_t depth : {1, 128, 131})
            ExpectPlainSums({1, end, width}, depth, transposed, adds);
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, DenseTimesTest,
    ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace tokendrop
