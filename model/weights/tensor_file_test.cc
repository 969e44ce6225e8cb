// Both readers, on small files that PyTorch and safetensors wrote.

#include "model/weights/tensor_file.h"

#include <cmath>

#include "absl/strings/str_replace.h"
#include "model/transformer/weight_reader.h"
#include "model/weights/safetensors.h"
#include "testing/support/temp_folder.h"

namespace tokendrop {
namespace {

using std::string_literals::operator""s;

constexpr const char* kFiles[] = {"zip.bin", "older.bin", "protocol4.bin",
                                  "tensors.safetensors"};

std::string Sample(const std::string& name) {
  return Must(
      ReadFile(TOKENDROP_SOURCE_DIR "/testing/support/fuzz_seeds/" + name));
}

absl::StatusOr<HostTensors> Load(const std::string& name,
                                 const std::string& bytes) {
  const TempFolder folder;
  TD_ASSIGN_OR_RETURN(const TensorFile file,
                      OpenWeights(folder.Write(name, bytes)));
  HostTensors tensors;
  for (const auto& [key, tensor] : file.tensors) {
    TD_ASSIGN_OR_RETURN(tensors[key], file.Read(tensor));
  }
  return tensors;
}

std::string WithHeader(const std::string& header, const std::string& data) {
  return std::string{static_cast<char>(header.size()), 0, 0, 0, 0, 0, 0, 0} +
         header + data;
}

TEST(TensorFileTest, HalvesAreRoundedUnlessAValueWouldOverflow) {
  const auto stored = [](std::vector<float> values) {
    const std::string bytes =
        SerializeInHalves({{{"a", {{2}, std::move(values)}}}});
    return Must(Load("a.safetensors", bytes)).at("a").values;
  };
  EXPECT_THAT(stored({2049.5F, -0.25F}), ::testing::ElementsAre(2050, -0.25));
  EXPECT_THAT(stored({2049.5F, -7e4F}), ::testing::ElementsAre(2049.5, -7e4));
}

TEST(TensorFileTest, ReadsEachLayoutAndType) {
  const HostTensor whole = {{2, 3}, {0, 1, 2, 3, 4, 5}};
  for (const std::string name : kFiles) {
    HostTensors expected = {
        {"a", whole}, {"c", {{3}, {3, 4, 5}}}, {"d", whole}};
    if (name.ends_with(".bin"))
      expected["b"] = {{3, 2}, {0, 3, 1, 4, 2, 5}};  // A view of "a".
    EXPECT_EQ(Must(Load(name, Sample(name))), expected) << name;
  }
}

TEST(TensorFileTest, HalfFloatsKeepTheirExtremes) {
  const std::string file =
      WithHeader(R"({"x":{"dtype":"F16","shape":[4],"data_offsets":[0,8]}})",
                 "\x01\x00\xff\xfb\x55\x35\x00\x7c"s);
  EXPECT_THAT(
      Must(Load("x.safetensors", file)).at("x").values,
      ::testing::ElementsAre(0x1p-24F, -65504, 0.333251953125F, INFINITY));
}

TEST(TensorFileTest, EveryTruncationIsRefused) {
  for (const std::string name : kFiles) {
    const std::string bytes = Sample(name);
    // A zip archive's last bytes are only the length of its comment.
    for (size_t size = 0; size + 22 < bytes.size(); size += 7) {
      ASSERT_FALSE(Load(name, bytes.substr(0, size)).ok()) << name << size;
    }
  }
}

TEST(TensorFileTest, RefusalsNameTheCause) {
  const auto edit = [](const std::string& from, const std::string& to) {
    return absl::StrReplaceAll(Sample("older.bin"), {{from, to}});
  };
  const std::string shape = "K\x02K\x03\x86";
  const std::string huge = "J\x40\x42\x0f\x00J\x40\x42\x0f\x00\x86"s;
  const std::tuple<const char*, std::string, const char*> kCases[] = {
      {"a.safetensors",
       WithHeader(
           R"({"x":{"dtype":"F32","shape":[1000000,1000000],"data_offsets":[0,4]}})",
           "1234"),
       "needs 4000000000000 bytes but it has 4"},
      {"a.safetensors",
       WithHeader(R"({"x":{"dtype":"I8","shape":[4],"data_offsets":[0,4]}})",
                  "1234"),
       "tensor x: unknown type 'I8'"},
      {"a.safetensors", "version https://git-lfs.example/spec/v1\n",
       "Git LFS pointer"},
      {"a.bin", edit(shape, huge), "more values than it stores"},
      {"a.bin",
       absl::StrReplaceAll(edit(shape, huge),
                           {{"K\x03K\x01\x86", "J\x40\x42\x0f\x00K\x01\x86"s}}),
       "needs 4000000000000 bytes"},
      {"a.bin", edit("FloatStorage", "DoubleStorage"),
       "refers to torch.DoubleStorage"},
      {"a.bin", edit("collections\nOrderedDict", "builtins\nprint"),
       "refers to builtins.print"},
      {"a.bin", "\x80\x02inst", "instruction 0x69"},
      {"a.bin", "\x80\x02}.", "not one that torch.save wrote"},
      {"a.bin", "<html>", "not a file that torch.save wrote"},
  };
  for (const auto& [name, bytes, words] : kCases)
    EXPECT_ERROR(Load(name, bytes), words);
}

}  // namespace
}  // namespace tokendrop
