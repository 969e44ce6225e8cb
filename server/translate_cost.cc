#include "server/translate_cost.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "base/segmentation.h"
#include "text/message/message.h"

namespace tokendrop {
namespace {

// A code with one sign takes half as much as a tag or an entity, which has two.
constexpr int64_t kMostSigns = 2 * kMaxCodes;

// About the most spans and tags in `text`: each has a sign, or is not ASCII.
int64_t MostMasks(std::string_view text, const TextOptions& options) {
  if (!options.keep.empty())
    return std::min<int64_t>(std::ssize(text), kMostSigns);
  if (!options.protect && options.markup == Markup::kNone) return 0;
  const int64_t signs = std::ranges::count_if(text, [](char c) {
    return (c & 0xc0) == 0xc0 || c == '\t' ||
           (absl::ascii_ispunct(c) && c != '.' && c != ',');
  });
  return std::min<int64_t>(signs, kMostSigns);
}

// A text is held as it came, as a copy and as tokens. Each of its translations
// is held in parts, whole, in the response and as that leaves.
int64_t BytesForAByte(const TranslateOptions& options) {
  return 10 + 6 * options.search.n_best;
}

// What the sentences and the masks of `text` take besides.
int64_t BytesForParts(std::string_view text, const TranslateOptions& options) {
  const int64_t for_a_sentence = 750 + 250 * options.search.n_best;
  constexpr int64_t kForAText = 800;
  constexpr int64_t kForAMask = 500;
  const auto sentences = static_cast<int64_t>(
      options.text.split_sentences ? MostSentences(text) : 1);
  return kForAText + for_a_sentence * sentences +
         kForAMask * MostMasks(text, options.text);
}

}  // namespace

bool IsQuickToStart(const v1::TranslateRequest& request) {
  return IsSmall(request.ByteSizeLong(), request.texts_size(),
                 request.options().beam()) &&
         request.options().keep().empty();
}

absl::Status ReserveFor(const v1::TranslateRequest& request,
                        const TranslateOptions& options,
                        WorkBudget::Share& share) {
  TD_RETURN_IF_ERROR(Validate(options));
  constexpr int64_t kForAThread = 1 << 20;
  int64_t bytes =
      kForAThread +
      BytesForAByte(options) * static_cast<int64_t>(request.ByteSizeLong());
  TD_RETURN_IF_ERROR(share.Resize(bytes));
  for (const std::string& text : request.texts())
    bytes += BytesForParts(text, options);
  return share.Resize(bytes);
}

int64_t BytesToTranslate(absl::Span<const std::string> texts,
                         const TranslateOptions& options) {
  int64_t bytes = 0;
  for (const std::string& text : texts) {
    bytes += BytesForAByte(options) * std::ssize(text) +
             BytesForParts(text, options);
  }
  return bytes;
}

}  // namespace tokendrop
