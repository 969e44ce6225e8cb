#include "model/huggingface/family.h"

#include <algorithm>

#include "base/json_fields.h"

namespace tokendrop {
namespace {

std::string SameName(const ModelConfig&, const std::string& name) {
  return name;
}

// The first that fits a model is its family.
constexpr Family kFamilies[] = {
    {.name = "T5",
     .model_types = {"t5", "mt5"},
     .fits = [](const ModelConfig& c) { return c.relative_buckets > 0; },
     .open = OpenT5Folder,
     .files = T5Files,
     .tensor_name = T5TensorName},
    {.name = "M2M100",
     .model_types = {"m2m_100"},
     .fits = [](const ModelConfig& c) { return c.fairseq_positions; },
     .open = OpenM2mFolder,
     .files = M2mFiles,
     .tensor_name = SameName},
    {.name = "Marian",
     .model_types = {"marian"},
     .fits =
         [](const ModelConfig& c) { return c.norm == NormPlacement::kPost; },
     .open = OpenMarianFolder,
     .files = MarianFiles,
     .tensor_name = SameName},
    {.name = "Pegasus",
     .fits = [](const ModelConfig&) { return true; },
     .files = MarianFiles,
     .tensor_name = SameName},
};

}  // namespace

absl::StatusOr<const Family*> FindFamily(const Json& model_type) {
  std::string known;
  for (const Family& family : kFamilies) {
    for (const std::string_view type : family.model_types) {
      if (type.empty()) continue;
      if (model_type == type) return &family;
      absl::StrAppend(&known, known.empty() ? "" : ", ", type);
    }
  }
  return Invalid("model_type is ", DumpJson(model_type).substr(0, 40),
                 "; those supported are ", known,
                 ", and a `command` runs any other");
}

const Family& FamilyOf(const ModelConfig& config) {
  return *std::ranges::find_if(
      kFamilies, [&](const Family& family) { return family.fits(config); });
}

}  // namespace tokendrop
