#include "api/model_languages.h"

#include <algorithm>
#include <utility>

#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

bool IsOneLanguage(const std::string& name) {
  return !CommonCode(name).empty();
}

Direction WithoutAuto(Direction wanted) {
  if (wanted.source == kAutoLanguage) wanted.source.clear();
  return wanted;
}

// Whether neither the call nor a default names a target, so that the texts
// must.
bool IsLeftToTags(const ModelLanguages& model, const Direction& wanted) {
  return model.reads_tags && model.directions.size() > 1 &&
         wanted.target.empty() &&
         std::ranges::count(model.directions, model.usual.target,
                            &Direction::target) == 0;
}

bool IsOfOtherRegion(const std::string& wanted, const std::string& chosen) {
  return MatchLanguage(wanted, {chosen}).value_or(LanguageMatch()).other_region;
}

}  // namespace

absl::StatusOr<Direction> ModelLanguages::Choose(Direction wanted) const {
  if (wanted.source == kAutoLanguage) {
    absl::StatusOr<Direction> open = Choose({"", wanted.target});
    if (open.ok()) return open;
    if (auto english = Choose({"en", wanted.target}); english.ok())
      return english;
    for (const Direction& one : directions) {
      if (!one.source.empty() && Serves(one, {"", wanted.target}))
        return Choose({one.source, wanted.target});
    }
    return open;
  }
  Direction chosen;
  if (directions.empty()) {
    TD_ASSIGN_OR_RETURN(chosen, ChooseDirection({usual}, wanted));
    if (chosen.target.empty()) chosen.target = CommonCode(wanted.target);
  } else if (IsLeftToTags(*this, wanted)) {
    TD_ASSIGN_OR_RETURN(chosen,
                        ChooseDirection({{directions[0].source, ""}}, wanted));
  } else {
    TD_ASSIGN_OR_RETURN(chosen, ChooseDirection(directions, wanted, usual));
  }
  if (IsOneLanguage(chosen.source)) return chosen;
  if (wanted.source.empty()) wanted.source = usual.source;
  std::string source = CommonCode(wanted.source);
  if (!source.empty()) chosen.source = std::move(source);
  return chosen;
}

bool ModelLanguages::IsKnownToServe(const Direction& wanted) const {
  const absl::StatusOr<Direction> chosen = Choose(wanted);
  if (!chosen.ok() || IsOfOtherRegion(wanted.target, chosen->target))
    return false;
  return !directions.empty() ||
         ((WithoutAuto(wanted).source.empty() || !usual.source.empty()) &&
          (wanted.target.empty() || !usual.target.empty()));
}

std::string ModelLanguages::HashFor(const Direction& chosen,
                                    const std::string& hash) const {
  const Direction untold{usual.source, directions.empty() ? usual.target : ""};
  return chosen == untold ? hash : HashIn(chosen, hash);
}

absl::StatusOr<Direction> ModelLanguages::ScopeOf(
    const Direction& given) const {
  if (given.source == kAutoLanguage) return ScopeOf(WithoutAuto(given));
  if (directions.empty()) return Choose(given);
  // Any source that has the target will do to find its code.
  Direction probe = given;
  std::vector<std::string> sources;
  for (const Direction& one : directions) {
    if (!one.source.empty() && Serves(one, given))
      sources.push_back(one.source);
  }
  if (probe.source.empty() && !sources.empty()) probe.source = sources[0];
  if (given.target.empty()) {
    if (std::ranges::any_of(directions, [&](const Direction& one) {
          return Serves(one, given);
        }))
      return given;
  }
  TD_ASSIGN_OR_RETURN(Direction scope, Choose(probe));
  const bool has_one_source =
      IsOneLanguage(probe.source) &&
      std::ranges::count(sources, probe.source) == std::ssize(sources);
  if (given.source.empty() && !has_one_source) scope.source.clear();
  return scope;
}

absl::StatusOr<std::optional<size_t>> ModelLanguages::FindScope(
    absl::Span<const Direction> scopes, const Direction& chosen) const {
  const Direction call{IsOneLanguage(chosen.source) ? chosen.source : "",
                       chosen.target.empty() ? usual.target : chosen.target};
  const bool is_told = !directions.empty() && !chosen.target.empty();
  // A scope that names a language is the narrower where the call names it too,
  // and a guess where it does not.
  const auto fit = [&](const Direction& scope) {
    const auto side = [](const std::string& ours, const std::string& theirs) {
      if (!IsOneLanguage(ours)) return 0;
      return theirs.empty() ? -1 : 1;
    };
    return std::pair(side(scope.target, call.target),
                     side(scope.source, call.source));
  };
  std::optional<size_t> best;
  bool is_in_doubt = false;
  for (size_t i = 0; i < scopes.size(); ++i) {
    const Direction& scope = scopes[i];
    if (!Serves(scope, call) ||
        (is_told && !scope.target.empty() && scope.target != call.target))
      continue;
    if (!directions.empty() && call.target.empty() && !scope.target.empty())
      return Invalid(
          "the model has an adapter or a glossary for some targets alone, so a "
          "text's own tag is not enough; choose with `target_language`");
    // Of two regions of one language, the call's own comes first.
    if (best && fit(scope) == fit(scopes[*best])) {
      is_in_doubt = scopes[*best] != call && scope != call;
      if (scope == call) best = i;
    } else if (!best || fit(scope) > fit(scopes[*best])) {
      best = i;
      is_in_doubt = false;
    }
  }
  if (!is_in_doubt) return best;
  return Invalid("the model has several adapters or glossaries that fit ",
                 DirectionName(chosen),
                 "; choose with `source_language` and `target_language`");
}

absl::Status CheckTextLanguages(const Direction& model, const Direction& text) {
  const auto agree = [](const std::string& ours, const std::string& theirs) {
    const auto bare = [](const std::string& name) {
      const std::string code = CommonCode(name);
      return code.substr(0, code.find('-'));
    };
    // As a source, `ours` may be a group.
    return bare(theirs).empty() || bare(ours) == bare(theirs) ||
           Serves({ours, ""}, {theirs, ""});
  };
  if (agree(WithoutAuto(model).source, WithoutAuto(text).source) &&
      agree(model.target, text.target))
    return absl::OkStatus();
  return Invalid("it translates ", Printable(DirectionName(model)),
                 ", and not ", Printable(DirectionName(text)));
}

}  // namespace tokendrop
