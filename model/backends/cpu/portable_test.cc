// CpuKernels and their decoder against plain loops, without LibTorch.

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "absl/log/absl_check.h"
#include "model/backends/cpu/cpu_decoders.h"
#include "model/backends/cpu/cpu_weights.h"
#include "model/transformer/transformer.h"
#include "testing/support/portable_check.h"

namespace tokendrop {
namespace {

using portable::Check;
using portable::CheckNear;
using portable::Draw;
using Row = std::vector<float>;

double Activate(double x, Activation activation) {
  if (activation == Activation::kRelu) return std::max(x, 0.0);
  if (activation == Activation::kSwish) return x / (1 + std::exp(-x));
  if (activation == Activation::kGelu)
    return x * std::erfc(-x / std::numbers::sqrt2) / 2;
  if (activation == Activation::kNone) return x;
  const double u = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
  return x * (1 + std::tanh(u)) / 2;
}

double Dot(const float* a, const float* b, size_t size) {
  return std::inner_product(a, a + size, b, 0.0);
}

Row LogSoftmax(Row x) {
  double sum = 0;
  for (const double value : x) sum += std::exp(value);
  for (float& value : x) value -= std::log(sum);
  return x;
}

// Both the kernels and the weights that a Transformer asks for.
struct Plain {
  using Matrix = std::vector<Row>;
  using Bias = Row;
  struct Linear {
    Row weight;
    Row bias;
  };
  using Norm = Linear;

  Linear LoadLinear(const std::vector<AffineNames>& parts) const {
    Linear layer;
    for (const AffineNames& part : parts) {
      const HostTensor& weight = tensors.at(part.weight);
      const Row bias = part.bias.empty() ? Row(weight.shape[0])
                                         : tensors.at(part.bias).values;
      for (const float x : weight.values)
        layer.weight.push_back(x * part.scale);
      for (const float x : bias) layer.bias.push_back(x * part.scale);
    }
    return layer;
  }
  Norm LoadNorm(const AffineNames& names) const { return LoadLinear({names}); }
  Bias LoadBias(const std::string& name,
                absl::Span<const int32_t> buckets) const {
    return SpreadBias(tensors.at(name), buckets);
  }

  Matrix Embed(const Linear& table, absl::Span<const TokenId> ids,
               absl::Span<const int32_t> positions) const {
    const HostTensor waves = PositionTable(config);
    Matrix x(ids.size(), Row(config.width));
    for (size_t r = 0; r < x.size(); ++r) {
      for (int i = 0; i < config.width; ++i) {
        x[r][i] =
            table.weight[ids[r] * config.width + i] * config.EmbeddingScale() +
            waves.values[positions[r] * config.width + i];
      }
    }
    return x;
  }

  static Matrix Apply(const Linear& layer, const Matrix& x,
                      Activation activation = Activation::kNone) {
    Matrix y(x.size(), layer.bias);
    for (size_t r = 0; r < x.size(); ++r) {
      const size_t in = x[r].size();
      for (size_t o = 0; o < y[r].size(); ++o) {
        y[r][o] = Activate(
            y[r][o] + Dot(x[r].data(), &layer.weight[o * in], in), activation);
      }
    }
    return y;
  }

  template <typename Operation>
  static Matrix Combine(Matrix x, const Matrix& y, Operation operation) {
    for (size_t r = 0; r < x.size(); ++r)
      std::ranges::transform(x[r], y[r], x[r].begin(), operation);
    return x;
  }
  static Matrix ApplyAndAdd(const Linear& layer, const Matrix& x,
                            const Matrix& residual) {
    return Combine(Apply(layer, x), residual, std::plus());
  }
  static Matrix Gate(const Matrix& x, const Matrix& gate) {
    return Combine(x, gate, std::multiplies());
  }

  Matrix Normalize(const Norm& norm, Matrix x) const {
    for (Row& row : x) {
      const double mean = std::reduce(row.begin(), row.end()) / config.width;
      for (float& value : row) value -= config.rms_norm ? 0 : mean;
      const double spread =
          std::sqrt(Dot(row.data(), row.data(), row.size()) / config.width +
                    config.norm_epsilon);
      for (int i = 0; i < config.width; ++i)
        row[i] = row[i] / spread * norm.weight[i] + norm.bias[i];
    }
    return x;
  }

  // `keys` are those that the query at `position` sees, from the first on.
  Row Attend(const Row& query, int position, absl::Span<const Row> keys,
             const Bias& bias) const {
    const int width = config.HeadWidth();
    const int span = 2 * config.max_positions + 1;
    Row y(query.size());
    for (int head = 0; head < config.heads; ++head) {
      const int first = head * width;
      Row scores(keys.size());
      for (int k = 0; k < std::ssize(keys); ++k) {
        scores[k] = Dot(&query[first], &keys[k][first], width) *
                    config.AttentionScale();
        if (!bias.empty())
          scores[k] += bias[head * span + config.max_positions + k - position];
      }
      scores = LogSoftmax(scores);
      for (size_t k = 0; k < keys.size(); ++k) {
        const float weight = std::exp(scores[k]);
        for (int i = first; i < first + width; ++i)
          y[i] += weight * keys[k][query.size() + i];
      }
    }
    return y;
  }

