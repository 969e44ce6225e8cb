#ifndef TOKENDROP_TEXT_WORDS_ENGLISH_WORDS_H_
#define TOKENDROP_TEXT_WORDS_ENGLISH_WORDS_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace tokendrop {

// What a carelessly typed English word stands for.
struct EnglishWord {
  enum Kind : uint8_t {
    kUnmarked,  // It lacks its apostrophe or capital: "dont".
    kChat,      // A short form that means nothing else: "ppl".
    kDoubtful,  // One that careful text may use as a name or a symbol: "u".
  };

  std::string_view standard;
  Kind kind;
};

// `typed` is in lower case.
std::optional<EnglishWord> FindEnglishWord(std::string_view typed);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_WORDS_ENGLISH_WORDS_H_
