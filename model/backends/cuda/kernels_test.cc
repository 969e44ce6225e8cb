// Each CUDA kernel against ATen on the CPU. The kernels run on the emulated
// card, or on the real one that TestDevice names.

#include <ATen/detail/CUDAHooksInterface.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>
#include <thread>

#include "base/random.h"
#include "model/backends/aten/aten_kernels.h"
#include "model/backends/cuda/packed_rows.h"
#include "testing/support/test_device.h"

namespace tokendrop::gpu {
namespace {

struct Number {
  NumberType ours;
  at::ScalarType theirs;
  double tolerance;  // Of one rounding, relative and absolute.
};

class CudaKernelsTest : public ::testing::TestWithParam<Number> {
 protected:
  // In fp32, but with values that the type under test holds exactly.
  at::Tensor Draw(int64_t rows, int64_t columns) {
    HostTensor tensor{{rows, columns}, std::vector<float>(rows * columns)};
    for (float& x : tensor.values)
      x = static_cast<float>(4 * random_.Uniform() - 2);
    return ToDevice(tensor, at::kCPU).to(GetParam().theirs).to(at::kFloat);
  }

  void* Send(const void* values, size_t bytes) {
    void* staged = Keep(Side::kHost, bytes);
    void* sent = Keep(Side::kCard, bytes);
    std::memcpy(staged, values, bytes);
    stream_->Copy(staged, sent, bytes);
    return sent;
  }
  void* Send(const at::Tensor& x) {
    const at::Tensor rounded = x.to(GetParam().theirs).contiguous();
    return Send(rounded.data_ptr(), rounded.nbytes());
  }
  float* SendFloats(const at::Tensor& x) {
    return static_cast<float*>(Send(x.contiguous().data_ptr(), x.nbytes()));
  }
  const Row* Send(const StepInput& input, int candidates = 0) {
    const DecoderRows rows{&input, candidates};
    std::vector<Row> packed(rows.bytes() / sizeof(Row) + 1);
    rows.Write(packed.data());
    return static_cast<Row*>(Send(packed.data(), rows.bytes()));
  }

  void Fetch(const void* from, void* to, size_t bytes) {
    void* staged = Keep(Side::kHost, bytes);
    stream_->Copy(from, staged, bytes);
    stream_->Wait();
    Must(stream_->status());
    std::memcpy(to, staged, bytes);
  }

  bool Holds(const void* values, const at::Tensor& expected,
             at::ScalarType type = GetParam().theirs) {
    const at::Tensor found = expected.new_empty(expected.sizes(), type);
    Fetch(values, found.data_ptr(), found.nbytes());
    const double tolerance = type == at::kFloat ? 1e-4 : GetParam().tolerance;
    return found.to(at::kFloat).allclose(expected, tolerance, tolerance);
  }

  // Rows with nothing listed. Row r has slot 2r + 1.
  static StepInput Rows(int count) {
    StepInput input;
    for (int r = 0; r < count; ++r) {
      input.ids.push_back(r - 1);
      input.positions.push_back(r * 5 % 11);
      input.slots.push_back(2 * r + 1);
      input.banned.Add({});
    }
    return input;
  }

  static AtenKernels Aten(const ModelConfig& config) {
    return {config, at::device(at::kCPU).dtype(at::kFloat)};
  }

  // So many different numbers below `bound`.
  std::vector<int32_t> Pick(int count, int bound) {
    std::vector<int32_t> all(bound);
    std::iota(all.begin(), all.end(), 0);
    for (int i = 0; i < count; ++i)
      std::swap(all[i], all[i + random_.Below(bound - i)]);
    all.resize(count);
    return all;
  }

  void* Keep(Side side, size_t bytes) {
    return kept_.emplace_back(stream_->Allocate(side, bytes)).get();
  }

