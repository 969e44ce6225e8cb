#include "core/input/columns.h"

#include <algorithm>
#include <functional>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/language.h"
#include "core/status.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

using Positions = std::vector<size_t>;

constexpr size_t kMaxColumns = 1000;

bool IsOneOf(std::string_view word, std::string_view list) {
  return absl::StrContains(absl::StrCat(" ", list, " "),
                           absl::StrCat(" ", word, " "));
}

// Numbers, dates, and keys such as "doc1_17": nothing to translate.
bool HoldsIds(const Column& column) {
  return std::ranges::all_of(column.cells, [](const std::string& cell) {
    return std::ranges::none_of(
               ToUtf32(cell),
               [](char32_t c) { return IsLetterOrDigit(c) && c > U'9'; }) ||
           (std::ranges::any_of(cell, absl::ascii_isdigit) &&
            std::ranges::all_of(cell, absl::ascii_isgraph));
  });
}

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

absl::StatusOr<size_t> ByName(const Columns& table, std::string_view flag,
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

// The columns that language or role mark for one side; empty if nothing does.
absl::StatusOr<Positions> Marked(const Columns& table,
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
  if (found.empty()) {
    found =
        Where(table, [&](size_t i) { return table.columns[i].role == role; });
  }
  const auto differs = [&](size_t i) {
    return table.columns[i].language != table.columns[found[0]].language;
  };
  if (source ? found.size() > 1 : std::ranges::any_of(found, differs)) {
    return Invalid("the ", side, " could be any of ", Describe(table, found),
                   "; choose with --", side, "-lang or --", side, "-column");
  }
  return found;
}

}  // namespace

Column ColumnNamed(std::string_view name) {
  Column column{.name = std::string(TrimBlank(name))};
  const std::string lower = Lowercase(column.name);
  // "id" is Indonesian, but hardly ever as a header.
  if (IsOneOf(lower, "id no key index #") || lower.size() > 40) return column;
  Column guess = column;
  for (std::string_view word :
       absl::StrSplit(lower, absl::ByAnyChar(" _-:()[]"), absl::SkipEmpty())) {
    // As the country in "German (Austria)".
    const bool in_brackets =
        lower.find('(') < static_cast<size_t>(word.data() - lower.data());
    while (!word.empty() && absl::ascii_isdigit(word.back())) {
      word.remove_suffix(1);
    }
    if (IsOneOf(word, "source src original input")) {
      guess.role = Role::kSource;
    } else if (IsOneOf(word,
                       "target tgt trg reference references ref refs "
                       "translation translated")) {
      guess.role = Role::kTarget;
    } else if (!guess.language.empty() && word.size() >= 2 &&
               word.size() <= 4 &&
               absl::StartsWith(lower,
                                guess.language + "-" + std::string(word))) {
      guess.language = lower;  // A tag such as "pt-BR".
    } else if (word != "id" && guess.language.empty() &&
               !PrimaryLanguage(word).empty()) {
      guess.language = word;
    } else if (word.size() > 1 && !(in_brackets && !guess.language.empty()) &&
               !IsOneOf(word, "text sentence segment us gb br cn tw")) {
      return column;
    }
  }
  return guess;
}

void Columns::Set(size_t column, std::string_view text) {
  std::vector<std::string>& cells = columns[column].cells;
  cells.resize(rows);
  if (text.find('\n') == std::string_view::npos) {
    cells.back() = text;
    return;
  }
  std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  std::ranges::transform(lines, lines.begin(), TrimBlank);
  std::erase(lines, "");
  if (lines.size() > 1) ++changes["texts whose line breaks became spaces"];
  cells.back() = absl::StrJoin(lines, " ");
}

absl::StatusOr<size_t> Columns::Find(const Column& column) {
  const auto found = std::ranges::find(columns, column.name, &Column::name);
  if (found != columns.end()) return found - columns.begin();
  if (columns.size() == kMaxColumns) {
    return Invalid("it has more than the limit of ", kMaxColumns, " columns");
  }
  columns.push_back(column);
  return columns.size() - 1;
}

std::string DescribeColumn(const Columns& table, size_t column) {
  const std::string& name = table.columns[column].name;
  return name.empty() ? absl::StrCat("column ", column + 1)
                      : absl::StrCat("'", name, "'");
}

absl::StatusOr<ColumnChoice> ChooseColumns(const Columns& table,
                                           const ColumnWishes& wishes) {
  Positions source;
  Positions targets;
  if (wishes.source_column.empty()) {
    TD_ASSIGN_OR_RETURN(source, Marked(table, wishes, Role::kSource));
  } else {
    TD_ASSIGN_OR_RETURN(source.emplace_back(),
                        ByName(table, "--source-column", wishes.source_column));
  }
  for (const std::string& name : wishes.target_columns) {
    TD_ASSIGN_OR_RETURN(targets.emplace_back(),
                        ByName(table, "--target-column", name));
  }
  if (targets.empty()) {
    TD_ASSIGN_OR_RETURN(targets, Marked(table, wishes, Role::kTarget));
    if (!source.empty()) std::erase(targets, source[0]);
  } else if (wishes.source_column.empty() && !source.empty() &&
             std::ranges::count(targets, source[0]) > 0) {
    source.clear();
  }

  // What is still open is filled from the other columns of text, and of those
  // from the ones named as languages, if there are enough.
  Positions rest = Where(table, [&](size_t i) {
    const Column& column = table.columns[i];
    return std::ranges::count(source, i) + std::ranges::count(targets, i) ==
               0 &&
           (!column.language.empty() || !HoldsIds(column));
  });
  if (table.columns.size() > 2) {
    std::erase_if(rest, [&](size_t i) {
      return table.columns[i].language.empty() && HoldsLabels(table.columns[i]);
    });
  }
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
                   "-column");
  }
  auto next = rest.begin();
  if (source.empty() && next == rest.end()) {
    return Invalid("it has no column of source text; see --source-column");
  }
  if (source.empty()) source = {*next++};
  if (targets.empty() && next != rest.end()) targets = {*next};
  return ColumnChoice{.source = source[0], .targets = targets};
}

}  // namespace tokendrop
