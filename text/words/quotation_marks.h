#ifndef TOKENDROP_TEXT_WORDS_QUOTATION_MARKS_H_
#define TOKENDROP_TEXT_WORDS_QUOTATION_MARKS_H_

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

// Whether the marks of `sentence` may be those of a program, as in name="a",
// print("a") or -m "a".
bool QuotesCode(std::string_view sentence);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_WORDS_QUOTATION_MARKS_H_