  Random random_{1};
  EmulatedCard card_;
  std::unique_ptr<Stream> stream_ = TestStreams(card_, GetParam().ours)();
  std::vector<Memory> kept_;
};

TEST_P(CudaKernelsTest, EmbedEqualsAten) {
  const ModelConfig config{.width = 200, .max_positions = 11};
  const at::Tensor table = Draw(9, config.width);
  const StepInput input = Rows(10);
  const at::Tensor expected =
      Aten(config).Embed({table}, input.ids, input.positions);
  const Embed job{
      .rows = Send(input),
      .table = Send(table),
      .positions = SendFloats(ToDevice(PositionTable(config), at::kCPU)),
      .scale = static_cast<float>(config.EmbeddingScale()),
      .residual = SendFloats(Draw(16, config.width)),
      .out = Send(Draw(16, config.width)),
      .count = 16,
      .width = config.width};
  stream_->Start(job);
  EXPECT_TRUE(Holds(job.residual, expected, at::kFloat));
  EXPECT_TRUE(Holds(job.out, expected));
}

TEST_P(CudaKernelsTest, ProductsAndActivationsEqualAten) {
  using enum Activation;
  const at::Tensor x = Draw(24, 72);
  const AtenKernels::Linear layer{Draw(88, 72).div(8), Draw(1, 88)[0]};
  for (const Activation activation : {kNone, kRelu, kSwish, kGelu, kGeluTanh}) {
    const Product product{.x = Send(x),
                          .weight = Send(layer.weight),
                          .bias = Send(layer.bias),
                          .relu = activation == kRelu,
                          .out = Send(Draw(24, 88)),
                          .count = 24,
                          .in = 72,
                          .width = 88};
    stream_->Multiply(product);
    const std::map<Activation, Activate::Kind> kinds = {
        {kSwish, Activate::Kind::kSwish},
        {kGelu, Activate::Kind::kGelu},
        {kGeluTanh, Activate::Kind::kGeluTanh}};
    if (kinds.contains(activation))
      stream_->Start(Activate{product.out, kinds.at(activation), 24L * 88});
    EXPECT_TRUE(Holds(product.out, AtenKernels::Apply(layer, x, activation)));
  }
}

TEST_P(CudaKernelsTest, AddAndNormalizeEqualsAten) {
  for (const int width : {8, 264, 512, 520, 1024, 1032, kMostWidth}) {
    SCOPED_TRACE(width);
    const bool adds = width != 264;
    const at::Tensor residual = Draw(5, width).add(30);
    const at::Tensor addend = Draw(5, width);
    const AtenKernels::Norm norm{Draw(1, width)[0], Draw(1, width)[0]};
    const AddAndNormalize job{.addend = adds ? Send(addend) : nullptr,
                              .weight = SendFloats(norm.weight),
                              .bias = SendFloats(norm.bias),
                              .epsilon = kNormEpsilon,
                              .rms = width == 520,
                              .post_norm = width % 16 == 0,
                              .residual = SendFloats(residual),
                              .out = Send(addend),
                              .count = 5,
                              .width = width};
    stream_->Start(job);
    const at::Tensor sum = residual.add(addend, adds ? 1 : 0);
    const at::Tensor expected =
        Aten({.rms_norm = job.rms}).Normalize(norm, sum);
    EXPECT_TRUE(Holds(job.out, expected));
    EXPECT_TRUE(
        Holds(job.residual, job.post_norm ? expected : sum, at::kFloat));
  }
}

TEST_P(CudaKernelsTest, AttentionToRaggedGroupsEqualsAten) {
  for (const int head : {8, 24, 40, 64, 128, 136, kMostHeadWidth}) {
    StepInput input = Rows(11);
    for (const auto& [queries, keys] :
         {std::pair(1, 1), {4, 16}, {3, 17}, {1, 70}, {2, 5}}) {
      input.source.Add(queries, Pick(keys, 80));
    }
    const at::Tensor queries = Draw(16, 3L * head);
    const at::Tensor cache = Draw(80, 6L * head);
    const Attend job{.rows = Send(input),
                     .to_source = true,
                     .queries = Send(queries),
                     .cache = Send(cache),
                     .scale = 1 / std::sqrt(static_cast<float>(head)),
                     .out = Send(queries),
                     .count = 16,
                     .heads = 3,
                     .head_width = head};
    stream_->Start(job);
    const at::Tensor expected = queries.mul(0);  // For the rows of padding.
    expected.narrow(0, 0, 11).copy_(
        Aten({.heads = 3, .head_width = head})
            .Plan(input.source)(queries.narrow(0, 0, 11), cache));
    EXPECT_TRUE(Holds(job.out, expected)) << head;
  }
}

TEST_P(CudaKernelsTest, AttentionToHistoryStoresItsKeysAndAddsT5sBias) {
  constexpr int kReach = 6;
  StepInput input = Rows(5);
  const at::Tensor queries = Draw(8, 128);
  const at::Tensor fresh = Draw(8, 256);
  const at::Tensor before = Draw(80, 256);
  const at::Tensor bias = Draw(2, 2 * kReach + 1);
  const at::Tensor after = before.index_copy(
      0, IndexTensor(input.slots, at::kCPU), fresh.narrow(0, 0, 5));
  const at::Tensor expected = queries.mul(0);
  for (int r = 0; r < 5; ++r) {
    std::vector<int32_t> slots = Pick(r * 9, 40);
    for (int32_t& slot : slots) slot *= 2;
    slots.push_back(input.slots[r]);
    input.history.Add(1, slots);
    std::vector<int32_t> offsets(slots.size());
    std::iota(offsets.begin(), offsets.end(), kReach - input.positions[r]);
    const at::Tensor seen =  // [2, H, K, D/H]
        after.index_select(0, IndexTensor(slots, at::kCPU))
            .view({-1, 2, 2, 64})
            .permute({1, 2, 0, 3});
    const at::Tensor scores =  // [H, K]
        seen[0]
            .matmul(queries[r].view({2, 64, 1}))
            .squeeze(2)
            .add(bias.index_select(
                1, IndexTensor(offsets, at::kCPU).clamp(0, 2 * kReach)));
    expected[r].copy_(scores.softmax(1).unsqueeze(1).matmul(seen[1]).view(-1));
  }
  const Attend job{.rows = Send(input),
                   .queries = Send(queries),
                   .fresh = Send(fresh),
                   .cache = Send(before),
                   .scale = 1,
                   .relative_bias = SendFloats(bias),
                   .reach = kReach,
                   .out = Send(queries),
                   .count = 8,
                   .heads = 2,
                   .head_width = 64};
  stream_->Start(job);
  EXPECT_TRUE(Holds(job.out, expected));
  EXPECT_TRUE(Holds(job.cache, after));
}

TEST_P(CudaKernelsTest, AStreamGoesOnAfterAnotherThreadSpoilsItsRecording) {
  const Device device = TestDevice();
  if (device.is_cpu()) GTEST_SKIP() << "needs a GPU";
  const at::Tensor x = Draw(8, 16);
  const AtenKernels::Linear layer{Draw(24, 16).div(8), Draw(1, 24)[0]};
  Product product{.x = Send(x),
                  .weight = Send(layer.weight),
                  .bias = Send(layer.bias),
                  .out = Send(Draw(8, 24)),
                  .count = 8,
                  .in = 16,
                  .width = 24};
  stream_->Multiply(product);
  product.out = Send(Draw(8, 24));
  const auto wait_for_the_card = [device] {
    EXPECT_ANY_THROW(at::detail::getCUDAHooks().deviceSynchronize(
        TorchDevice(device).index()));
  };
  EXPECT_EQ(stream_->Record([&] {
    stream_->Multiply(product);
    std::jthread(wait_for_the_card).join();
    stream_->Multiply(product);
  }),
            nullptr);
  const auto replay = stream_->Record([&] { stream_->Multiply(product); });
  ASSERT_NE(replay, nullptr) << stream_->status();
  replay();
  EXPECT_TRUE(Holds(product.out, AtenKernels::Apply(layer, x)));
}

// Half precision makes many ties, so ids are checked through their scores.
TEST_P(CudaKernelsTest, ChooseEqualsAten) {
  constexpr int kCount = 12;
  for (const int width : {8, 1000, 2056, 70008}) {
    SCOPED_TRACE(width);
    const at::Tensor logits = Draw(8, width).mul(16);
    logits[1].narrow(0, 2, width / 2).fill_(kNever);
    logits[2].fill_(3);
    const at::Tensor scores = logits.log_softmax(1);
    StepInput input = Rows(4);
    input.banned.Clear();
    for (int r = 0; r < 4; ++r) {
      std::vector<int32_t> ids = Pick(std::min(r * 150, width / 2), width);
      ids.insert(ids.end(), r, logits[r].argmax().item<int>());
      std::ranges::sort(ids);
      input.banned.Add(ids);
      scores[r].index_fill_(0, IndexTensor(ids, at::kCPU), kNever);
    }
    std::vector<Choice> found(4L * kCount);
    const size_t bytes = found.size() * sizeof(Choice);
    auto* out = static_cast<Choice*>(Keep(Side::kCard, bytes));
    stream_->Start(Choose{Send(input, kCount), Send(logits), out, 8, width});
    Fetch(out, found.data(), bytes);
    for (int r = 0; r < 4; ++r) {
      std::vector<float> left = ToHost(scores[r]).values;
      for (const Choice choice :
           absl::MakeSpan(found).subspan(size_t{kCount} * r, kCount)) {
        const float best = std::ranges::max(left);
        EXPECT_THAT(choice.log_probability, ::testing::FloatNear(best, 2e-3F));
        EXPECT_EQ(std::exchange(left.at(choice.id), kNever), best);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, CudaKernelsTest,
    ::testing::Values(Number{NumberType::kFloat, at::kFloat, 1e-4},
                      Number{NumberType::kHalf, at::kHalf, 2e-3},
                      Number{NumberType::kBFloat16, at::kBFloat16, 1.6e-2}));

}  // namespace
}  // namespace tokendrop::gpu
