#include "formats/table/column_choice.h"

#include <unicode/locid.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

using Positions = std::vector<size_t>;

// A few single words that repeat, such as a domain or a language code.
bool HoldsLabels(const Column& column) {
  std::set<std::string_view> labels;
  for (const std::string& cell : column.cells) {
    if (!std::ranges::all_of(cell, absl::ascii_isgraph)) return false;
    labels.insert(cell);
  }
  return 2 * labels.size() <= column.cells.size();
}

Positions Where(const Columns& table, const std::function<bool(size_t)>& test) {
  Positions found;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (test(i)) found.push_back(i);
  }
  return found;
}

std::string Describe(const Columns& table, const Positions& positions) {
  return absl::StrJoin(positions, ", ", [&](std::string* out, size_t i) {
    *out += DescribeColumn(table, i);
  });
}

std::string DescribeAll(const Columns& table) {
  return Describe(table, Where(table, [](size_t) { return true; }));
}

// The columns with just this tag or, if there are none, with its language.
Positions ByLanguage(const Columns& table, const std::string& language) {
  if (language.empty()) return {};
  Positions exact = Where(table, [&](size_t i) {
    return absl::EqualsIgnoreCase(table.columns[i].language, language) ||
           absl::EqualsIgnoreCase(table.columns[i].name, language);
  });
  const std::string primary = PrimaryLanguage(language);
  if (!exact.empty() || primary.empty()) return exact;
  return Where(table, [&](size_t i) {
    return PrimaryLanguage(table.columns[i].language) == primary;
  });
}

// The same text in several rows, and no other.
bool HoldsOneValue(const Column& column) {
  std::vector<std::string_view> cells(column.cells.begin(), column.cells.end());
  std::erase(cells, "");
  return cells.size() > 1 &&
         std::ranges::count(cells, cells[0]) == std::ssize(cells);
}

// Named for what is said about a text, and so not its translation.
bool HoldsRemarks(const Column& column) {
  const std::string name = absl::AsciiStrToLower(column.name);
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{
          "comment", "note", "description", "context", "prompt", "instruction"},
      [&](std::string_view word) { return absl::StrContains(name, word); });
}

// The columns that may hold sentences: those named for a language, and others
// that hold no ids, labels or single value.
Positions TextColumns(const Columns& table) {
  Positions text = Where(table, [&](size_t i) {
    const Column& column = table.columns[i];
    return !column.language.empty() ||
           !(std::ranges::all_of(column.cells, IsId) ||
             (table.columns.size() > 2 && HoldsLabels(column)));
  });
  const auto is_constant = [&](size_t i) {
    return table.columns[i].language.empty() && HoldsOneValue(table.columns[i]);
  };
  // A file may repeat one pair.
  if (!std::ranges::all_of(text, is_constant)) std::erase_if(text, is_constant);
  return text;
}

// Keeps the positions that pass `test`, if any does.
void Prefer(Positions& positions, const std::function<bool(size_t)>& test) {
  if (std::ranges::any_of(positions, test)) {
    std::erase_if(positions, std::not_fn(test));
  }
}

// The columns that their names mark for one side. Beside two columns of text, a
// "source" or "reference" that holds none says where the text was found.
Positions ByRole(const Columns& table, const Positions& text, Role role) {
  const auto named = [&](Role wanted) {
    return Where(table, [&](size_t i) {
      return table.columns[i].role == wanted &&
             (text.size() < 2 || std::ranges::binary_search(text, i));
    });
  };
  Positions found = named(role);
  for (const Role other : {Role::kClean, Role::kNoisy}) {
    if (found.empty() && role == Role::kSource) found = named(other);
  }
  return found;
}

// The columns that language or role mark for one side; empty if nothing does.
absl::StatusOr<Positions> Marked(const Columns& table, const Positions& text,
                                 const ColumnWishes& wishes, Role role) {
  const bool source = role == Role::kSource;
  const std::string side = source ? "source" : "target";
  const std::string& language =
      source ? wishes.source_language : wishes.target_language;
  Positions found = ByLanguage(table, language);
  if (found.empty() && !language.empty() && !wishes.languages_are_hints &&
      std::ranges::count(table.columns, "", &Column::language) + 1 <
          std::ssize(table.columns)) {
    return Invalid("--", side, "-lang ", language, " is none of ",
                   DescribeAll(table));
  }
  const Positions named = ByRole(table, text, role);
  if (found.empty()) found = named;
  // Of several columns in the source's language, a name may mark one.
  if (source) {
    Prefer(found, [&](size_t i) { return std::ranges::count(named, i) > 0; });
  }
  Prefer(found,
         [&](size_t i) { return table.columns[i].role != Role::kNoisy; });
  const auto differs = [&](size_t i) {
    return table.columns[i].language != table.columns[found[0]].language;
  };
  if (source ? found.size() > 1 : std::ranges::any_of(found, differs)) {
    return Invalid("the ", side, " could be any of ", Describe(table, found),
                   "; choose with --", side, "-lang or --", side, "-column");
  }
  return found;
}

