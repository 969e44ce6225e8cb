#ifndef TOKENDROP_EVAL_METRICS_METRIC_TOKENIZER_H_
#define TOKENDROP_EVAL_METRICS_METRIC_TOKENIZER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "core/names.h"

namespace tokendrop {

// sacreBLEU's tokenizers, under its names.
enum class MetricTokenizer : uint8_t { k13a, kZh, kIntl, kChar, kNone };
inline constexpr EnumNames<MetricTokenizer, 5> kMetricTokenizerNames{
    "tokenizer", {"13a", "zh", "intl", "char", "none"}};

// White space as Python's str.split sees it, which is where sacreBLEU splits.
bool IsPythonSpace(char32_t c);

// Splits `text` into the tokens that sacreBLEU 2.6 counts.
std::vector<std::u32string> TokenizeForMetric(std::string_view text,
                                              MetricTokenizer tokenizer);

// `zh` for Chinese, where `13a` takes a whole clause for one word, and else
// `13a`. Goes by `target_language`, or if that is empty by the script of
// `references`.
MetricTokenizer ChooseTokenizer(std::string_view target_language,
                                absl::Span<const std::string> references);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_METRICS_METRIC_TOKENIZER_H_
