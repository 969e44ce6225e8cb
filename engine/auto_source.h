#ifndef TOKENDROP_ENGINE_AUTO_SOURCE_H_
#define TOKENDROP_ENGINE_AUTO_SOURCE_H_

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/load_model.h"
#include "engine/scheduler.h"

namespace tokendrop {

// Translates under kAutoLanguage: it detects each text's language, and makes
// one call for each language that a model has. With models for en-de and es-de:
//
//   text                          detected  model
//   I cannot log in.              en        en-de
//   No puedo iniciar sesión.      es        es-de
//   OK                            en        en-de, the usual one
//   Je ne peux pas me connecter.  fr        en-de, which copies it and warns
//   Ich kann mich nicht anmelden. de        en-de, which copies it
//
// Thread-safe.
class AutoSource {
 public:
  using Result = Scheduler::Result;

  // `usual` is one of `models`. It gets what no other is known to read.
  AutoSource(std::shared_ptr<Scheduler> scheduler,
             std::shared_ptr<const std::vector<LoadedModel>> models,
             const LoadedModel& usual, bool others_may_serve)
      : scheduler_(std::move(scheduler)),
        models_(std::move(models)),
        usual_(&usual),
        others_may_serve_(others_may_serve) {}

  // As the Scheduler's. The source language of `options` is not used.
  Result Translate(Priority priority, absl::Span<const std::string> sources,
                   const TranslateOptions& options,
                   const CallContext& call) const;
  void Submit(absl::Span<const std::string> sources,
              const TranslateOptions& options, const CallContext& call,
              std::function<void(Result)> done) const;

 private:
  class Groups;

  // Null if no model translates that.
  std::shared_ptr<const Model> ModelFor(const Direction& wanted) const;

  absl::StatusOr<Groups> Sort(absl::Span<const std::string> sources,
                              const TranslateOptions& options,
                              const CallContext& call) const;

  std::shared_ptr<Scheduler> scheduler_;
  std::shared_ptr<const std::vector<LoadedModel>> models_;
  const LoadedModel* usual_;
  bool others_may_serve_;
};

// An AutoSource as a Translator for bulk work.
class AutoSourceTranslator final : public Translator {
 public:
  explicit AutoSourceTranslator(std::shared_ptr<const AutoSource> source)
      : source_(std::move(source)) {}

  AutoSource::Result Translate(absl::Span<const std::string> sources,
                               const TranslateOptions& options,
                               const CallContext& call) override {
    return source_->Translate(Priority::kBulk, sources, options, call);
  }

 private:
  std::shared_ptr<const AutoSource> source_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_AUTO_SOURCE_H_
