// Times the output layer in int8 on one thread, whole and through a sketch, at
// the sizes of published models. The weights and the inputs are random.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/random.h"
#include "model/backends/cpu/cpu_weights.h"

namespace tokendrop {
namespace {

void Fill(Random& random, absl::Span<float> values) {
  for (float& x : values) x = static_cast<float>(random.Uniform() - 0.5);
}

CpuKernels::Linear RandomLayer(int64_t out, int64_t in, FirstPass first_pass) {
  Random random(1);
  const WeightReader read = [&](const std::string&, int64_t,
                                absl::Span<float> values) {
    Fill(random, values);
    return absl::OkStatus();
  };
  return CpuWeights({{"weight", {out, in}}}, read, Packing::kInt8,
                    /*has_relu=*/false, first_pass)
      .LoadLinear({{"weight", kOutputBias}});
}

// The median of some steps, in milliseconds.
double TimeStep(const CpuKernels::Linear& layer, size_t rows) {
  CpuKernels kernels({}, nullptr);
  Random random(2);
  Sequences banned;
  for (size_t r = 0; r < rows; ++r) banned.Add({});
  std::vector<Candidate> candidates;
  std::vector<double> times(21);
  for (double& time : times) {
    const CpuKernels::Matrix x = kernels.NewMatrix(rows, layer.packed.in);
    Fill(random, {x.rows.data, rows * x.rows.stride()});
    const absl::Time start = absl::Now();
    kernels.TopCandidates(layer, x, /*count=*/8, banned, {}, candidates);
    time = absl::ToDoubleMilliseconds(absl::Now() - start);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void Compare(const char* name, int64_t pieces, int64_t width) {
  const CpuKernels::Linear whole = RandomLayer(pieces, width, FirstPass::kNone);
  const CpuKernels::Linear sketched =
      RandomLayer(pieces, width, FirstPass::kSketch);
  for (const size_t rows : {4, 96}) {
    const double before = TimeStep(whole, rows);
    const double after = TimeStep(sketched, rows);
    absl::PrintF(
        "%s, %d pieces, %d rows: %.2f ms whole, %.2f ms sketched, %.1f times "
        "as fast\n",
        name, pieces, rows, before, after, before / after);
  }
}

}  // namespace
}  // namespace tokendrop

int main() {
  tokendrop::Compare("t5-small", 32'128, 512);
  tokendrop::Compare("M2M100", 128'112, 1024);
  tokendrop::Compare("NLLB and MADLAD-400", 256'206, 1024);
}
