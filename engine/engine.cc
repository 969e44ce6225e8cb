#include "engine/engine.h"

#include <algorithm>
#include <utility>

#include "api/model_names.h"
#include "base/os/cpu_count.h"
#include "engine/auto_source.h"
#include "engine/load_model.h"
#include "engine/scheduler.h"
#include "model/backends/cuda/card.h"
#include "model/choose_device.h"

namespace tokendrop {
namespace {

ModelInfo InfoOf(const std::string& name, const Model& model) {
  ModelInfo info{.name = name,
                 .hash = model.hash,
                 .source_language = model.languages.usual.source,
                 .target_language = model.languages.usual.target,
                 .parameters = model.parameters,
                 .device = model.device.Name(),
                 .precision = kPrecisionNames.Name(model.precision),
                 .directions = model.languages.directions,
                 .max_source_length = model.config.max_source_length,
                 .backend = model.backend};
  const Tokenizer& vocabulary = *model.vocabularies.source;
  for (const TokenId id : vocabulary.language_tags())
    info.language_tags.emplace_back(vocabulary.Piece(id));
  return info;
}

// It pays for lazy set-up, and shows that the weights can translate.
absl::Status WarmUp(const std::shared_ptr<const Model>& model,
                    Scheduler& scheduler) {
  TranslateOptions options{.text = {.repair = false, .protect = false}};
  if (!model->prompts.empty()) {
    options.direction = model->prompts[0].direction;
    if (options.direction.source.empty())  // It may be half of a direction.
      options.direction.source = model->prompts.back().direction.source;
  }
  return scheduler
      .Translate({model, Priority::kBulk}, {"1. 2.", "3"}, options, {})
      .status();
}

// Asks once whether there is room for bulk work. If not, every call fails.
class GatedTranslator final : public Translator {
 public:
  GatedTranslator(std::shared_ptr<Translator> behind,
                  std::shared_ptr<Scheduler> scheduler, Scheduler::Lane lane)
      : behind_(std::move(behind)),
        scheduler_(std::move(scheduler)),
        lane_(std::move(lane)) {}

  Scheduler::Result Translate(absl::Span<const std::string> sources,
                              const TranslateOptions& options,
                              const CallContext& call) override {
    std::call_once(asked_, [&] {
      room_ = scheduler_->CheckRoom(lane_, sources, options, call);
    });
    TD_RETURN_IF_ERROR(room_);
    return behind_->Translate(sources, options, call);
  }

