#include "api/direction.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/language.h"
#include "base/language_groups.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

// A model of a group was trained on whatever scripts its members come in.
bool IsMember(const std::string& wanted, const std::string& group) {
  const std::vector<std::string> members = GroupMembers(group);
  if (members.empty()) return false;
  const std::string code = CommonCode(wanted);
  return !code.empty() &&
         (group == kEveryLanguage ||
          MatchLanguage(code.substr(0, code.find('-')), members).has_value());
}

// Those of `offered` whose `side` is the best match for `wanted`, or failing
// any, those that leave it open.
std::vector<Direction> Matching(std::vector<Direction> offered,
                                std::string Direction::* side,
                                const std::string& wanted) {
  if (wanted.empty()) return offered;
  std::vector<std::string> languages(offered.size());
  std::ranges::transform(offered, languages.begin(), side);
  const std::optional<LanguageMatch> match = MatchLanguage(wanted, languages);
  const std::string best = match ? languages[match->index] : "";
  std::erase_if(offered,
                [&](const Direction& one) { return one.*side != best; });
  return offered;
}

std::vector<Direction> Serving(absl::Span<const Direction> offered,
                               const Direction& wanted) {
  std::vector<Direction> able;  // To read the source.
  const std::string* source = nullptr;
  bool reads = false;
  for (const Direction& one : offered) {
    if (source == nullptr || *source != one.source) {
      source = &one.source;
      reads = source->empty() || wanted.source.empty() ||
              MatchLanguage(wanted.source, {*source}) ||
              IsMember(wanted.source, *source);
    }
    if (reads) able.push_back(one);
  }
  able = Matching(std::move(able), &Direction::target, wanted.target);
  if (able.size() < 2) return able;
  const std::vector<Direction> closest =
      Matching(able, &Direction::source, wanted.source);
  return closest.empty() ? able : closest;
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
                 "; choose with `source_language` and `target_language`");
}

}  // namespace

std::string DirectionName(const Direction& direction) {
  const auto name = [](const std::string& language) {
    return language.empty() ? "any" : language;
  };
  return name(direction.source) + "-" + name(direction.target);
}

bool Serves(const Direction& offered, const Direction& wanted) {
  return !Serving({offered}, wanted).empty();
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

}  // namespace tokendrop
