#include "train/data/text_noise.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "text/spans.h"

namespace tokendrop {
namespace {

constexpr size_t kMostLevels = 64;

std::vector<std::string_view> SpanTexts(std::string_view text) {
  std::vector<std::string_view> texts;
  for (const Span& span : FindSpans(text)) texts.push_back(span.In(text));
  return texts;
}

bool KeepsSpans(std::string_view clean, std::string_view noisy) {
  const std::vector<std::string_view> after = SpanTexts(noisy);
  auto next = after.begin();
  for (const std::string_view span : SpanTexts(clean)) {
    next = std::find(next, after.end(), span);
    if (next == after.end()) return false;
    ++next;
  }
  return true;
}

TextUnits WordsOutsideSpans(std::string_view text) {
  TextUnits words = WordUnits(text);
  for (const Span& span : FindSpans(words.text)) {
    std::erase_if(words.units, [&](const TextUnits::Unit& word) {
      return word.begin < span.end && span.begin < word.begin + word.size;
    });
  }
  return words;
}

}  // namespace

absl::StatusOr<std::vector<NoiseLevel>> ParseNoise(
    absl::Span<const std::string> texts) {
  std::vector<NoiseLevel> levels;
  if (texts.size() == 1 && texts[0] == "none") return levels;
  for (const std::string& text : texts) {
    const std::vector<std::string_view> parts =
        absl::StrSplit(text, absl::MaxSplits('=', 1));
    NoiseLevel& level = levels.emplace_back();
    TD_ASSIGN_OR_RETURN(level.kind,
                        About("--noise", NoiseKind::Parse(parts[0])));
    level.rate = level.kind.HitsLines() ? 1 : 0.1;
    if (parts.size() > 1 && !absl::SimpleAtod(parts[1], &level.rate))
      return Invalid("--noise ", text, ": the rate is not a number");
  }
  return levels;
}

std::string NoiseName(absl::Span<const NoiseLevel> levels) {
  if (levels.empty()) return "none";
  return absl::StrJoin(levels, ",", [](std::string* out, NoiseLevel level) {
    absl::StrAppend(out, level.kind.name, "=", level.rate);
  });
}

absl::Status Validate(const TextNoiseOptions& options) {
  if (options.levels.size() > kMostLevels)
    return Invalid("--noise lists more than ", kMostLevels, " kinds");
  for (const auto& [kind, rate] : options.levels) {
    TD_RETURN_IF_ERROR(CheckRange("a rate of --noise", rate, 0.0, 1.0));
    if (kind.need() == NoiseKind::Need::kTwin)
      return Invalid("--noise ", kind.name, " is for evaluations only");
    if (kind.need() == NoiseKind::Need::kMisspellings &&
        options.lists->misspellings.spellings().empty())
      return Invalid("--noise ", kind.name, " needs --misspellings");
  }
  TD_RETURN_IF_ERROR(CheckRange("--noise-share", options.share, 0.0, 1.0));
  return CheckRange("--repair-share", options.repair_share, 0.0, 1.0);
}

TextNoise::TextNoise(TextNoiseOptions options, const Vocabularies& vocabularies,
                     const std::string& language)
    : options_(std::move(options)),
      tokenizer_(vocabularies.source),
      repair_(vocabularies, language) {
  options_.lists = std::make_shared<WordLists>(options_.lists->For(language));
}

// The kinds of noise that hit any unit know no spans. They are kept off them,
// and a change that still reaches one, as a deleted neighbour can, is left out.
std::string TextNoise::Apply(std::string text, Random& random) const {
  bool changed = false;
  const auto adopt = [&](std::string noisy) {
    if (noisy == text || !KeepsSpans(text, noisy)) return;
    text = std::move(noisy);
    changed = true;
  };
  for (const auto& [kind, rate] : options_.levels) {
    if (random.Uniform() >= options_.share) continue;
    const TextUnits words = kind.target() != NoiseKind::Target::kUnits
                                ? WordUnits(text)
                                : WordsOutsideSpans(text);
    adopt(AddNoise(words, kind, rate, {.seed = random.Next()},
                   {.lists = options_.lists.get()})
              .text);
  }
  if (changed && random.Uniform() < options_.repair_share) adopt(repair_(text));
  return text;
}

std::vector<TokenId> TextNoise::Apply(absl::Span<const TokenId> clean,
                                      int max_length, Random& random) const {
  // SentencePiece writes an unknown piece as a double question mark.
  const std::string text = absl::StrReplaceAll(
      tokenizer_->Decode(clean.first(clean.size() - 1)), {{"\u2047", "<unk>"}});
  const std::string noisy = Apply(text, random);
  if (noisy == text) return {clean.begin(), clean.end()};
  std::vector<TokenId> ids = tokenizer_->Encode(noisy);
  if (ids.empty() || std::ssize(ids) >= max_length)
    return {clean.begin(), clean.end()};
  ids.push_back(clean.back());
  return ids;
}

}  // namespace tokendrop
