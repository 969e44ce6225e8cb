#include "train/run/validation.h"

#include <cmath>
#include <limits>
#include <utility>

#include "eval/metrics/bleu.h"
#include "train/data/batches.h"
#include "train/run/decoding.h"

namespace tokendrop {

absl::StatusOr<double> Perplexity(Learner& learner, const Corpus& corpus,
                                  int batch_tokens, TokenId start_token,
                                  const PromptIds& prompt) {
  double sum = 0;
  for (const std::vector<int>& pairs : Deal(corpus, batch_tokens, Random(0))) {
    TrainingBatch batch = Gather(corpus, pairs, start_token);
    batch.Prepend(prompt);
    TD_ASSIGN_OR_RETURN(const double mean, learner.CrossEntropy(batch));
    sum += mean * static_cast<double>(batch.labels.size());
  }
  // JSON has no infinity and no NaN.
  return std::fmin(std::exp(sum / static_cast<double>(corpus.target_tokens())),
                   std::numeric_limits<float>::max());
}

absl::StatusOr<double> GreedyBleu(const Checkpoint& checkpoint,
                                  const ParallelText& text, Device device,
                                  int threads) {
  const BleuOptions options{.tokenizer = ChooseTokenizer(
                                checkpoint.info.target_language, text.targets)};
  TD_ASSIGN_OR_RETURN(
      auto model,
      PrepareModel({checkpoint.info, ReaderOf(checkpoint.weights)}, device));
  // Its sources get a tag only if they did in training.
  auto as_trained = std::make_shared<Model>(*model);
  as_trained->SetPrompts(checkpoint.info.prompts);
  const Decoding decoding{.device = device, .threads = threads};
  TD_ASSIGN_OR_RETURN(
      const std::vector<Translation> translations,
      decoding.EngineOf(std::move(as_trained))
          ->Translate(text.sources, decoding.Greedy(TextOptions::Raw())));
  BleuCounts counts;
  for (size_t i = 0; i < translations.size(); ++i) {
    counts +=
        BleuReferences({text.targets[i]}, options).Count(translations[i].text);
  }
  return Bleu(counts, options);
}

}  // namespace tokendrop
