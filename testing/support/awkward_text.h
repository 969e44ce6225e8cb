#ifndef TOKENDROP_TESTING_SUPPORT_AWKWARD_TEXT_H_
#define TOKENDROP_TESTING_SUPPORT_AWKWARD_TEXT_H_

#include <iterator>
#include <string>

#include "base/random.h"
#include "base/unicode.h"

namespace tokendrop {

// Valid UTF-8 of up to `most` parts: words, markers, odd spaces, any character.
inline std::string AwkwardText(Random& random, size_t most) {
  constexpr const char* kParts[] = {
      " ",       " ",      " ",      "dog",    "The ",        ". ",
      "Dr. ",    "? ",     "3.5",    "<unk>",  "<unk",        "<pad>",
      ">>ron<<", "\n",     "\r",     "\t",     "\f",          "\u0085",
      "\u2028",  "\u200b", "\u3000", "\ufeff", "\u00a0",      "\u0301",
      "ș",       "门开了", "。",     "🎉",     "👩‍🔬", "\u2581",
      "\"",      "-",      "Straße", "שלום",   "नमस्ते"};
  std::string text;
  for (size_t left = random.Below(most + 1); left > 0; --left) {
    if (random.Below(12) > 0) {
      text += kParts[random.Below(std::size(kParts))];
    } else if (const auto c = static_cast<char32_t>(1 + random.Below(0x1ffff));
               c < 0xd800 || c > 0xdfff) {
      AppendUtf8(c, text);
    }
  }
  return text;
}

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_AWKWARD_TEXT_H_
