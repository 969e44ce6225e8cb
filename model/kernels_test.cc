#include "model/kernels.h"

#include <hwy/targets.h>

#include "core/random.h"
#include "model/tensors.h"
#include "testing/expect.h"

namespace tokendrop {
namespace {

// Runs for each instruction set that this CPU has.
class KernelsTest : public ::testing::TestWithParam<int64_t> {
 protected:
  KernelsTest() {
    // A set that simd.cc leaves out falls back to a worse one.
    hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() &
                                    ~(GetParam() - 1));
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  }
  ~KernelsTest() override {
    hwy::SetSupportedTargetsForTest(0);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  }

  at::Tensor Draw(int64_t rows, int64_t columns) {
    HostTensor tensor{{rows, columns}, std::vector<float>(rows * columns)};
    for (float& x : tensor.values)
      x = static_cast<float>(4 * random_.Uniform() - 2);
    return ToDevice(tensor, at::kCPU);
  }

  Random random_{1};
  const Kernels& tuned_ = CpuKernels();
  const Kernels& plain_ = AtenKernels();
};

TEST_P(KernelsTest, LinearEqualsAtenAndEachRowStandsAlone) {
  for (const int rows : {1, 5, 6, 7, 200}) {
    for (const auto activation :
         {Activation::kNone, Activation::kRelu, Activation::kSwish}) {
      const at::Tensor x = Draw(rows, 37);
      const at::Tensor residual = Draw(rows, 131);
      const Affine layer{Draw(131, 37), Draw(1, 131)[0]};
      const Affine packed = tuned_.Pack(layer);
      const at::Tensor y = tuned_.Linear(x, packed, activation, residual);
      EXPECT_TRUE(y.allclose(plain_.Linear(x, layer, activation, residual),
                             1e-5, 1e-4));
      EXPECT_TRUE(y.slice(0, -1).equal(tuned_.Linear(
          x.slice(0, -1), packed, activation, residual.slice(0, -1))));
    }
  }
}

TEST_P(KernelsTest, NormalizeEqualsAten) {
  for (const int width : {2, 18, 128}) {
    const at::Tensor x = Draw(5, width).add(3);
    const Affine norm{Draw(1, width)[0], Draw(1, width)[0]};
    EXPECT_TRUE(tuned_.Normalize(x, norm).allclose(plain_.Normalize(x, norm),
                                                   1e-4, 1e-4));
  }
}

TEST_P(KernelsTest, AttentionEqualsAten) {
  for (const bool causal : {false, true}) {
    AttentionPlan plan{.causal = causal};
    plan.Add(1, {7});
    plan.Add(3, {4, 0, 2, 2, 9, 1, 3, 5, 6, 8, 7, 4, 0, 1, 2, 3, 9, 8, 5});
    plan.Add(2, {5, 1});
    const at::Tensor queries = Draw(6, 60);
    const at::Tensor keys = Draw(10, 120);
    EXPECT_TRUE(
        tuned_.PlanAttention(plan, 3, at::kCPU)(queries, keys)
            .allclose(plain_.PlanAttention(plan, 3, at::kCPU)(queries, keys),
                      1e-4, 1e-5));
  }
}

TEST_P(KernelsTest, TopCandidatesEqualAten) {
  const at::Tensor logits = Draw(4, 203).mul(9);
  const std::vector<TokenId> banned = {logits[0].argmax().item<int>(), 202};
  std::vector<Candidate> tuned;
  std::vector<Candidate> plain;
  plain_.TopCandidates(logits, 8, banned, plain);
  tuned_.TopCandidates(logits, 8, banned, tuned);
  ASSERT_EQ(tuned.size(), 32);
  for (size_t i = 0; i < tuned.size(); ++i) {
    EXPECT_EQ(tuned[i].id, plain[i].id);
    EXPECT_NE(tuned[i].id, banned[0]);
    EXPECT_NEAR(tuned[i].log_probability, plain[i].log_probability, 1e-5);
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, KernelsTest, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace tokendrop
