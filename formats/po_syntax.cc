#include "formats/po_syntax.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace tokendrop {
namespace {

// A keyword, which strings follow, or a comment.
struct PoField {
  std::string_view word;
  char letter;
  std::string_view next;     // The letters of those that may come after it.
  bool is_previous = false;  // Whether its line starts with "#|".
};

// The first is also the state at the start. "$" is the end of the file.
constexpr PoField kPoFields[] = {
    {"#", '#', "$#dCIci"},       {"domain", 'd', "$#dCIci"},
    {"msgctxt", 'C', "I", true}, {"msgid_plural", 'P', "ci", true},
    {"msgid", 'I', "Pci", true}, {"msgctxt", 'c', "i"},
    {"msgid_plural", 'p', "n"},  {"msgid", 'i', "ps"},
    {"msgstr", 's', "$#dCIci"},  {"msgstr[N]", 'n', "$#dCIcin"},
};

class PoScanner {
 public:
  explicit PoScanner(std::string_view text) : rest_(text) {}

  // Empty if the syntax is right.
  std::string FindFault() {
    for (SkipSpace(); !rest_.empty(); SkipSpace()) {
      const int64_t line = line_;
      const std::string fault =
          rest_.starts_with('"') ? TakeString() : TakeField();
      if (!fault.empty()) return At(line, fault);
      last_line_ = line;
    }
    const std::string fault = CheckNext('$');
    return fault.empty() ? "" : At(last_line_, fault);
  }

 private:
  static std::string At(int64_t line, std::string_view fault) {
    return absl::StrCat("line ", line, " is not valid PO: ", fault);
  }

  // A backslash at the end of a line joins the next one to it, anywhere.
  void SkipJoins() {
    while (absl::ConsumePrefix(&rest_, "\\\n") ||
           absl::ConsumePrefix(&rest_, "\\\r\n"))
      ++line_;
  }

  // Takes a character if `fits` it.
  template <typename Fits>
  bool TakeIf(Fits fits) {
    SkipJoins();
    if (rest_.empty() || !fits(rest_[0])) return false;
    last_ = rest_[0];
    rest_.remove_prefix(1);
    if (last_ == '\n') ++line_;
    return true;
  }

  bool Take(char wanted) {
    return TakeIf([wanted](char c) { return c == wanted; });
  }

  // With the marks of obsolete and of previous lines.
  void SkipSpace() {
    while (true) {
      if (TakeIf(absl::ascii_isspace)) {
        is_previous_ = is_previous_ && last_ != '\n';
        continue;
      }
      PoScanner ahead = *this;
      if (!ahead.Take('#')) return;
      const bool is_obsolete = ahead.Take('~');
      if (ahead.Take('|')) {
        ahead.is_previous_ = true;
      } else if (!is_obsolete) {
        return;
      }
      *this = ahead;
    }
  }

  std::string TakeString() {
    const bool is_second_domain = field_->letter == 'd' && !needs_string_;
    if (field_->letter == '#' || field_->is_previous != is_previous_ ||
        is_second_domain)
      return "a string has no keyword before it";
    // The library never frees a domain's name either.
    constexpr size_t kMostDomainBytes = 255;
    const size_t start = rest_.size();
    Take('"');
    const auto in_line = [](char c) { return c != '\n'; };
    while (TakeIf(in_line)) {
      if (last_ == '"') {
        needs_string_ = false;
        const bool is_too_long =
            field_->letter == 'd' && start - rest_.size() > kMostDomainBytes;
        return is_too_long ? "a domain's name is over the limit of 255 bytes"
                           : "";
      }
      if (last_ == '\\') TakeIf(in_line);
    }
    return "a string does not end in its line";
  }

  // As kPoFields spell it, if it is one of them.
  std::string TakeWord() {
    if (Take('#')) {
      while (TakeIf([](char c) { return c != '\n'; })) {
      }
      Take('\n');  // As in the library, this ends no "#|".
      return "#";
    }
    std::string word;
    while (word.size() < 20 &&
           TakeIf([](char c) { return absl::ascii_isalnum(c) || c == '_'; }))
      word += last_;
    PoScanner ahead = *this;
    ahead.SkipSpace();
    if (word != "msgstr" || !ahead.Take('[')) return word;
    ahead.SkipSpace();
    if (!ahead.TakeIf(absl::ascii_isdigit)) return "";
    while (ahead.TakeIf(absl::ascii_isdigit)) {
    }
    ahead.SkipSpace();
    if (!ahead.Take(']')) return "";
    *this = ahead;
    return "msgstr[N]";
  }

  std::string TakeField() {
    const bool is_previous = is_previous_ && !rest_.starts_with('#');
    const std::string word = TakeWord();
    const auto* found = std::ranges::find_if(kPoFields, [&](const PoField& f) {
      return f.word == word && f.is_previous == is_previous;
    });
    if (found == std::end(kPoFields))
      return "it has text that is no keyword, string or comment";
    std::string fault = CheckNext(found->letter);
    field_ = found;
    needs_string_ = found->letter != '#';
    return fault;
  }

  std::string CheckNext(char letter) const {
    if (needs_string_) return absl::StrCat(field_->word, " has no string");
    if (absl::StrContains(field_->next, letter)) return "";
    if (field_->next.starts_with('$')) return "an entry must start with msgid";
    const auto* usual =
        std::ranges::find(kPoFields, field_->next.back(), &PoField::letter);
    return absl::StrCat(usual->word, " must come after ", field_->word);
  }

  std::string_view rest_;
  char last_ = 0;  // The character that was last taken.
  int64_t line_ = 1;
  int64_t last_line_ = 1;  // Of the last keyword, string or comment.
  bool is_previous_ = false;
  const PoField* field_ = kPoFields;
  bool needs_string_ = false;
};

}  // namespace

absl::Status CheckPoSyntax(std::string_view text) {
  const std::string fault = PoScanner(text).FindFault();
  return fault.empty() ? absl::OkStatus() : Invalid(fault);
}

}  // namespace tokendrop