  // Only for the plans of AttentionPlan::Between.
  auto Plan(const AttentionPlan& plan, const Bias& bias = {}) const {
    return [this, &plan, bias](const Matrix& queries, const Matrix& keys) {
      Matrix y;
      for (int g = 0; g < plan.groups(); ++g) {
        const int first = plan.query_offsets[g];
        const int count = plan.key_offsets[g + 1] - plan.key_offsets[g];
        for (int q = 0; first + q < plan.query_offsets[g + 1]; ++q) {
          const absl::Span<const Row> seen(&keys[plan.key_offsets[g]],
                                           plan.causal ? q + 1 : count);
          y.push_back(Attend(queries[first + q], q, seen, bias));
        }
      }
      return y;
    };
  }

  ModelConfig config;
  HostTensors tensors;
};

WeightReader Reader(const HostTensors& tensors) {
  return [&tensors](const std::string& name, int64_t first,
                    absl::Span<float> values) {
    std::copy_n(&tensors.at(name).values[first], values.size(), values.data());
    return absl::OkStatus();
  };
}

// The padding holds NaNs, which must reach no result.
CpuKernels::Matrix In(CpuKernels& kernels, const Plain::Matrix& x) {
  CpuKernels::Matrix matrix = kernels.NewMatrix(x.size(), x[0].size());
  std::fill_n(matrix.rows.data, x.size() * matrix.rows.stride(), NAN);
  for (size_t r = 0; r < x.size(); ++r) std::ranges::copy(x[r], matrix.rows[r]);
  return matrix;
}

void CheckRows(const CpuKernels::Matrix& found, const Plain::Matrix& expected,
               double tolerance, std::string_view what) {
  for (size_t r = 0; r < expected.size(); ++r)
    CheckNear({found.rows[r], found.rows.width}, expected[r], tolerance, what);
}

// The outputs spread by about 1.
void CheckLinear(size_t rows, int64_t in, Activation activation, bool in_bf16) {
  constexpr int64_t kOut = 70;
  const std::string name = "a.fc2.weight";  // As that of a layer after a ReLU.
  Random random(in);
  Plain::Linear layer{Draw(random, kOut * in, 3 / std::sqrt(in)),
                      Draw(random, kOut)};
  for (float& x : layer.weight) {
    if (in_bf16) x = std::bit_cast<float>(std::bit_cast<int32_t>(x) & ~0xffff);
  }
  Plain::Matrix x;
  Plain::Matrix residual;
  for (size_t r = 0; r < rows; ++r) {
    x.push_back(Draw(random, in));
    residual.push_back(Draw(random, kOut));
  }
  Plain::Matrix few = x;
  for (Row& row : few)
    std::ranges::replace_if(row, [](float v) { return v < 0.8; }, 0);
  const Plain::Matrix applied = Plain::Apply(layer, x, activation);
  const Plain::Matrix added = Plain::ApplyAndAdd(layer, few, residual);

  const HostTensors tensors = {{name, {{kOut, in}, layer.weight}},
                               {"b", {{kOut}, layer.bias}}};
  const WeightReader read = Reader(tensors);
  CpuKernels kernels({}, std::make_shared<HostTensor>());
  for (const Packing packing :
       {Packing::kFp32, Packing::kInt8, Packing::kRotatedInt8}) {
    const auto pack = [&](bool has_relu) {
      return CpuWeights({{name, {kOut, in}}}, read, packing, has_relu)
          .LoadLinear({{name, "b"}});
    };
    const double tolerance = packing == Packing::kFp32 ? 2e-5 : 0.1;
    const std::string what =
        absl::StrCat(rows, " rows of ", in, ", packing ", packing);
    const CpuKernels::Linear dense = pack(false);
    const CpuKernels::Matrix y =
        kernels.Apply(dense, In(kernels, x), activation);
    CheckRows(y, applied, tolerance, what);
    CheckRows(kernels.Apply(dense, In(kernels, {x.back()}), activation),
              {Row(y.rows[rows - 1], y.rows[rows - 1] + kOut)}, 0,
              what + ", the last alone");
    CheckRows(kernels.ApplyAndAdd(pack(true), In(kernels, few),
                                  In(kernels, residual)),
              added, tolerance, what + ", mostly zeros");
  }
}

void ProductsEqualPlainOnesAndEachRowStandsAlone() {
  CheckLinear(1, 37, Activation::kNone, false);
  CheckLinear(5, 37, Activation::kRelu, true);
  CheckLinear(7, 600, Activation::kSwish, false);
  for (size_t rows = 17; rows < 33; ++rows)  // Each way to divide into tiles.
    CheckLinear(rows, 40, Activation::kNone, false);
  CheckLinear(35, 128, Activation::kGelu, false);
  CheckLinear(200, 16, Activation::kGeluTanh, true);
}

constexpr int kSteps = 3;
constexpr int kCount = 4;

// A random model, two sentences, and what must follow each token of `inputs`.
struct Case {
  explicit Case(ModelConfig config) {
    config.encoder_layers = config.decoder_layers = 1;
    config.source_vocabulary_size = config.target_vocabulary_size = 601;
    config.max_source_length = config.max_positions = 16;
    config.tied_output = false;  // Or each token would foretell itself.
    plain = {config, InitialTensors(TensorTable(config), 1)};
    Random random(2);
    for (auto& [name, tensor] : plain.tensors) {
      // Biases and norms start as constants.
      if (tensor.values[0] != tensor.values[1]) continue;
      for (float& x : tensor.values) x += Draw(random, 1, 0.5)[0];
    }
    sources.Add({7, 600, 3, 3, 250, 99, 0, 64, 511});
    sources.Add({12, 5});
    inputs.Add({1, 300, 8});
    inputs.Add({1, 77, 600});
    const Transformer<Plain> transformer(config, plain);
    const Plain::Matrix encoded = transformer.Encode(plain, sources);
    expected =
        Plain::Apply(transformer.output(),
                     transformer.TeacherForce(plain, sources, encoded, inputs));
    for (Row& row : expected) row = LogSoftmax(row);
  }

