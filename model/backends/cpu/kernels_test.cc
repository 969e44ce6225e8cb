// CpuKernels against AtenKernels.

#include "base/random.h"
#include "model/backends/aten/aten_kernels.h"
#include "model/backends/cpu/cpu_kernels.h"
#include "model/backends/cpu/cpu_weights.h"
#include "model/transformer/weight_reader.h"
#include "testing/support/expect.h"
#include "testing/support/instruction_sets.h"

namespace tokendrop {
namespace {

class KernelsTest : public InstructionSetTest {
 protected:
  at::Tensor Draw(int64_t rows, int64_t columns) {
    HostTensor tensor{{rows, columns}, std::vector<float>(rows * columns)};
    for (float& x : tensor.values)
      x = static_cast<float>(4 * random_.Uniform() - 2);
    return ToDevice(tensor, at::kCPU);
  }

  static CpuKernels::Linear Pack(const AtenKernels::Linear& layer,
                                 Packing packing = Packing::kFp32,
                                 bool after_relu = false) {
    const HostTensors tensors = {{"a.fc2.weight", ToHost(layer.weight)},
                                 {"b", ToHost(layer.bias)}};
    const WeightReader read = ReaderOf(tensors);
    return CpuWeights({{"a.fc2.weight", tensors.at("a.fc2.weight").shape}},
                      read, packing, after_relu)
        .LoadLinear({{"a.fc2.weight", "b"}});
  }

  CpuKernels::Matrix In(const at::Tensor& x) {
    CpuKernels::Matrix matrix = tuned_.NewMatrix(x.size(0), x.size(1));
    std::fill_n(matrix.rows.data, x.size(0) * matrix.rows.stride(), NAN);
    for (int r = 0; r < x.size(0); ++r)
      std::ranges::copy(ToHost(x[r]).values, matrix.rows[r]);
    return matrix;
  }

  static at::Tensor Out(const CpuKernels::Matrix& matrix) {
    const simd::Rows& rows = matrix.rows;
    HostTensor tensor{
        {static_cast<int64_t>(rows.count), static_cast<int64_t>(rows.width)}};
    for (size_t r = 0; r < rows.count; ++r)
      tensor.values.insert(tensor.values.end(), rows[r], rows[r] + rows.width);
    return ToDevice(tensor, at::kCPU);
  }

