#ifndef TOKENDROP_TEXT_MESSAGE_SYNTAXES_H_
#define TOKENDROP_TEXT_MESSAGE_SYNTAXES_H_

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "text/message/message.h"

// What each syntax offers to the parser and the writer of messages: a scanner,
// which finds its codes and escapes in a text, and a way to escape new text.
namespace tokendrop {

// A code, or with the kind kText an escape, by its place in the scanned text.
struct Lexeme {
  // The stretch of it that becomes a Branch. Its tail runs to the next lead.
  struct Inner {
    Branch::Kind kind = Branch::kSelect;
    size_t lead = 0;
    size_t begin = 0;
    size_t end = 0;
    std::vector<Lexeme> lexemes;
  };

  size_t begin = 0;
  size_t end = 0;
  Part::Kind kind = Part::kMark;
  std::string text;  // What an escape reads as. A code's name, if not itself.
  size_t opened_at = 0;  // Of a kClose: the `begin` of its kOpen, or its own.
  Part::Order order = Part::kFree;
  bool is_link = false;
  std::vector<Inner> inner;
};

// Finds the partners of closing codes by their names.
class OpenPairs {
 public:
  void Open(std::string_view name, size_t at) {
    open_[std::string(name)].push_back(at);
  }

  // Where the last open pair of that name began, or else `at`.
  size_t Close(std::string_view name, size_t at) {
    const auto found = open_.find(name);
    if (found == open_.end() || found->second.empty()) return at;
    at = found->second.back();
    found->second.pop_back();
    return at;
  }

 private:
  std::map<std::string, std::vector<size_t>, std::less<>> open_;
};

// One scanner's work on one text.
struct Scan {
  // Escapes of outer syntaxes are undone in it, and U+FFFC stands for each of
  // their codes.
  std::string_view text;

  Message::Layer* layer = nullptr;
  size_t room = 0;  // How many more lexemes there may be.
  bool is_full = false;
  std::vector<Lexeme> lexemes;  // In order, and apart.
  std::map<std::string, std::string, std::less<>> decoded;  // Entities.

  void Add(Lexeme lexeme) { Add(std::move(lexeme), lexemes); }
  void Add(Lexeme lexeme, std::vector<Lexeme>& list) {
    is_full = room == 0;
    if (is_full) return;
    --room;
    list.push_back(std::move(lexeme));
  }
};

// Where new text is written.
struct Surroundings {
  bool in_cdata = false;
  bool in_plural = false;
  bool in_attribute = false;
  bool is_first = false;  // Of the whole message.
  bool is_last = false;
};

absl::Status ScanXml(Scan& scan);  // For kXml and kXliff.
std::string EscapeXml(std::string_view text, const Surroundings& around);

absl::Status ScanHtml(Scan& scan);
bool LooksLikeHtml(std::string_view text);
std::string EscapeHtml(std::string_view text, const Surroundings& around);

// Whether `code` is a template's condition, loop or comment, as "{% else %}"
// is. The words on its two sides are not shown together, so it is a kBreak.
bool IsTemplateLogic(std::string_view code);

// Adds the entities of XML or HTML between two offsets to `list`.
void ScanEntities(Scan& scan, size_t begin, size_t end,
                  std::vector<Lexeme>& list);

absl::Status ScanPrintf(Scan& scan);  // For kPrintf and kPrintfInOrder.
absl::Status ScanBraces(Scan& scan);

// `conversion` as one that names its arguments, which start at `next`. Moves
// `next` past them.
std::string Numbered(std::string_view conversion, int& next);

absl::Status ScanIcu(Scan& scan);
bool LooksLikeIcu(std::string_view text);
std::string EscapeIcu(std::string_view text, const Surroundings& around);

// Readies the choices among `parts` for translation into `language`, which may
// be empty. Codes with an id below `first_id` are an outer syntax's. Returns
// whether the parts would now be written otherwise.
bool RearrangeChoices(std::vector<Part>& parts, const std::string& language,
                      int first_id);

absl::Status ScanLines(Scan& scan);
absl::Status ScanAccessKey(Scan& scan);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_MESSAGE_SYNTAXES_H_
