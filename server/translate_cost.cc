#include "server/translate_cost.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/segmentation.h"
#include "text/message/message.h"

namespace tokendrop {
namespace {

// A code with one sign takes half as much as a tag or an entity, which has two.
constexpr int64_t kMostSigns = 2 * kMaxCodes;

// About the most spans and tags in `text`: each has a sign. Beyond ASCII,
// symbols and emoji start with these two bytes.
int64_t MostMasks(std::string_view text, const TextOptions& options) {
  if (!options.keep.empty())
    return std::min<int64_t>(std::ssize(text), kMostSigns);
  if (!options.protect && options.markup == Markup::kNone) return 0;
  const int64_t signs = std::ranges::count_if(text, [](char c) {
    return c == '\xe2' || c == '\xf0' || c == '\t' ||
           (absl::ascii_ispunct(c) && c != '.' && c != ',');
  });
  return std::min<int64_t>(signs, kMostSigns);
}

// The branches of ICU's choices are copied as a translation is put together.
int64_t MostBranches(std::string_view text) {
  if (!absl::StrContains(text, "plural") && !absl::StrContains(text, "select"))
    return 0;
  return std::min<int64_t>(std::ranges::count(text, '{'), kMostSigns);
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
  constexpr int64_t kForABranch = 800;
  const auto sentences = static_cast<int64_t>(
      options.text.split_sentences ? MostSentences(text) : 1);
  return kForAText + for_a_sentence * sentences +
         kForAMask * MostMasks(text, options.text) +
         kForABranch * MostBranches(text);
}

}  // namespace

bool IsQuickToStart(const v1::TranslateRequest& request) {
  return IsSmall(request.ByteSizeLong(), request.texts_size(),
                 request.options().beam()) &&
         request.options().keep().empty();
}

absl::StatusOr<int64_t> ReserveFor(const v1::TranslateRequest& request,
                                   const TranslateOptions& options,
                                   WorkBudget::Share& share) {
  TD_RETURN_IF_ERROR(Validate(options));
  int64_t bytes =
      kBytesOfAThread +
      BytesForAByte(options) * static_cast<int64_t>(request.ByteSizeLong());
  TD_RETURN_IF_ERROR(share.Resize(bytes));
  for (const std::string& text : request.texts())
    bytes += BytesForParts(text, options);
  TD_RETURN_IF_ERROR(share.Resize(bytes));
  return bytes;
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

HeapMeter::Growth GrowthInTranslation(const TranslateOptions& options) {
  return {.of_now = 1.5 + 0.5 * options.search.n_best, .of_peak = 1.5};
}

}  // namespace tokendrop