  Random random_{1};
  ModelConfig config_{.width = 38, .heads = 3};
  CpuKernels tuned_{config_,
                    std::make_shared<HostTensor>(PositionTable(config_))};
  AtenKernels plain_{config_, at::device(at::kCPU).dtype(at::kFloat)};
};

TEST_P(KernelsTest, LinearEqualsAtenAndEachRowStandsAlone) {
  for (const auto& [rows, in] :
       {std::pair(1, 37), {5, 37}, {7, 600}, {9, 16}, {200, 37}, {30, 1100}}) {
    const at::Tensor x = Draw(rows, in).div(std::sqrt(in)).mul(3);
    const at::Tensor residual = Draw(rows, 131);
    const AtenKernels::Linear layer{Draw(131, in), Draw(1, 131)[0]};
    for (const Packing packing :
         {Packing::kFp32, Packing::kInt8, Packing::kRotatedInt8}) {
      const CpuKernels::Linear packed = Pack(layer, packing);
      const double tolerance =
          packing != Packing::kFp32 ? 0.25 : 1e-4;  // The outputs spread by 4.
      for (const auto activation :
           {Activation::kNone, Activation::kRelu, Activation::kSwish,
            Activation::kGelu, Activation::kGeluTanh}) {
        const at::Tensor y = Out(tuned_.Apply(packed, In(x), activation));
        EXPECT_TRUE(
            y.allclose(AtenKernels::Apply(layer, x, activation), 0, tolerance));
        EXPECT_TRUE(y.slice(0, -1).equal(
            Out(tuned_.Apply(packed, In(x.slice(0, -1)), activation))));
      }
      EXPECT_TRUE(
          Out(tuned_.ApplyAndAdd(packed, In(x), In(residual)))
              .allclose(plain_.ApplyAndAdd(layer, x, residual), 0, tolerance));
    }
  }
}

// Where there is AMX, it takes the batches, and vectors take the single rows.
TEST_P(KernelsTest, Int8BatchesEqualTheirSingleRowsBitForBit) {
  for (const auto& [rows, in] :
       {std::pair(9, 64), {16, 60}, {17, 512}, {35, 128}, {231, 192}}) {
    const at::Tensor x = Draw(rows, in);
    const at::Tensor residual = Draw(rows, 131);
    const CpuKernels::Linear layer =
        Pack({Draw(131, in), Draw(1, 131)[0]}, Packing::kInt8);
    const auto apply = [&](int first, int end) {
      const CpuKernels::Matrix some = In(x.slice(0, first, end));
      const CpuKernels::Matrix added = In(residual.slice(0, first, end));
      return Out(tuned_.Apply(layer, some, Activation::kGelu))
          .add(Out(tuned_.ApplyAndAdd(layer, some, added)));
    };
    const at::Tensor batch = apply(0, rows);
    for (int r = 0; r < rows; ++r)
      ASSERT_TRUE(batch[r].equal(apply(r, r + 1)[0])) << r << " of " << rows;
  }
}

TEST_P(KernelsTest, SkippingZerosChangesNoBitInFp32AndLittleInInt8) {
  for (const auto& [rows, in] : {std::pair(1, 37), {9, 600}, {30, 1100}}) {
    const at::Tensor x = Draw(rows + 1, in).sub(1.7).relu();
    x[0].zero_();
    const at::Tensor residual = Draw(rows + 1, 131);
    const AtenKernels::Linear layer{Draw(131, in), Draw(1, 131)[0]};
    const auto apply = [&](const CpuKernels::Linear& packed) {
      return Out(tuned_.ApplyAndAdd(packed, In(x), In(residual)));
    };
    const at::Tensor dense = apply(Pack(layer));
    const CpuKernels::Linear sparse = Pack(layer, Packing::kFp32, true);
    ASSERT_TRUE(sparse.packed.sparse);
    EXPECT_TRUE(apply(sparse).equal(dense));
    EXPECT_TRUE(apply(Pack(layer, Packing::kRotatedInt8, true))
                    .allclose(dense, 0, 0.04));
  }
}

TEST_P(KernelsTest, SparseInt8SumsDoNotOverflowAtTheExtremes) {
  const at::Tensor x = Draw(2, 16383).fill_(1);
  const at::Tensor residual = Draw(2, 70);
  for (const float weight : {1.0F, -1.0F}) {
    const AtenKernels::Linear layer{Draw(70, 16383).fill_(weight),
                                    Draw(1, 70)[0]};
    EXPECT_TRUE(Out(tuned_.ApplyAndAdd(Pack(layer, Packing::kRotatedInt8, true),
                                       In(x), In(residual)))
                    .allclose(plain_.ApplyAndAdd(layer, x, residual), 0.002));
  }
}

TEST_P(KernelsTest, WeightsThatFitBf16AreKeptSoAndChangeNoBit) {
  for (const auto& [rows, in] : {std::pair(1, 38), {9, 600}, {100, 1100}}) {
    const at::Tensor bias = Draw(1, 131)[0];
    const at::Tensor weights = Draw(131, in).to(at::kBFloat16).to(at::kFloat);
    const CpuKernels::Linear halved =
        Pack({weights, bias}, Packing::kFp32, true);
    weights[130][in - 1].fill_(0.1);
    const CpuKernels::Linear whole =
        Pack({weights, bias}, Packing::kFp32, true);
    ASSERT_NE(halved.packed.halves, nullptr);
    ASSERT_EQ(whole.packed.halves, nullptr);

    const at::Tensor residual = Draw(rows, 131);
    for (const at::Tensor& x :
         {Draw(rows, in), Draw(rows, in).sub(1.7).relu()}) {
      const auto apply = [&](const CpuKernels::Linear& layer) {
        return Out(tuned_.ApplyAndAdd(layer, In(x), In(residual)))
            .slice(1, 0, 130);
      };
      EXPECT_TRUE(apply(halved).equal(apply(whole))) << rows;
    }
    std::vector<float> unpacked(in);
    for (int output = 0; output < 130; ++output) {
      simd::UnpackOutput(halved.packed, output, unpacked.data());
      ASSERT_EQ(unpacked, ToHost(weights[output]).values);
    }
  }
}

TEST_P(KernelsTest, RotationIsItsOwnInverseAndSpreadsAValueEvenly) {
  for (const auto& [width, spread] :
       {std::pair(48, 16), {32, 32}, {384, 128}, {256, 256}, {1024, 512}}) {
    std::vector<float> x(width);
    x[13] = std::sqrt(static_cast<float>(spread));
    std::vector<float> y(width);
    simd::Rotate(x.data(), width, y.data());
    for (int i = 0; i < width; ++i)
      ASSERT_NEAR(std::abs(y[i]), i < spread ? 1 : 0, 1e-6) << width;
    simd::Rotate(y.data(), width, y.data());
    EXPECT_THAT(y, ::testing::Pointwise(::testing::FloatNear(1e-5F), x));
  }
}

TEST_P(KernelsTest, Int8SumsDoNotOverflowAtTheExtremes) {
  const at::Tensor x = Draw(2, 2048).fill_(1);
  for (const float weight : {1.0F, -1.0F}) {
    const AtenKernels::Linear layer{Draw(3, 2048).fill_(weight), Draw(1, 3)[0]};
    EXPECT_TRUE(Out(tuned_.Apply(Pack(layer, Packing::kInt8), In(x)))
                    .allclose(AtenKernels::Apply(layer, x), 0.02));
  }
}

TEST_P(KernelsTest, RotationKeepsInt8PreciseBesideAnOutlier) {
  for (const int in : {192, 512, 2048}) {
    const at::Tensor x = Draw(9, in);
    x.select(1, 5).fill_(100);
    const AtenKernels::Linear layer{Draw(70, in), Draw(1, 70)[0]};
    layer.weight.select(1, 5).mul_(0.01);
    const auto error = [&](Packing packing) {
      const at::Tensor y = Out(tuned_.Apply(Pack(layer, packing), In(x)));
      return y.sub(AtenKernels::Apply(layer, x)).norm().item<float>();
    };
    EXPECT_LT(error(Packing::kRotatedInt8), error(Packing::kInt8) / 2) << in;
  }
}

TEST_P(KernelsTest, EmbedEqualsAten) {
  const AtenKernels::Linear table{Draw(70, 38), Draw(1, 70)[0]};
  const std::vector<TokenId> ids = {69, kZeroVector, 0, 33};
  const std::vector<int32_t> positions = {0, 5, 1023, 2};
  for (const Packing packing :
       {Packing::kFp32, Packing::kInt8, Packing::kRotatedInt8}) {
    EXPECT_TRUE(Out(tuned_.Embed(Pack(table, packing), ids, positions))
                    .allclose(plain_.Embed(table, ids, positions), 0,
                              packing != Packing::kFp32 ? 0.15 : 1e-5));
  }
}

TEST_P(KernelsTest, NormalizeEqualsAten) {
  for (const int width : {2, 18, 128}) {
    const at::Tensor x = Draw(5, width).add(3);
    const AtenKernels::Norm norm{Draw(1, width)[0], Draw(1, width)[0]};
    EXPECT_TRUE(
        Out(tuned_.Normalize(
                {ToHost(norm.weight).values, ToHost(norm.bias).values}, In(x)))
            .allclose(plain_.Normalize(norm, x), 1e-4, 1e-4));
  }
}

TEST_P(KernelsTest, AttentionEqualsAten) {
  for (const int head : {5, 20, 32, 64, 128}) {
    AttentionPlan plan{.causal = head % 32 != 0 || head == 64};
    plan.Add(1, {7});
    plan.Add(3, {4, 0, 2, 2, 9, 1, 3, 5, 6, 8, 7, 4, 0, 1, 2, 3, 9, 8, 5});
    plan.Add(2, {5, 1});
    const at::Tensor queries = Draw(6, 3 * head);
    const at::Tensor keys = Draw(10, 6 * head);
    EXPECT_TRUE(Out(tuned_.Plan(plan)(In(queries), In(keys)))
                    .allclose(plain_.Plan(plan)(queries, keys), 1e-4, 1e-5))
        << head;
  }
}

TEST_P(KernelsTest, AttentionToACacheInInt8EqualsAtenOnTheRoundedKeys) {
  for (const int head : {64, 128}) {
    AttentionPlan plan;
    plan.Add(2, {4, 0, 2, 2, 1, 3});
    plan.Add(1, {3});
    plan.Add(3, {4, 0, 2, 2, 0, 1, 3, 1, 1, 4, 2, 4, 0, 1, 2, 3, 0, 3, 2});
    const at::Tensor queries = Draw(6, 3 * head);
    const at::Tensor heads = Draw(5 * 6, head).mul(Draw(5 * 6, 1));
    CpuKernels::Cache cache{
        .rows = simd::ByteRows{.head = static_cast<size_t>(head)}};
    CpuKernels::Store(In(heads.view({5, -1})), {0, 1, 2, 3, 4}, cache);
    const at::Tensor scales = heads.abs().amax(1, true).div(127);
    const at::Tensor rounded =
        heads.div(scales).round().mul(scales).view({5, -1});
    EXPECT_TRUE(Out(tuned_.Plan(plan)(In(queries), cache))
                    .allclose(plain_.Plan(plan)(queries, rounded), 0, 1e-3))
        << head;
  }
}

TEST_P(KernelsTest, TopCandidatesEqualAtenWithAnyThreads) {
  const AtenKernels::Linear output{Draw(1403, 38), Draw(1, 1403)[0]};
  const at::Tensor x = Draw(4, 38);
  Sequences banned;
  for (int r = 0; r < 4; ++r)
    banned.Add({AtenKernels::Apply(output, x)[r].argmax().item<int>(), 1402});
  const std::vector<TokenId> wanted = {0, -1, 1401, 700};
  std::vector<Candidate> plain;
  std::vector<Candidate> alone;
  std::vector<Candidate> helped;
  AtenKernels::TopCandidates(
      output, x, 8, IndexTensor(AtenKernels::BannedCells(banned), at::kCPU),
      IndexTensor(wanted, at::kCPU), plain);
  tuned_.TopCandidates(Pack(output), In(x), 8, banned, wanted, alone);
  ThreadTeam team(3);
  const ThreadTeam::Seat seat(team);
  tuned_.TopCandidates(Pack(output), In(x), 8, banned, wanted, helped);
  ASSERT_EQ(alone.size(), 32);
  EXPECT_EQ(alone[23].id, 1401);
  for (size_t i = 0; i < alone.size(); ++i) {
    EXPECT_THAT(alone[i].id, ::testing::AllOf(plain[i].id, helped[i].id,
                                              ::testing::Ne(banned[i / 8][0])));
    EXPECT_NEAR(alone[i].log_probability, plain[i].log_probability, 1e-4);
    EXPECT_EQ(alone[i].log_probability, helped[i].log_probability);
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, KernelsTest, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()));

}  // namespace
}  // namespace tokendrop
