#ifndef TOKENDROP_TEXT_WORDS_BOUNDARIES_H_
#define TOKENDROP_TEXT_WORDS_BOUNDARIES_H_

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tokendrop {

// As SplitSentences, for text in which a sentence may start in lower case, with
// a digit, or with no space after the stop. Initials, abbreviations in capitals
// and a "!" inside a quotation end none.
std::vector<std::string_view> SplitCarelessText(
    std::string_view text, const std::string& language,
    const std::function<bool()>& stop = {});

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_WORDS_BOUNDARIES_H_
