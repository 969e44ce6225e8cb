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

std::vector<size_t> Serving(absl::Span<const Direction> offered,
                            const Direction& wanted) {
  std::vector<size_t> alike;
  std::vector<size_t> exact;  // So that "zh" is not taken for "zh_Hant".
  for (size_t i = 0; i < offered.size(); ++i) {
    if (!Serves(offered[i], wanted)) continue;
    alike.push_back(i);
    if (absl::EqualsIgnoreCase(offered[i].target, wanted.target))
      exact.push_back(i);
  }
  return exact.empty() ? alike : exact;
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

absl::StatusOr<size_t> ChooseDirection(absl::Span<const Direction> offered,
                                       const Direction& wanted,
                                       const Direction& usual) {
  std::vector<size_t> found = Serving(offered, wanted);
  if (found.size() > 1) {
    found = Serving(offered,
                    {wanted.source.empty() ? usual.source : wanted.source,
                     wanted.target.empty() ? usual.target : wanted.target});
  }
  if (found.size() == 1) return found[0];
  constexpr size_t kMostShown = 20;
  const std::string list = absl::StrCat(
      absl::StrJoin(offered.subspan(0, kMostShown), ", ",
                    [](std::string* out, const Direction& direction) {
                      *out += DirectionName(direction);
                    }),
      offered.size() > kMostShown ? " and more" : "");
  if (found.empty()) {
    constexpr size_t kMostQuoted = 40;
    return Invalid("the model does not translate ",
                   Printable(DirectionName(wanted).substr(0, kMostQuoted)),
                   "; it has ", list);
  }
  return Invalid("the model translates ", list,
                 "; choose with --source-lang and --target-lang, or in a "
                 "request with source_language and target_language");
}

}  // namespace tokendrop
