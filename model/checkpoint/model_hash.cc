#include "model/checkpoint/model_hash.h"

#include "base/json_fields.h"
#include "model/checkpoint/vocabulary_files.h"
#include "model/transformer/weight_reader.h"

namespace tokendrop {

HashingReader::HashingReader(const LazyCheckpoint& checkpoint)
    : read_(&checkpoint.read), table_(TensorTable(checkpoint.info.config)) {
  const CheckpointInfo& info = checkpoint.info;
  hash_.AddField(DumpJson(ToJson(info.config)));
  hash_.AddField(HashOf(info.vocabularies));
  hash_.AddField(info.source_language);  // It decides the sentences.
  for (const Prompt& prompt : info.prompts)
    hash_.AddField(DirectionName(prompt.direction) + " " + prompt.prefix + " " +
                   prompt.first);
  for (size_t i = 0; i < table_.size(); ++i) numbers_[table_[i].name] = i;
}

void HashingReader::Add(absl::Span<const float> values) {
  hash_.Add({reinterpret_cast<const char*>(values.data()),
             values.size() * sizeof(float)});
  next_.second += std::ssize(values);
  if (next_.second == ValueCount(table_[next_.first].shape))
    next_ = {next_.first + 1, 0};
}

absl::Status HashingReader::Read(const std::string& name, int64_t first,
                                 absl::Span<float> values) {
  TD_RETURN_IF_ERROR((*read_)(name, first, values));
  const Place place{numbers_.at(name), first};
  if (place > next_) waiting_[place].assign(values.begin(), values.end());
  if (place == next_) Add(values);
  while (const auto due = waiting_.extract(next_)) Add(due.mapped());
  return absl::OkStatus();
}

absl::StatusOr<std::string> HashingReader::Finish() {
  std::vector<float> buffer(1 << 16);
  while (next_.first < table_.size()) {
    const TensorSpec& spec = table_[next_.first];
    const int64_t rest = ValueCount(spec.shape) - next_.second;
    TD_RETURN_IF_ERROR(
        Read(spec.name, next_.second, absl::MakeSpan(buffer).subspan(0, rest)));
  }
  return hash_.Finish();
}

absl::StatusOr<std::string> HashOf(const LazyCheckpoint& checkpoint) {
  return HashingReader(checkpoint).Finish();
}

std::string HashOf(const Checkpoint& checkpoint) {
  return *HashOf(LazyCheckpoint{checkpoint.info, ReaderOf(checkpoint.weights)});
}

absl::StatusOr<std::string> HashOfWeights(const ModelConfig& config,
                                          const WeightReader& read) {
  Sha256 hash;
  std::vector<float> buffer(1 << 16);
  for (const TensorSpec& spec : TensorTable(config)) {
    const int64_t count = ValueCount(spec.shape);
    for (int64_t first = 0; first < count; first += std::ssize(buffer)) {
      const auto values = absl::MakeSpan(buffer).subspan(0, count - first);
      TD_RETURN_IF_ERROR(read(spec.name, first, values));
      hash.Add({reinterpret_cast<const char*>(values.data()),
                values.size() * sizeof(float)});
    }
  }
  return hash.Finish();
}

}  // namespace tokendrop
