#include "engine/auto_source.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/detect_language.h"
#include "text/handling/prose.h"

namespace tokendrop {

// The texts of one call by their languages, and their translations in order.
class AutoSource::Groups {
 public:
  struct Group {
    std::shared_ptr<const Model> model;  // Null if no model reads them.
    Direction direction;
    std::vector<std::string> texts;
    std::vector<size_t> places;  // In the call.
  };

  std::map<std::string, Group> by_language;  // The usual model's are under "".

  void Add(Group& group, const std::string& text, DetectedLanguage language,
           bool is_in_target) {
    group.texts.push_back(text);
    group.places.push_back(translations_.size());
    translations_.push_back({.detected_language = std::move(language.code),
                             .language_confidence = language.confidence});
    is_in_target_.push_back(is_in_target);
  }

  void Take(const Group& group, Result result) {
    if (!result.ok()) {
      // "text 2" of the group is another of the call.
      const int64_t number = TextNumberOf(result.status()).value_or(1);
      const auto place = static_cast<int64_t>(group.places[number - 1]);
      status_.Update(Renumber(result.status(), place + 1 - number));
      return;
    }
    for (size_t i = 0; i < group.places.size(); ++i) {
      Translation& own = (*result)[i];
      Translation& slot = translations_[group.places[i]];
      own.detected_language = std::move(slot.detected_language);
      own.language_confidence = slot.language_confidence;
      // Such a text is rightly copied.
      if (is_in_target_[group.places[i]]) {
        std::erase_if(own.warnings, [](const Warning& warning) {
          return warning.kind == Fault::kLanguage;
        });
      }
      slot = std::move(own);
    }
  }

  const absl::Status& status() const { return status_; }
  Result Finish() {
    return status_.ok() ? Result(std::move(translations_)) : Result(status_);
  }

 private:
  std::vector<Translation> translations_;
  std::vector<bool> is_in_target_;
  absl::Status status_;
};

std::shared_ptr<const Model> AutoSource::ModelFor(
    const Direction& wanted) const {
  const LoadedModel* found = nullptr;
  if (others_may_serve_) {
    const auto known =
        std::ranges::find_if(*models_, [&](const LoadedModel& model) {
          return model.languages().IsKnownToServe(wanted);
        });
    if (known != models_->end()) found = &*known;
  }
  if (found == nullptr && usual_->languages().Choose(wanted).ok())
    found = usual_;
  return found == nullptr ? nullptr : found->For(wanted).value_or(nullptr);
}

absl::StatusOr<AutoSource::Groups> AutoSource::Sort(
    absl::Span<const std::string> sources, const TranslateOptions& options,
    const CallContext& call) const {
  TD_RETURN_IF_ERROR(CheckCall(sources, options, call));
  const std::string& asked = options.direction.target;
  Groups groups;
  Groups::Group& rest = groups.by_language[""];
  TD_ASSIGN_OR_RETURN(rest.direction, usual_->languages().Choose(
                                          {std::string(kAutoLanguage), asked}));
  TD_ASSIGN_OR_RETURN(rest.model, usual_->For(rest.direction));
  const std::string usual = CommonCode(rest.direction.source);
  const std::string target = asked.empty() ? rest.direction.target : asked;
  for (const std::string& text : sources) {
    DetectedLanguage found =
        DetectLanguage(ProseOf(text, options.text.markup, call), usual);
    TD_RETURN_IF_ERROR(call.Check());
    const bool is_in_target =
        !found.code.empty() && MatchLanguage(target, {found.code});
    Groups::Group* group = &rest;
    if (found.code != usual && !is_in_target) {
      const auto [entry, is_new] = groups.by_language.try_emplace(found.code);
      Groups::Group& own = entry->second;
      if (is_new) {
        own.direction = {found.code, target};
        own.model = ModelFor(own.direction);
      }
      if (own.model != nullptr) group = &own;
    }
    // The usual model then takes it for one in its own language.
    if (group == &rest && found.code != usual && !found.is_plain)
      found = {usual};
    groups.Add(*group, text, found, is_in_target && found.is_plain);
  }
  std::erase_if(groups.by_language,
                [](const auto& entry) { return entry.second.texts.empty(); });
  return groups;
}

AutoSource::Result AutoSource::Translate(Priority priority,
                                         absl::Span<const std::string> sources,
                                         const TranslateOptions& options,
                                         const CallContext& call) const {
  TD_ASSIGN_OR_RETURN(Groups groups, Sort(sources, options, call));
  TranslateOptions own = options;
  for (const auto& [language, group] : groups.by_language) {
    own.direction = group.direction;
    groups.Take(group, scheduler_->Translate({group.model, priority},
                                             group.texts, own, call));
    TD_RETURN_IF_ERROR(groups.status());
  }
  return groups.Finish();
}

void AutoSource::Submit(absl::Span<const std::string> sources,
                        const TranslateOptions& options,
                        const CallContext& call,
                        std::function<void(Result)> done) const {
  absl::StatusOr<Groups> sorted = Sort(sources, options, call);
  if (!sorted.ok() || sources.empty()) {
    done(sorted.ok() ? sorted->Finish() : Result(sorted.status()));
    return;
  }
  struct Shared {
    Groups groups;
    std::function<void(Result)> done;
    std::set<const Groups::Group*> answered;
    std::mutex mutex;
  };
  const auto shared =
      std::make_shared<Shared>(*std::move(sorted), std::move(done));
  TranslateOptions own = options;
  for (const auto& [language, group] : shared->groups.by_language) {
    own.direction = group.direction;
    scheduler_->Submit(
        {group.model}, group.texts, own, call,
        [shared, group = &group](Result result) {
          std::unique_lock lock(shared->mutex);
          shared->groups.Take(*group, std::move(result));
          shared->answered.insert(group);
          if (shared->answered.size() < shared->groups.by_language.size())
            return;
          lock.unlock();
          shared->done(shared->groups.Finish());
        });
  }
}

}  // namespace tokendrop
