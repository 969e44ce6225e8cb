#include "model/checkpoint/directions.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"
#include "model/vocabulary/prompt.h"

namespace tokendrop {
namespace {

// Not if its tags are only two names of one, as ">>ron<<" and ">>mol<<" are.
bool HasSeveralTargets(const Tokenizer& source) {
  const auto language = [&source](TokenId tag) {
    return CommonCode(LanguageOfTag(source.Piece(tag)));
  };
  const std::vector<TokenId>& tags = source.language_tags();
  return std::ranges::any_of(
      tags, [&](TokenId tag) { return language(tag) != language(tags[0]); });
}

// Whether fine-tuning into `target` takes the model away from all its tags.
bool IsBeyondTags(const Tokenizer& source, const std::string& target) {
  return !CommonCode(target).empty() &&
         std::ranges::none_of(source.language_tags(), [&](TokenId tag) {
           return MatchLanguage(target, {LanguageOfTag(source.Piece(tag))})
               .has_value();
         });
}

}  // namespace

CheckpointInfo WithEveryPrompt(CheckpointInfo info) {
  if (!info.prompts.empty()) {
    std::erase_if(info.prompts, std::not_fn(NamesALanguage));
    return info;
  }
  const Tokenizer& source = *info.vocabularies.source;
  const bool was_trained_here = info.training != CheckpointInfo().training;
  if (was_trained_here && IsBeyondTags(source, info.target_language))
    return info;
  for (const TokenId id : source.language_tags()) {
    const std::string tag = source.Piece(id);
    info.prompts.push_back({{info.source_language, LanguageOfTag(tag)}, tag});
  }
  if (HasSeveralTargets(source)) {
    info.target_language.clear();
  } else if (!info.prompts.empty() &&
             CommonCode(info.target_language).empty()) {
    info.target_language = info.prompts[0].direction.target;
  }
  return info;
}

ModelLanguages LanguagesOf(const CheckpointInfo& info) {
  const CheckpointInfo full = WithEveryPrompt(info);
  return LanguagesOf(full.prompts, {full.source_language, full.target_language},
                     *full.vocabularies.source);
}

absl::Status KeepOnlyDirection(const Direction& direction,
                               CheckpointInfo& info) {
  TD_ASSIGN_OR_RETURN(const Direction scope,
                      LanguagesOf(info).ScopeOf(direction));
  std::vector<Prompt> prompts = WithEveryPrompt(info).prompts;
  if (prompts.empty() || scope.target.empty()) return absl::OkStatus();
  if (const auto prompt = ChoosePrompt(prompts, scope); prompt.ok()) {
    prompts = {*prompt};
  } else {  // It leaves the choice among sources.
    std::erase_if(prompts, [&](const Prompt& one) {
      return !Serves(one.direction, scope);
    });
  }
  info.prompts = std::move(prompts);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Prompt>> PromptToTrain(
    const CheckpointInfo& info, const Direction& direction,
    absl::Span<const std::string> sources) {
  const Tokenizer& vocabulary = *info.vocabularies.source;
  if (info.prompts.empty() && (!HasSeveralTargets(vocabulary) ||
                               IsBeyondTags(vocabulary, direction.target)))
    return std::vector<Prompt>();
  const auto has_tag = [&](const std::string& source) {
    return !vocabulary.LanguageTag(source).empty();
  };
  if (std::ranges::any_of(sources, has_tag)) {
    const auto bare = std::ranges::find_if(sources, [&](const auto& source) {
      return !has_tag(source) && !IsBlank(source);
    });
    if (bare == sources.end()) return std::vector<Prompt>();
    return Invalid("source ", bare - sources.begin() + 1,
                   " has no language tag, though others do; start each with "
                   "one, or none and give `target_language`");
  }
  TD_ASSIGN_OR_RETURN(const Prompt prompt,
                      ChoosePrompt(WithEveryPrompt(info).prompts, direction));
  return std::vector{prompt};
}

}  // namespace tokendrop