  // The likeliest token is banned, and the second sentence wants token 5.
  StepInput Input(int step) const {
    StepInput input{.source = AttentionPlan::Between(sources, sources, false),
                    .wanted = {-1, 5}};
    input.source.query_offsets = {0, 1, 2};
    for (int s = 0; s < inputs.size(); ++s) {
      std::vector<Slot> history(step + 1);
      std::iota(history.begin(), history.end(),
                sources.offsets.back() + s * kSteps);
      input.ids.push_back(inputs[s][step]);
      input.positions.push_back(step);
      input.slots.push_back(history.back());
      input.history.Add(1, history);
      const Row& row = expected[s * kSteps + step];
      input.banned.Add(
          {static_cast<TokenId>(std::ranges::max_element(row) - row.begin())});
    }
    return input;
  }

  Plain plain;
  Sequences sources;
  Sequences inputs;
  Plain::Matrix expected;
};

// Returns the log-probabilities of all steps.
Row CheckDecoder(const Case& c, StepDecoder& decoder, double tolerance) {
  const std::string what =
      absl::StrCat("width ", c.plain.config.width, " within ", tolerance);
  std::vector<Slot> slots(c.sources.ids.size());
  std::iota(slots.begin(), slots.end(), 0);
  ABSL_CHECK_OK(decoder.Encode(c.sources, slots));
  Row found;
  Row by_id;
  Row by_rank;
  for (int step = 0; step < kSteps; ++step) {
    const StepInput input = c.Input(step);
    std::vector<Candidate> candidates;
    ABSL_CHECK_OK(decoder.Step(input, kCount, candidates));
    Check(candidates.back().id == input.wanted.back(), what + ", wanted");
    for (int i = 0; i < c.inputs.size() * kCount; ++i) {
      const auto [id, log_probability] = candidates.at(i);
      Check(id != input.banned[i / kCount][0], what + ", banned");
      Row row = c.expected[i / kCount * kSteps + step];
      found.push_back(log_probability);
      by_id.push_back(row.at(id));
      std::ranges::sort(row, std::greater());
      by_rank.push_back(id == input.wanted[i / kCount] ? by_id.back()
                                                       : row[1 + i % kCount]);
    }
  }
  CheckNear(found, by_id, tolerance, what + ", by id");
  CheckNear(found, by_rank, tolerance, what + ", by rank");
  return found;
}

void DecodersEqualAPlainOneWithAnyThreads() {
  static const Case kCases[] = {
      Case({.width = 38,
            .feed_forward_width = 50,
            .heads = 1,
            .norm = NormPlacement::kPost,
            .activation = Activation::kSwish,
            .gated = true}),
      // As T5, and wide enough for int8 to round its cache.
      Case({.width = 256,
            .feed_forward_width = 128,
            .heads = 2,
            .head_width = 64,
            .relative_buckets = 8,
            .relative_distance = 16,
            .biases = false,
            .rms_norm = true,
            .fits_fp16 = false})};
  ThreadTeam team(3);
  for (const Case& c : kCases) {
    for (const auto& [precision, tolerance] :
         {std::pair(Precision::kFp32, 1e-4), {Precision::kInt8, 0.2}}) {
      const auto factory = PrepareCpuDecoders(
          c.plain.config, Reader(c.plain.tensors), precision);
      ABSL_CHECK_OK(factory);
      const Row alone = CheckDecoder(c, *(*factory)(), tolerance);
      const ThreadTeam::Seat seat(team);
      CheckNear(CheckDecoder(c, *(*factory)(), tolerance), alone, 0, "helped");
    }
  }
}

}  // namespace
}  // namespace tokendrop

int main() {
  return tokendrop::portable::RunOnEachTarget(
      {tokendrop::ProductsEqualPlainOnesAndEachRowStandsAlone,
       tokendrop::DecodersEqualAPlainOneWithAnyThreads});
}
