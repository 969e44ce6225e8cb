#include "train/kernels/fused_kernels.h"

#include "model/backends/aten/torch_runtime.h"
#include "testing/support/expect.h"
#include "testing/support/instruction_sets.h"
#include "testing/support/random_batch.h"
#include "train/learner/learner.h"
#include "train/learner/objectives.h"

namespace tokendrop {
namespace {

using FusedKernelsTest = InstructionSetTest;

// `shift` is added to the biases before the activations.
void ExpectFusedEqualsPlain(const ModelConfig& config, float shift) {
  const TrainingBatch batch = RandomBatch(config, 20, 40, 1);
  HostTensors host = RandomTensors(TrainedTensorTable(config), 5);
  for (auto& [name, tensor] : host) {
    if (!name.ends_with("fc1.bias")) continue;
    for (float& bias : tensor.values) bias += shift;
  }
  Tensors weights[2];
  double totals[2];
  for (const int fused : {0, 1}) {
    weights[fused] = ToDevice(host, at::kCPU);
    for (const auto& [name, w] : weights[fused]) w.set_requires_grad(true);
    const at::Tensor loss =
        ComputeLosses(config, weights[fused], batch, {.dtp_weight = 0.5},
                      {.fused = fused == 1})
            .total.div(std::ssize(batch.labels));
    loss.backward();
    totals[fused] = loss.item<double>();
  }
  EXPECT_NEAR(totals[1], totals[0], 1e-4);
  for (const auto& [name, plain] : weights[0]) {
    ASSERT_EQ(weights[1][name].grad().defined(), plain.grad().defined());
    if (!plain.grad().defined()) continue;
    EXPECT_LT(weights[1][name].grad().sub(plain.grad()).norm().item<double>(),
              1e-5 + 1e-3 * plain.grad().norm().item<double>())
        << name;
  }
}

// The wide model takes several runs of rows, and long sentences several
// vectors. The shift leaves few values above zero.
TEST_P(FusedKernelsTest, LossesAndGradientsEqualThePlainOnes) {
  ModelConfig wide = TinyConfig(NormPlacement::kPost, /*joint=*/true);
  wide.width = 150;
  wide.feed_forward_width = 1030;
  wide.encoder_layers = wide.decoder_layers = 1;
  wide.source_vocabulary_size = wide.target_vocabulary_size = 1100;
  ConfigureTorch(3);
  ExpectFusedEqualsPlain(TinyConfig(NormPlacement::kPre, false), 0);
  ExpectFusedEqualsPlain(TinyConfig(NormPlacement::kPre, true), -1);
  ConfigureTorch(1);
  ExpectFusedEqualsPlain(wide, 0);
  ExpectFusedEqualsPlain(wide, -2);
}

TEST_P(FusedKernelsTest, TheyEqualThePlainOnesForBothFormsOfT5) {
  ModelConfig config = TinyConfig(NormPlacement::kPre, /*joint=*/true);
  config.max_positions = 40;
  ConfigureTorch(2);
  for (const bool tied : {true, false})
    ExpectFusedEqualsPlain(AsT5(config, tied), 0);
  ConfigureTorch(1);
}

at::Tensor Filled(const std::vector<int64_t>& shape, float value) {
  return ToDevice({shape, std::vector<float>(ValueCount(shape), value)},
                  at::kCPU);
}

TEST_P(FusedKernelsTest, DropoutHitsItsShareAfreshAndTheGradientFollowsIt) {
  const at::Tensor x = Filled({3000, 1}, 1).set_requires_grad(true);
  const FusedKernels::Linear ones{Filled({70, 1}, 1), Filled({70}, 0)};
  FusedKernels kernels({}, /*dropout=*/0.25, /*seed=*/1);
  const at::Tensor y = kernels.ApplyAndAdd(ones, x, Filled({3000, 70}, 0));
  const at::Tensor next = kernels.ApplyAndAdd(ones, x, Filled({3000, 70}, 0));
  const auto share = [](const at::Tensor& mask) {
    return mask.to(at::kFloat).mean().item<double>();
  };
  EXPECT_NEAR(share(y.eq(0)), 0.25, 0.004);
  EXPECT_NEAR(y.mean().item<double>(), 1, 0.005);
  for (const at::Tensor& other : {next, y.roll(1, 0), y.roll(1, 1)})
    EXPECT_NEAR(share(y.eq(0).logical_and(other.eq(0))), 0.0625, 0.003);
  y.sum().backward();
  EXPECT_TRUE(x.grad().view(-1).allclose(y.sum(1)));
}

TEST_P(FusedKernelsTest, ThinningKeepsLargeValuesAndTheMeanOfSmallOnes) {
  constexpr int64_t kWidth = 20'003;
  const at::Tensor x = Filled({3, kWidth}, 0.001F);
  x[1].fill_(-0.004F);
  x[2].fill_(0.5F);
  simd::Thin({0, 3, kWidth}, {.least = 0.01F, .key = 7}, x.data_ptr<float>());
  EXPECT_NEAR(x[0].eq(0.01F).sum().item<int>(), 2000, 150);
  EXPECT_NEAR(x[0].mean().item<double>(), 0.001, 1e-4);
  EXPECT_NEAR(x[1].mean().item<double>(), -0.004, 2e-4);
  EXPECT_TRUE(x[2].eq(0.5F).all().item<bool>());
}

// Neither width is a whole number of blocks, and only one can be rotated.
TEST_P(FusedKernelsTest, ProductsInInt8AreCloseInBothDirections) {
  ConfigureTorch(3);
  const Tensors all = ToDevice(
      RandomTensors({{"x", {200, 48}}, {"w", {70, 48}}, {"dy", {200, 70}}}, 1),
      at::kCPU);
  const at::Tensor x = all.at("x").set_requires_grad(true);
  const at::Tensor y =
      FusedKernels({}, 0, 1, Precision::kInt8).Apply({all.at("w")}, x);
  y.backward(all.at("dy"));
  const auto error = [](const at::Tensor& found, const at::Tensor& exact) {
    return found.sub(exact).norm().div(exact.norm()).item<double>();
  };
  const auto rounded =
      ::testing::AllOf(::testing::Gt(1e-4), ::testing::Lt(0.03));
  EXPECT_THAT(error(y, x.mm(all.at("w").t())), rounded);
  EXPECT_THAT(error(x.grad(), all.at("dy").mm(all.at("w"))), rounded);
  ConfigureTorch(1);
}

TEST_P(FusedKernelsTest, ProductsInInt8SkipTheZerosOfAReluInBothDirections) {
  const Tensors all = ToDevice(
      RandomTensors({{"x", {200, 48}}, {"up", {301, 48}}, {"down", {70, 301}}},
                    1),
      at::kCPU);
  const TrainedLayer up{all.at("up"),
                        all.at("x").mm(all.at("up").t()).std(0).mul(-1.5)};
  const TrainedLayer down{all.at("down")};
  const auto run = [&](Precision precision) {
    const at::Tensor x = all.at("x").clone().set_requires_grad(true);
    FusedKernels kernels({}, 0, 1, precision);
    const at::Tensor y =
        kernels.Apply(down, kernels.Apply(up, x, Activation::kRelu));
    y.sum().backward();
    return std::pair(y.detach(), x.grad());
  };
  const auto [y, gradient] = run(Precision::kFp32);
  const auto [rounded_y, rounded_gradient] = run(Precision::kInt8);
  ASSERT_NE(down.layouts->sparse_in_int8, nullptr);
  ASSERT_NE(up.layouts->sparse_transposed_in_int8, nullptr);
  EXPECT_LT(rounded_y.sub(y).norm().div(y.norm()).item<double>(), 0.05);
  // A few ReLUs fall on the other side of 0.
  EXPECT_LT(
      rounded_gradient.sub(gradient).norm().div(gradient.norm()).item<double>(),
      0.2);
}

TEST_P(FusedKernelsTest, EmbeddingsHaveDropoutToo) {
  const at::Tensor table = Filled({1, 128}, 1).set_requires_grad(true);
  const std::vector<int32_t> zeros(500);
  FusedKernels kernels({.scale_embeddings = false}, 0.5, /*seed=*/1);
  const at::Tensor y = kernels.Embed({table}, zeros, zeros);
  EXPECT_NEAR(y.eq(0).sum().item<int>(), 32'000, 500);
  y.sum().backward();
  EXPECT_TRUE(table.grad()[0].allclose(y.ne(0).sum(0).mul(2.0)));
}

INSTANTIATE_TEST_SUITE_P(
    All, FusedKernelsTest,
    ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace tokendrop
