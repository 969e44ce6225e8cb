#include "model/checkpoint/checkpoint.h"

#include <cmath>

#include "absl/strings/str_replace.h"
#include "model/checkpoint/model_hash.h"
#include "model/model.h"
#include "model/open.h"
#include "model/transformer/tensor_table.h"
#include "model/weights/safetensors.h"
#include "testing/support/copy_model.h"
#include "testing/support/temp_folder.h"

namespace tokendrop {
namespace {

using Edit = std::function<std::string(const std::string&)>;

Checkpoint Small() {
  const ModelConfig config{
      .width = 4, .feed_forward_width = 4, .joint_vocabulary = false};
  return {.info = {.config = config,
                   .source_language = "en",
                   .target_language = "de",
                   .vocabularies = {BundledTokenizer(), BundledTokenizer()}},
          .weights = InitialTensors(TensorTable(config), 1)};
}

Edit Replace(const char* from, const char* to) {
  return [=](const std::string& text) {
    return absl::StrReplaceAll(text, {{from, to}});
  };
}

Edit EditWeights(void (*edit)(Safetensors&)) {
  return [edit](const std::string& bytes) {
    const TempFolder folder;
    Safetensors file = Must(LoadSafetensors(folder.Write("weights", bytes)));
    edit(file);
    return Serialize(file);
  };
}

TEST(CheckpointTest, LoadsWhatWasSaved) {
  const TempFolder folder;
  Checkpoint saved = Small();
  Must(SaveCheckpoint(saved, folder.path()));
  const Checkpoint loaded = Must(LoadCheckpoint(folder.path()));
  EXPECT_TRUE(loaded.info.config == saved.info.config &&
              loaded.weights == saved.weights);
  EXPECT_EQ(loaded.info.target_language, "de");
  EXPECT_EQ(HashOf(loaded), HashOf(saved));
  saved.info.source_language = "ro";
  EXPECT_NE(HashOf(loaded), HashOf(saved));
  saved.info.source_language = "en";
  saved.weights.begin()->second.values[0] += 1;
  EXPECT_NE(HashOf(loaded), HashOf(saved));
}

TEST(CheckpointTest, DamageIsRefusedWithFileAndCause) {
  const std::tuple<const char*, Edit, const char*> kCases[] = {
      {kWeightsFile,
       [](const std::string& b) { return b.substr(0, b.size() - 9); },
       "truncated"},
      {kWeightsFile, [](const std::string&) { return ""; }, "truncated"},
      {kWeightsFile,
       [](const std::string& b) { return b.substr(0, b.size() - 1) + "!"; },
       "checksum"},
      {kWeightsFile, EditWeights([](Safetensors& f) {
         f.tensors["final_logits_bias"].shape = {4000, 1};
       }),
       "has shape [4000, 1]"},
      {kWeightsFile, EditWeights([](Safetensors& f) {
         f.tensors["final_logits_bias"].values[5] = NAN;
       }),
       "NaN"},
      {kWeightsFile, EditWeights([](Safetensors& f) {
         f.tensors.erase("final_logits_bias");
       }),
       "is missing"},
      {kWeightsFile, EditWeights([](Safetensors& f) {
         f.metadata["vocabularies_sha256"] = "0";
       }),
       "another vocabulary"},
      {"target.spm", Replace("Hund", "Hand"), "another model's vocabulary"},
      {kConfigFile, Replace("\"format_version\": 1", "\"format_version\": 2"),
       "format_version 2 is newer"},
      {kConfigFile, Replace("\"heads\": 4", "\"heads\": 3"),
       "multiple of heads"},
      {kConfigFile, Replace("\"width\": 4", "\"width\": \"4\""),
       "'width' has the wrong type"},
      {kConfigFile, Replace("}", ""), "not valid JSON"},
  };
  for (const auto& [file, edit, words] : kCases) {
    const TempFolder folder;
    Must(SaveCheckpoint(Small(), folder.path()));
    folder.Write(file, edit(Must(ReadFile(folder / file))));
    EXPECT_ERROR(LoadCheckpoint(folder.path()), folder / file);
    EXPECT_ERROR(LoadCheckpoint(folder.path()), words);
  }
}

TEST(CheckpointTest, LoadingReadsEachWeightOnceAndGivesTheHash) {
  const LazyCheckpoint stored = Must(OpenCheckpoint(kBundledModel));
  int64_t values_read = 0;
  const auto model = Must(
      PrepareModel({stored.info, [&](const std::string& name, int64_t first,
                                     absl::Span<float> values) {
                      values_read += std::ssize(values);
                      return stored.read(name, first, values);
                    }}));
  EXPECT_EQ(values_read, model->parameters);
  EXPECT_EQ(model->hash, Must(HashOf(stored)));
}

}  // namespace
}  // namespace tokendrop
