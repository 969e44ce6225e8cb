#ifndef TOKENDROP_TEXT_WORDS_QUOTATION_MARKS_H_
#define TOKENDROP_TEXT_WORDS_QUOTATION_MARKS_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace tokendrop {

struct QuotationMarks {
  struct Pair {
    std::string open;
    std::string close;
  };

  Pair outer;  // Empty for a language that is not known.

  // For a quotation inside another. Without them, single marks are left alone.
  Pair inner;

  bool has_spaces = false;  // As in « oui ».

  // By ICU's data for `code`, such as "de" or "zh-Hant".
  static QuotationMarks Of(const std::string& code);
};

// `sentence` with `marks` in the place of any others. A quotation may begin or
// end outside it. Apostrophes and the signs for inches stay:
//
//   Er sagte "nimm den 'neuen' mit" und kauft's in 27".
//   Er sagte „nimm den ‚neuen‘ mit“ und kauft's in 27".
std::string Requote(std::string_view sentence, const QuotationMarks& marks);

// What the marks of a sentence are for.
enum class Quoting : uint8_t {
  kProse,
  kCode,   // As in name="a" or echo "a". A command counts even with no marks.
  kSigns,  // As in `Next »` or `Remove the " there`.
};

Quoting QuotingOf(std::string_view sentence);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_WORDS_QUOTATION_MARKS_H_
