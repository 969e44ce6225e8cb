#ifndef TOKENDROP_ENGINE_LOCAL_TRANSLATOR_H_
#define TOKENDROP_ENGINE_LOCAL_TRANSLATOR_H_

#include <memory>
#include <utility>

#include "api/translator.h"
#include "model/model.h"

namespace tokendrop {

// Translates with `threads` threads that last for one call. For programs with
// one caller, such as the trainer; the server has a Scheduler.
class LocalTranslator final : public Translator {
 public:
  LocalTranslator(std::shared_ptr<const Model> model, int threads)
      : model_(std::move(model)), threads_(threads) {}

  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources, const TranslateOptions& options,
      const CallContext& call) override;

 private:
  std::shared_ptr<const Model> model_;
  int threads_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_LOCAL_TRANSLATOR_H_
