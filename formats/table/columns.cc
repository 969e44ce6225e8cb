#include "formats/table/columns.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr size_t kMaxColumns = 1000;
constexpr size_t kMaxNameBytes = 40;

// "source string" for "sourceString".
std::string SpellOut(std::string_view name) {
  std::string words;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && absl::ascii_islower(name[i - 1]) &&
        absl::ascii_isupper(name[i])) {
      words += ' ';
    }
    words += name[i];
  }
  return Lowercase(words);
}

Role RoleOf(std::string_view word) {
  if (IsListed(word, "source src original input msgid")) return Role::kSource;
  if (IsListed(word,
               "target tgt trg reference references ref refs translation "
               "translated msgstr")) {
    return Role::kTarget;
  }
  if (word == "clean") return Role::kClean;
  return word == "noisy" ? Role::kNoisy : Role::kUnknown;
}

// The role of a name that has a word for each, as "noisy source" does.
Role Combine(Role first, Role second) {
  if (first == Role::kNoisy) return first;
  return second == Role::kClean && first != Role::kUnknown ? first : second;
}

}  // namespace

bool IsId(std::string_view cell) {
  if (std::ranges::none_of(ToUtf32(cell), [](char32_t c) {
        return IsLetterOrDigit(c) && c > U'9';
      })) {
    return true;
  }
  if (absl::StrContains(cell, ' ')) return false;
  if (absl::StrContains(cell, "://")) return true;
  if (!std::ranges::all_of(cell, absl::ascii_isgraph)) return false;
  const auto joins = [](char mark, char next) {
    return absl::StrContains("._/@", mark) && absl::ascii_isalpha(next);
  };
  return std::ranges::any_of(cell, absl::ascii_isdigit) ||
         std::ranges::adjacent_find(cell, joins) != cell.end();
}

Column ColumnNamed(std::string_view name) {
  Column column{.name = std::string(TrimBlank(name))};
  if (column.name.size() > kMaxNameBytes) return column;
  const std::string lower = SpellOut(column.name);
  // "id" is Indonesian, but hardly ever as a header.
  if (IsListed(lower, "id no key index #")) return column;
  Column guess = column;
  for (std::string_view word :
       absl::StrSplit(lower, absl::ByAnyChar(" _-:()[]"), absl::SkipEmpty())) {
    // As the country in "German (Austria)".
    const bool in_brackets =
        lower.find('(') < static_cast<size_t>(word.data() - lower.data());
    while (!word.empty() && absl::ascii_isdigit(word.back())) {
      word.remove_suffix(1);
    }
    if (const Role role = RoleOf(word); role != Role::kUnknown) {
      guess.role = Combine(guess.role, role);
    } else if (!guess.language.empty() && word.size() >= 2 &&
               word.size() <= 4 &&
               absl::StartsWith(lower,
                                guess.language + "-" + std::string(word))) {
      guess.language = lower;  // A tag such as "pt-BR".
    } else if (word != "id" && guess.language.empty() &&
               !PrimaryLanguage(word).empty()) {
      guess.language = word;
    } else if (word.size() > 1 && !(in_brackets && !guess.language.empty()) &&
               !IsListed(word,
                         "text sentence segment string term us gb br cn tw")) {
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

absl::StatusOr<size_t> Columns::FindOrAdd(const Column& column) {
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

}  // namespace tokendrop
