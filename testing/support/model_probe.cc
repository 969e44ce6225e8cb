// model-probe DIR [FROM TO] < PAIRS: shows what the server would compute, for
// comparison with other implementations. For each line {"source": ...,
// "target": ...} it prints the ids of both and the log-probability of each
// target token.

#include <iostream>
#include <numeric>

#include "base/json_fields.h"
#include "model/model.h"
#include "model/open.h"
#include "testing/support/expect.h"

namespace tokendrop {
namespace {

std::vector<TokenId> Encode(const Tokenizer& tokenizer,
                            const std::string& text) {
  std::vector<TokenId> ids = tokenizer.Encode(text);
  ids.push_back(tokenizer.special().end);
  return ids;
}

// One step in which row t sees the rows before it, and may only choose label t.
std::vector<float> TeacherForce(const Model& model,
                                const std::vector<TokenId>& source,
                                const std::vector<TokenId>& target) {
  const std::unique_ptr<StepDecoder> decoder = model.new_decoder();
  std::vector<Slot> slots(source.size() + target.size());
  std::iota(slots.begin(), slots.end(), 0);
  const auto source_slots = absl::MakeConstSpan(slots).first(source.size());
  Sequences sources;
  sources.Add(source);
  Must(decoder->Encode(sources, source_slots));
  StepInput input;
  for (int t = 0; t < std::ssize(target); ++t) {
    input.ids.push_back(t == 0 ? model.config.start_token : target[t - 1]);
    input.positions.push_back(t);
    input.slots.push_back(slots[source.size() + t]);
    input.history.Add(1, input.slots);
    input.source.Add(1, source_slots);
    std::vector<TokenId> others(model.config.target_vocabulary_size);
    std::iota(others.begin(), others.end(), 0);
    std::erase(others, target[t]);
    input.banned.Add(others);
  }
  std::vector<Candidate> labels;
  Must(decoder->Step(input, 1, labels));
  std::vector<float> result(labels.size());
  std::ranges::transform(labels, result.begin(), &Candidate::log_probability);
  return result;
}

void Probe(const std::string& folder, const Direction& direction) {
  const auto model = Must(PrepareModel(Must(OpenCheckpoint(folder))));
  const PromptIds prompt =
      EncodePrompt(Must(model->PromptFor(direction)), model->vocabularies);
  for (std::string line; std::getline(std::cin, line);) {
    const Json pair = Must(ParseJson(line));
    auto source = Encode(*model->vocabularies.source, pair.at("source"));
    auto target = Encode(*model->vocabularies.target, pair.at("target"));
    source.insert(source.begin(), prompt.prefix.begin(), prompt.prefix.end());
    if (prompt.first >= 0) target.insert(target.begin(), prompt.first);
    std::cout << DumpJson({{"source", source},
                           {"target", target},
                           {"log_probabilities",
                            TeacherForce(*model, source, target)}})
              << '\n';
  }
}

}  // namespace
}  // namespace tokendrop

int main(int argc, char** argv) {
  if (argc != 2 && argc != 4) return 2;
  tokendrop::Probe(argv[1], argc == 4 ? tokendrop::Direction{argv[2], argv[3]}
                                      : tokendrop::Direction{});
}