// Fills the sides that are still open from the other columns of text.
absl::StatusOr<ColumnChoice> Complete(const Columns& table, Positions rest,
                                      Positions source, Positions targets) {
  std::erase_if(rest, [&](size_t i) {
    return std::ranges::count(source, i) + std::ranges::count(targets, i) > 0 ||
           table.columns[i].role == Role::kNoisy;
  });
  const size_t open = (source.empty() ? 1 : 0) + (targets.empty() ? 1 : 0);
  Positions languages = rest;
  std::erase_if(languages,
                [&](size_t i) { return table.columns[i].language.empty(); });
  if (languages.size() >= open) rest = languages;
  const bool named = !rest.empty() && !table.columns[rest[0]].name.empty();
  if ((open > 0 && named && rest.size() > open) ||
      (open == 2 && rest.size() > 1 && !table.ordered)) {
    const char* side = source.empty() ? "source" : "target";
    return Invalid("cannot tell which of ", Describe(table, rest), " is the ",
                   side, "; choose with --", side, "-lang or --", side,
                   "-column", open == 2 ? ", and --target-column" : "",
                   table.ordered ? " (--no-header takes these for text)" : "");
  }
  auto next = rest.begin();
  if (source.empty() && next == rest.end()) {
    return Invalid("it has no column of source text; see --source-column");
  }
  if (source.empty()) source = {*next++};
  if (targets.empty() && next != rest.end() &&
      !HoldsRemarks(table.columns[*next])) {
    targets = {*next};
  }
  return ColumnChoice{.source = source[0],
                      .targets = targets,
                      .is_guess = open > 0 && rest.size() > open};
}

// "en-Latn" for "en-GB". Empty if `tag` is no language.
std::string LanguageAndScript(const std::string& tag) {
  const std::string language = PrimaryLanguage(tag);
  if (language.empty()) return "";
  icu::Locale locale(tag.c_str());
  UErrorCode error = U_ZERO_ERROR;
  locale.addLikelySubtags(error);
  return absl::StrCat(language, "-", locale.getScript());
}

bool MustStayApart(const Column& column, const ColumnWishes& wishes) {
  const auto is_named = [&](const std::string& wish) {
    return absl::EqualsIgnoreCase(wish, column.name);
  };
  if (is_named(wishes.source_column) ||
      std::ranges::any_of(wishes.target_columns, is_named)) {
    return true;
  }
  const icu::Locale wanted(wishes.target_language.c_str());
  const icu::Locale own(column.language.c_str());
  return PrimaryLanguage(wishes.target_language) ==
             PrimaryLanguage(column.language) &&
         *wanted.getCountry() != '\0' && *own.getCountry() != '\0' &&
         std::string_view(wanted.getCountry()) != own.getCountry();
}

// Moves the texts of `from` into `to`, unless a row has both.
bool Join(Column& from, Column& to) {
  to.cells.resize(std::max(to.cells.size(), from.cells.size()));
  for (size_t row = 0; row < from.cells.size(); ++row) {
    if (!from.cells[row].empty() && !to.cells[row].empty()) return false;
  }
  for (size_t row = 0; row < from.cells.size(); ++row) {
    if (!from.cells[row].empty()) to.cells[row] = std::move(from.cells[row]);
  }
  if (to.role == Role::kUnknown) to.role = from.role;
  return true;
}

}  // namespace

absl::StatusOr<size_t> ColumnByName(const Columns& table, std::string_view flag,
                                    const std::string& name) {
  const Positions named = Where(table, [&](size_t i) {
    return Lowercase(table.columns[i].name) == Lowercase(name);
  });
  if (!named.empty()) return named[0];
  size_t number = 0;
  if (absl::SimpleAtoi(name, &number) && number >= 1 &&
      number <= table.columns.size()) {
    return number - 1;
  }
  return Invalid(flag, " ", name, " is none of ", DescribeAll(table));
}

absl::StatusOr<ColumnChoice> ChooseColumns(const Columns& table,
                                           const ColumnWishes& wishes,
                                           bool source_only) {
  const Positions text = TextColumns(table);
  Positions source;
  Positions targets;
  if (wishes.source_column.empty()) {
    TD_ASSIGN_OR_RETURN(source, Marked(table, text, wishes, Role::kSource));
  } else {
    TD_ASSIGN_OR_RETURN(
        source.emplace_back(),
        ColumnByName(table, "--source-column", wishes.source_column));
  }
  for (const std::string& name : wishes.target_columns) {
    TD_ASSIGN_OR_RETURN(targets.emplace_back(),
                        ColumnByName(table, "--target-column", name));
  }
  if (wishes.source_column.empty() && !source.empty() &&
      std::ranges::count(targets, source[0]) > 0) {
    source.clear();
  }
  if (source_only && !source.empty()) return ColumnChoice{.source = source[0]};
  if (targets.empty()) {
    TD_ASSIGN_OR_RETURN(targets, Marked(table, text, wishes, Role::kTarget));
    if (!source.empty()) std::erase(targets, source[0]);
  }
  TD_ASSIGN_OR_RETURN(ColumnChoice choice,
                      Complete(table, text, source, targets));
  if (source_only) choice.targets.clear();
  return choice;
}

void JoinRegions(const ColumnWishes& wishes, Columns& table) {
  std::vector<Column> kept;
  std::map<std::string, size_t> first_of;
  for (Column& column : table.columns) {
    const std::string language = LanguageAndScript(column.language);
    if (!language.empty() && !MustStayApart(column, wishes)) {
      // "target.de-at" goes with "target.de", and not with "source.de".
      const std::string side = column.name.substr(0, column.name.find('.') + 1);
      const auto [entry, is_new] =
          first_of.try_emplace(side + language, kept.size());
      const auto texts = std::ssize(column.cells) -
                         std::ranges::count(column.cells, std::string());
      if (!is_new && Join(column, kept[entry->second])) {
        table.changes[absl::StrCat("texts of '", column.name, "' read as '",
                                   kept[entry->second].name, "'")] = texts;
        // So that the wish still finds it among other regions.
        if (absl::EqualsIgnoreCase(column.language, wishes.source_language) ||
            absl::EqualsIgnoreCase(column.language, wishes.target_language)) {
          kept[entry->second].language = column.language;
        }
        continue;
      }
    }
    kept.push_back(std::move(column));
  }
  table.columns = std::move(kept);
}

}  // namespace tokendrop
