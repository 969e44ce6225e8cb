#include "core/direction.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "core/language.h"
#include "core/status.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

bool AreAlike(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() || absl::EqualsIgnoreCase(a, b) ||
         (!PrimaryLanguage(a).empty() &&
          PrimaryLanguage(a) == PrimaryLanguage(b));
}

std::vector<Direction> Serving(absl::Span<const Direction> offered,
                               const Direction& wanted) {
  std::vector<Direction> alike;
  std::vector<Direction> exact;  // So that "zh" is not taken for "zh_Hant".
  for (const Direction& one : offered) {
    if (!Serves(one, wanted)) continue;
    alike.push_back(one);
    if (one.target.empty() ? absl::EqualsIgnoreCase(one.source, wanted.source)
                           : absl::EqualsIgnoreCase(one.target, wanted.target))
      exact.push_back(one);
  }
  return exact.empty() ? alike : exact;
}

std::string List(absl::Span<const Direction> directions) {
  constexpr size_t kMostShown = 20;
  return absl::StrCat(
      absl::StrJoin(directions.subspan(0, kMostShown), ", ",
                    [](std::string* out, const Direction& direction) {
                      *out += DirectionName(direction);
                    }),
      directions.size() > kMostShown ? " and more" : "");
}

absl::StatusOr<Direction> ChooseOne(absl::Span<const Direction> offered,
                                    const Direction& wanted,
                                    const Direction& usual) {
  const std::vector<Direction> found = Serving(offered, wanted);
  if (found.size() == 1) return found[0];
  if (found.empty()) {
    constexpr size_t kMostQuoted = 40;
    return Invalid("the model does not translate ",
                   Printable(DirectionName(wanted).substr(0, kMostQuoted)),
                   "; it has ", List(offered));
  }
  const std::vector<Direction> narrowed =
      Serving(found, {wanted.source.empty() ? usual.source : wanted.source,
                      wanted.target.empty() ? usual.target : wanted.target});
  if (narrowed.size() == 1) return narrowed[0];
  return Invalid("the model translates ", List(found),
                 "; choose with --source-lang and --target-lang, or in a "
                 "request with source_language and target_language");
}

}  // namespace

std::string DirectionName(const Direction& direction) {
  const auto name = [](const std::string& language) {
    return language.empty() ? "any" : language;
  };
  return name(direction.source) + "-" + name(direction.target);
}

bool Serves(const Direction& offered, const Direction& wanted) {
  return AreAlike(offered.source, wanted.source) &&
         AreAlike(offered.target, wanted.target);
}

absl::StatusOr<Direction> ChooseDirection(absl::Span<const Direction> offered,
                                          const Direction& wanted,
                                          const Direction& usual) {
  std::vector<Direction> sources;
  std::vector<Direction> targets;
  for (const Direction& one : offered)
    (one.target.empty() ? sources : targets).push_back(one);
  if (sources.empty() || targets.empty())
    return ChooseOne(offered, wanted, usual);
  TD_ASSIGN_OR_RETURN(const Direction to, ChooseOne(targets, wanted, usual));
  TD_ASSIGN_OR_RETURN(const Direction from, ChooseOne(sources, wanted, usual));
  return Direction{from.source, to.target};
}

bool IsKnownToServe(absl::Span<const Direction> offered, const Direction& usual,
                    const Direction& wanted) {
  if (!offered.empty()) return ChooseDirection(offered, wanted, usual).ok();
  return Serves(usual, wanted) &&
         (wanted.source.empty() || !usual.source.empty()) &&
         (wanted.target.empty() || !usual.target.empty());
}

}  // namespace tokendrop
