#ifndef TOKENDROP_ENGINE_ENGINE_H_
#define TOKENDROP_ENGINE_ENGINE_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "api/model_info.h"
#include "api/translator.h"
#include "engine/document.h"
#include "engine/engine_options.h"
#include "eval/run/evaluate.h"

namespace tokendrop {

class AutoSource;
class Scheduler;
struct LoadedModel;
struct Model;

// One model of an Engine, with the weights that it had when it was found. It
// keeps those and the workers for as long as it lives. Thread-safe.
//
// One that was found for kAutoLanguage passes each text on to the model of its
// language, and itself gets those whose language cannot be told.
class ModelHandle {
 public:
  using Result = absl::StatusOr<std::vector<Translation>>;

  const std::string& name() const { return name_; }
  const std::string& hash() const;
  const ModelLanguages& languages() const;

  // As Translator::Translate.
  Result Translate(absl::Span<const std::string> sources,
                   const TranslateOptions& options,
                   const CallContext& call) const;

  // The same without the wait, for small calls. `done` is called once, here or
  // on a worker, and `call` is not used after that. If it throws
  // std::bad_alloc, it is called again with that error. The engine must last
  // until then.
  void Submit(absl::Span<const std::string> sources,
              const TranslateOptions& options, const CallContext& call,
              std::function<void(Result)> done) const;

  // For long work, which gives way to Translate. With `may_refuse`, its first
  // call is subject to the QueueLimits. No other finds the queue full.
  absl::StatusOr<System> AsSystem(const Direction& wanted, TextOptions handling,
                                  bool may_refuse = false) const;

 private:
  friend class Engine;
  ModelHandle() = default;

  bool Detects(const Direction& wanted) const;

  std::string name_;
  std::shared_ptr<const Model> model_;
  std::shared_ptr<Scheduler> scheduler_;
  std::shared_ptr<const AutoSource> auto_source_;  // May be null.
};

// Translates and evaluates in this process. It owns the models and the workers,
// and prints nothing. Thread-safe: calls share the workers, and their sentences
// share batches.
//
//   auto engine = Engine::Open({{.folder = "models/t5-small"}});
//   (*engine)->Translate({"A dog runs."}, {.direction = {"en", "de"}});
class Engine {
 public:
  // Loads each model and tries it once. An error names the file and the cause.
  static absl::StatusOr<std::unique_ptr<Engine>> Open(
      std::vector<ModelSpec> specs, EngineOptions options = {});

  // For a model that is in memory already, as in the trainer. It cannot be
  // reloaded.
  static std::unique_ptr<Engine> FromModel(std::string name,
                                           std::shared_ptr<const Model> model,
                                           EngineOptions options = {});

  // With the device and the number of threads that it chose.
  const EngineOptions& options() const { return options_; }

  std::vector<ModelInfo> Models() const;

  // An empty `name` means the first model that has the `wanted` languages. The
  // result has the adapter of that direction. NotFound if none has the name.
  absl::StatusOr<ModelHandle> Find(std::string_view name,
                                   const Direction& wanted = {}) const;

  // As Translator::Translate, by the first model that has the languages.
  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources,
      const TranslateOptions& options = {}, const CallContext& call = {}) const;

  // The same for a document; see engine/document.h.
  absl::StatusOr<TranslatedDocument> TranslateDocument(
      const Document& document, const TranslateOptions& options = {},
      Observer* observer = nullptr, const CallContext& call = {}) const;

  // As in eval/run/evaluate.h. A plan with no systems compares all the models,
  // with the direction and the text options of `plan.options.translate`.
  absl::StatusOr<Report> Evaluate(EvalPlan plan, Observer* observer = nullptr,
                                  const CallContext& call = {}) const;

  // Loads `specs` in place of the present models. Calls under way finish on the
  // old weights.
  //
  // Errors:
  //   Aborted    some failed to load, and the observer heard why. Each of those
  //              keeps its old model, and then no name is removed.
  //   Any other  the list itself is wrong, and nothing has changed.
  absl::Status Reload(std::vector<ModelSpec> specs);

  // The same for the present models, whose files are read again.
  absl::Status Reload();

  // After some errors, CUDA does no more work for a process. Only ending it
  // helps.
  absl::Status CheckDevice() const;

 private:
  using List = std::vector<LoadedModel>;

  Engine(EngineOptions options, Device device);

  absl::StatusOr<LoadedModel> Load(const ModelSpec& spec) const;
  absl::Status Replace(const std::vector<ModelSpec>& specs);
  std::shared_ptr<const List> Current() const;
  void Publish(List models);

  EngineOptions options_;
  Device device_;
  std::shared_ptr<Scheduler> scheduler_;
  std::mutex reloading_;      // Held for a whole reload.
  mutable std::mutex mutex_;  // Guards the pointer below; a list never changes.
  std::shared_ptr<const List> models_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_ENGINE_H_
