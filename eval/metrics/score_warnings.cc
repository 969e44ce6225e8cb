#include "eval/metrics/score_warnings.h"

#include "absl/strings/str_cat.h"
#include "base/unicode.h"

namespace tokendrop {

std::optional<std::string> NoFourGramWarning(const BleuCounts& counts) {
  if (counts.totals[kBleuOrder - 1] > 0) return std::nullopt;
  return "no translation has four tokens, so there is no 4-gram, and BLEU and "
         "CONSIS are 0; see chrF, or choose a tokenizer that fits the script";
}

void TokenizedLines::Add(std::string_view output) {
  ++lines;
  if (TrimBlank(output).ends_with(" .")) ++tokenized;
}

std::optional<std::string> TokenizedLines::Warning(
    const BleuOptions& options) const {
  if (options.multi_bleu || (tokenized < 100 && 2 * tokenized <= lines)) {
    return std::nullopt;
  }
  return absl::StrCat(tokenized, " of ", lines,
                      " lines end in a tokenized period (' .'); it looks like "
                      "you forgot to detokenize the output, which may hurt the "
                      "score");
}

void RomanianSpelling::Add(std::string_view text) {
  constexpr std::u32string_view kCedillas = U"şţŞŢ";
  constexpr std::u32string_view kCommas = U"șțȘȚ";
  for (const char32_t c : ToUtf32(text)) {
    if (kCedillas.find(c) != std::u32string_view::npos) ++cedillas;
    if (kCommas.find(c) != std::u32string_view::npos) ++commas;
  }
}

RomanianSpelling& RomanianSpelling::operator+=(const RomanianSpelling& other) {
  cedillas += other.cedillas;
  commas += other.commas;
  return *this;
}

std::optional<std::string> SpellingWarning(const RomanianSpelling& outputs,
                                           const RomanianSpelling& references) {
  const auto ours = static_cast<int64_t>(outputs.cedillas - outputs.commas);
  const auto theirs =
      static_cast<int64_t>(references.cedillas - references.commas);
  if (ours == 0 || theirs == 0 || (ours > 0) == (theirs > 0)) {
    return std::nullopt;
  }
  const auto form = [](int64_t lead) {
    return lead > 0 ? "ş and ţ (cedilla)" : "ș and ț (comma below)";
  };
  return absl::StrCat("the translations write ", form(ours),
                      " but the references ", form(theirs),
                      "; these never match, which lowers the scores");
}

}  // namespace tokendrop