 private:
  std::shared_ptr<Translator> behind_;
  std::shared_ptr<Scheduler> scheduler_;
  Scheduler::Lane lane_;
  std::once_flag asked_;
  absl::Status room_;
};

// Running calls keep the model that they began with, and each model has its own
// weights and batches. So a reload makes no second one of what has not changed.
void ShareWhatIsUnchanged(const LoadedModel& old, LoadedModel& fresh) {
  const Model& before = *old.model;
  const Model& after = *fresh.model;
  // The hash covers the weights, the adapters and the glossaries.
  if (before.hash == after.hash && before.config == after.config &&
      before.prompts == after.prompts &&
      before.languages.usual == after.languages.usual &&
      before.languages.directions == after.languages.directions) {
    fresh.model = old.model;
    fresh.adapted = old.adapted;
  }
}

}  // namespace

const std::string& ModelHandle::hash() const { return model_->hash; }

const ModelLanguages& ModelHandle::languages() const {
  return model_->languages;
}

// A source that is left open counts if auto is the engine's default.
bool ModelHandle::Detects(const Direction& wanted) const {
  return auto_source_ != nullptr &&
         (wanted.source.empty() || wanted.source == kAutoLanguage);
}

ModelHandle::Result ModelHandle::Translate(
    absl::Span<const std::string> sources, const TranslateOptions& options,
    const CallContext& call) const {
  if (Detects(options.direction))
    return auto_source_->Translate(Priority::kInteractive, sources, options,
                                   call);
  return scheduler_->Translate({model_}, sources, options, call);
}

void ModelHandle::Submit(absl::Span<const std::string> sources,
                         const TranslateOptions& options,
                         const CallContext& call,
                         std::function<void(Result)> done) const {
  if (Detects(options.direction)) {
    auto_source_->Submit(sources, options, call, std::move(done));
  } else {
    scheduler_->Submit({model_}, sources, options, call, std::move(done));
  }
}

absl::StatusOr<System> ModelHandle::AsSystem(const Direction& wanted,
                                             TextOptions handling,
                                             bool may_refuse) const {
  System system{.info = InfoOf(name_, *model_),
                .handling = std::move(handling),
                .translator = std::make_shared<ScheduledTranslator>(
                    scheduler_, Scheduler::Lane{model_, Priority::kBulk}),
                .pieces = std::bind_front(&Tokenizer::PieceUnits,
                                          model_->vocabularies.source)};
  if (wanted.source == kAutoLanguage && auto_source_ != nullptr)
    system.translator = std::make_shared<AutoSourceTranslator>(auto_source_);
  if (may_refuse) {
    system.translator = std::make_shared<GatedTranslator>(
        system.translator, scheduler_,
        Scheduler::Lane{model_, Priority::kBulk});
  }
  TD_RETURN_IF_ERROR(system.Direct(wanted));
  return system;
}

Engine::Engine(EngineOptions options, Device device)
    : options_(std::move(options)), device_(device) {
  options_.device = device.Name();
  if (options_.threads <= 0)
    options_.threads = device.is_cpu() ? UsableCpus() : 2;
  scheduler_ = std::make_shared<Scheduler>(
      SchedulerOptions{options_.threads, options_.queue, options_.metrics});
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Open(
    std::vector<ModelSpec> specs, EngineOptions options) {
  TD_RETURN_IF_ERROR(CheckRange("`threads`", options.threads, 0, 1024));
  TD_RETURN_IF_ERROR(CheckRange<int64_t>(
      "`max_queued`", options.queue.max_queued, 1, kNoQueueLimit));
  TD_ASSIGN_OR_RETURN(const Device device, ChooseDevice(options.device));
  TD_ASSIGN_OR_RETURN(options.precision,
                      ChoosePrecision(options.precision, device));
  if (device.is_cpu() && options.backend != GpuBackend::kAuto) {
    return Invalid("`backend` ", kGpuBackendNames.Name(options.backend),
                   " needs a GPU; a CPU has one backend");
  }
  TD_RETURN_IF_ERROR(NameAndCheck(specs, options.direction));
  std::unique_ptr<Engine> engine(new Engine(std::move(options), device));
  List models;
  for (const ModelSpec& spec : specs) {
    TD_ASSIGN_OR_RETURN(models.emplace_back(), engine->Load(spec));
  }
  TD_RETURN_IF_ERROR(CheckDefault(models, engine->options_.direction));
  engine->Publish(std::move(models));
  return engine;
}

std::unique_ptr<Engine> Engine::FromModel(std::string name,
                                          std::shared_ptr<const Model> model,
                                          EngineOptions options) {
  std::unique_ptr<Engine> engine(new Engine(std::move(options), model->device));
  engine->Publish({{{.name = std::move(name)}, std::move(model)}});
  return engine;
}

absl::StatusOr<LoadedModel> Engine::Load(const ModelSpec& spec) const {
  TD_ASSIGN_OR_RETURN(LoadedModel loaded, LoadModel(spec, device_, options_));
  TD_RETURN_IF_ERROR(About(spec.folder, WarmUp(loaded.model, *scheduler_)));
  for (const Scoped<Model>& adapted : loaded.adapted)
    TD_RETURN_IF_ERROR(About(spec.folder, WarmUp(adapted.value, *scheduler_)));
  return loaded;
}

std::shared_ptr<const Engine::List> Engine::Current() const {
  const std::scoped_lock lock(mutex_);
  return models_;
}

void Engine::Publish(List models) {
  // The old weights are freed outside the lock.
  auto list = std::make_shared<const List>(std::move(models));
  const std::scoped_lock lock(mutex_);
  models_.swap(list);
}

std::vector<ModelInfo> Engine::Models() const {
  const std::shared_ptr<const List> models = Current();
  std::vector<ModelInfo> infos;
  for (const LoadedModel& entry : *models)
    infos.push_back(InfoOf(entry.name, *entry.model));
  return infos;
}

absl::StatusOr<ModelHandle> Engine::Find(std::string_view name,
                                         const Direction& wanted) const {
  const std::shared_ptr<const List> models = Current();
  Direction asked = wanted;
  if (asked.source.empty() && options_.direction.source == kAutoLanguage)
    asked.source = kAutoLanguage;
  TD_ASSIGN_OR_RETURN(
      const LoadedModel* found,
      FindRequested(*models, name, asked, &LoadedModel::languages));
  ModelHandle handle;
  handle.name_ = found->name;
  handle.scheduler_ = scheduler_;
  TD_ASSIGN_OR_RETURN(handle.model_, found->For(asked));
  if (asked.source == kAutoLanguage) {
    handle.auto_source_ = std::make_shared<const AutoSource>(
        scheduler_, models, *found, /*others_may_serve=*/name.empty());
  }
  return handle;
}

absl::StatusOr<std::vector<Translation>> Engine::Translate(
    absl::Span<const std::string> sources, const TranslateOptions& options,
    const CallContext& call) const {
  TD_ASSIGN_OR_RETURN(const ModelHandle model, Find("", options.direction));
  return model.Translate(sources, options, call);
}

absl::StatusOr<TranslatedDocument> Engine::TranslateDocument(
    const Document& document, const TranslateOptions& options,
    Observer* observer, const CallContext& call) const {
  const auto open = [&](const Direction& wanted) -> absl::StatusOr<System> {
    TD_ASSIGN_OR_RETURN(const ModelHandle model, Find("", wanted));
    return model.AsSystem(wanted, options.text);
  };
  return tokendrop::TranslateDocument(document, options.direction,
                                      options.search, open, observer, call);
}

absl::StatusOr<Report> Engine::Evaluate(EvalPlan plan, Observer* observer,
                                        const CallContext& call) const {
  const Direction& wanted = plan.options.translate.direction;
  const auto open = [&](const std::string& name) -> absl::StatusOr<System> {
    TD_ASSIGN_OR_RETURN(const ModelHandle model, Find(name, wanted));
    return model.AsSystem(wanted, plan.options.translate.text);
  };
  if (plan.systems.empty()) {
    for (const ModelInfo& model : Models()) {
      TD_ASSIGN_OR_RETURN(plan.systems.emplace_back(),
                          About(model.name, open(model.name)));
    }
  }
  return tokendrop::Evaluate(std::move(plan), observer, call);
}

absl::Status Engine::Reload(std::vector<ModelSpec> specs) {
  TD_RETURN_IF_ERROR(NameAndCheck(specs, options_.direction));
  const std::scoped_lock lock(reloading_);
  return Replace(specs);
}

absl::Status Engine::Reload() {
  const std::scoped_lock lock(reloading_);
  // Only a reload changes the list.
  return Replace({models_->begin(), models_->end()});
}

absl::Status Engine::Replace(const std::vector<ModelSpec>& specs) {
  List loaded;
  for (const ModelSpec& spec : specs) {
    absl::StatusOr<LoadedModel> entry = Load(spec);
    if (!entry.ok()) {
      if (options_.observer != nullptr) {
        options_.observer->OnWarning(absl::StrCat("keeping the old model ",
                                                  spec.name, ": ",
                                                  entry.status().message()));
      }
      continue;
    }
    // At once, so that only one model is in memory twice.
    List now = *Current();
    const auto old = std::ranges::find(now, spec.name, &ModelSpec::name);
    if (old != now.end()) {
      ShareWhatIsUnchanged(*old, *entry);
      *old = *entry;
    }
    Publish(std::move(now));
    loaded.push_back(*std::move(entry));
  }
  // Names come and go together, so that a call which gives none always finds a
  // model where one replaces another.
  const size_t failures = specs.size() - loaded.size();
  List next = failures > 0 ? *Current() : List();
  for (LoadedModel& entry : loaded) {
    if (std::ranges::count(next, entry.name, &ModelSpec::name) == 0)
      next.push_back(std::move(entry));
  }
  Publish(std::move(next));
  if (failures == 0) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat("the reload failed for ", failures,
                                         " of ", specs.size(), " models"));
}

absl::Status Engine::CheckDevice() const {
  return device_.is_cpu() ? absl::OkStatus() : gpu::CheckCard(device_.gpu);
}

}  // namespace tokendrop
