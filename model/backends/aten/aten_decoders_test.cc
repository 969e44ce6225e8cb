// What a steady step asks of LibTorch.

#include "model/backends/aten/aten_decoders.h"

#include <ATen/record_function.h>

#include <map>
#include <string>

#include "model/backends/aten/aten_kernels.h"
#include "model/backends/compare_decoders.h"
#include "model/backends/cpu/cpu_decoders.h"
#include "model/backends/plugin/gpu_plugin.h"
#include "model/search/search_batch.h"
#include "model/transformer/weight_reader.h"
#include "testing/support/test_device.h"
#include "testing/support/tiny_model.h"

namespace tokendrop {
namespace {

std::map<std::string, int> calls;

std::unique_ptr<at::ObserverContext> Count(const at::RecordFunction& call) {
  std::string name = call.name();
  if (name == "aten::copy_") {
    const bool to_host = call.inputs()[0].toTensor().is_cpu();
    if (to_host != call.inputs()[1].toTensor().is_cpu())
      name = to_host ? "down" : "up";
  }
  if (name == "aten::index_select" && call.inputs()[0].toTensor().size(0) < 7)
    name = "gather of queries";
  ++calls[name];
  return nullptr;
}

TEST(AtenDecodersTest, ASteadyStepCopiesOnceEachWayAndRepeatsNoWork) {
  const ModelConfig config =
      WithHeads(TinyConfig(NormPlacement::kPre, /*joint=*/true), 2, 64);
  HostTensors weights = RandomTensors(TensorTable(config), 5);
  weights.at(kOutputBias).values[kTinySpecial.end] = -100;
  SearchBatch batch(Must(PrepareAtenDecoders(config, ReaderOf(weights),
                                             TestDevice(), Precision::kFp16)),
                    {kTinySpecial});
  for (const std::vector<TokenId>& source : {std::vector{4, 0}, {4, 5, 6, 0}})
    batch.Add(
        {.source = source, .beam = {.search = {.beam = 2, .max_length = 9}}});
  batch.Step();
  batch.Step();

  const at::CallbackHandle counting = at::addThreadLocalCallback(
      at::RecordFunctionCallback(Count).needsInputs(true));
  EXPECT_EQ(batch.Step(), 4);
  at::removeCallback(counting);
  const int copies = TestDevice().is_cpu() ? 0 : 1;
  EXPECT_EQ(calls["up"], copies);
  EXPECT_EQ(calls["down"], copies);
  EXPECT_EQ(calls["gather of queries"], 0);
  // One mask for the sources, which differ in length, serves both layers.
  EXPECT_EQ(calls["aten::ge"], 1);
  EXPECT_EQ(calls["aten::scaled_dot_product_attention"], 4);
}

TEST(AtenDecodersTest, ThoseOfThePluginDecodeAsACpuDoes) {
  const ModelConfig config =
      WithHeads(TinyConfig(NormPlacement::kPre, /*joint=*/true), 2, 64);
  const HostTensors weights = RandomTensors(TensorTable(config), 5);
  const DecoderFactory ours =
      Must(PrepareCpuDecoders(config, ReaderOf(weights), Precision::kFp32));
  const DecoderFactory loaded =
      Must(Must(LoadGpuPlugin())
               ->prepare_aten_decoders(config, ReaderOf(weights), TestDevice(),
                                       Precision::kFp32));
  EXPECT_EQ(CompareDecoders(config, Precision::kFp32, *ours(), *loaded()),
            absl::OkStatus());
}

// The messages are built as by LibTorch's TORCH_CUDABLAS_CHECK.
TEST(AtenDecodersTest, CublasWithoutMemoryCountsAsAFullCard) {
  const auto failing = [](const char* code, const char* call) {
    return CatchTorch([=]() -> absl::Status {
             TORCH_CHECK(false, "CUDA error: CUBLAS_STATUS_", code,
                         " when calling `", call, "(handle)`");
           })
        .code();
  };
  using enum absl::StatusCode;
  EXPECT_EQ(failing("ALLOC_FAILED", "cublasGemmEx"), kResourceExhausted);
  EXPECT_EQ(failing("NOT_INITIALIZED", "cublasCreate"), kResourceExhausted);
  EXPECT_EQ(failing("NOT_INITIALIZED", "cublasGemmEx"), kInternal);
  EXPECT_EQ(failing("INVALID_VALUE", "cublasCreate"), kInternal);
}

TEST(AtenDecodersTest, ATensorTooLargeForMainMemoryIsNoInternalError) {
  EXPECT_TRUE(absl::IsResourceExhausted(CatchTorch([] {
    IndexTensor({0}, at::kCPU).new_empty({int64_t{1} << 57});
    return absl::OkStatus();
  })));
}

TEST(AtenKernelsTest, PositionsAreThoseOfTheTableInEveryFamily) {
  ModelConfig config = TinyConfig(NormPlacement::kPre, /*joint=*/true);
  const at::Tensor zeros =
      ToDevice(HostTensor{{1, config.width}, std::vector<float>(config.width)},
               at::kCPU);
  Sequences sentence;
  sentence.Add(std::vector<TokenId>(config.max_positions));
  for (const bool fairseq : {false, true}) {
    config.fairseq_positions = fairseq;
    EXPECT_TRUE(
        AtenKernels(config, zeros.options())
            .Embed({zeros}, sentence.ids, sentence.Positions())
            .allclose(ToDevice(PositionTable(config), at::kCPU), 0, 1e-6))
        << fairseq;
  }
}

}  // namespace
}  // namespace tokendrop
