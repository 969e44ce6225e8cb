#ifndef TOKENDROP_EVAL_METRICS_METRIC_TOKENIZER_H_
#define TOKENDROP_EVAL_METRICS_METRIC_TOKENIZER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "base/names.h"

namespace tokendrop {

// sacreBLEU's tokenizers, under its names, and `icu`: the words of SplitWords,
// which dictionaries find in scripts that have no spaces.
enum class MetricTokenizer : uint8_t { k13a, kZh, kIntl, kChar, kNone, kIcu };
inline constexpr EnumNames<MetricTokenizer, 6> kMetricTokenizerNames{
    "tokenizer", {"13a", "zh", "intl", "char", "none", "icu"}};

// White space as Python's str.split sees it, which is where sacreBLEU splits.
bool IsPythonSpace(char32_t c);

// Splits `text` into the tokens that sacreBLEU 2.6 counts.
std::vector<std::u32string> TokenizeForMetric(std::string_view text,
                                              MetricTokenizer tokenizer);

// `13a`, but where that would take a whole clause or phrase for one word: `zh`
// for Chinese, `char` for Korean, and `icu` for Japanese, Thai, Khmer, Lao,
// Burmese and Tibetan. Goes by `target_language` if it is one of these, and
// else by the script of `references`.
MetricTokenizer ChooseTokenizer(std::string_view target_language,
                                absl::Span<const std::string> references);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_METRICS_METRIC_TOKENIZER_H_
