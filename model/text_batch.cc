#include "model/text_batch.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "core/segmentation.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

// Where to cut `part` in two: at the space nearest its middle, failing that at
// such a word boundary, and inside one huge word between two characters.
size_t CutPoint(std::string_view part) {
  size_t middle = part.size() / 2;
  while ((part[middle] & 0xc0) == 0x80) --middle;
  const size_t space = part.rfind(' ', middle);
  if (space != std::string_view::npos && space > middle / 2) return space;
  size_t best = 0;
  const auto distance = [middle](size_t at) {
    return std::max(at, middle) - std::min(at, middle);
  };
  for (const std::string_view word : SplitWords(part)) {
    const auto begin = static_cast<size_t>(word.data() - part.data());
    if (distance(begin) < distance(best)) best = begin;
  }
  return best > 0 ? best : middle;
}

// The source's spacing between two segments, unless it is merely its script's
// habit, in which case the target's script decides.
std::string_view Joint(std::string_view before, std::string_view gap,
                       std::string_view after) {
  if ((!gap.empty() && gap != " ") || before.empty() || after.empty()) {
    return gap;
  }
  return IsWrittenWithoutSpaces(LastCharacter(before)) &&
                 IsWrittenWithoutSpaces(FirstCharacter(after))
             ? ""
             : " ";
}

}  // namespace

TextBatch::TextBatch(const Model& model, absl::Span<const std::string> sources,
                     const SearchOptions& options)
    : model_(&model), options_(options) {
  for (const std::string& source : sources) AddText(source);
  by_length_.resize(segments_.size());
  std::iota(by_length_.begin(), by_length_.end(), 0);
  std::ranges::stable_sort(by_length_, std::greater(), [this](size_t i) {
    return segments_[i].source.size();
  });
}

void TextBatch::AddText(std::string_view source) {
  Text& text = texts_.emplace_back();
  if (IsBlank(source)) return;
  if (!options_.split_sentences) {
    std::string_view rest = TrimBlank(source);
    AddPart(rest, rest, text);
    return;
  }
  std::string_view rest = source;
  for (const std::string_view sentence :
       SplitSentences(source, model_->source_language)) {
    AddPart(sentence, rest, text);
  }
  text.gap_after = rest;
}

void TextBatch::AddPart(std::string_view part, std::string_view& rest,
                        Text& text) {
  const Tokenizer& tokenizer = *model_->vocabularies.source;
  const size_t most = model_->config.max_source_length;
  // No piece is this long, so a longer part is cut without being encoded.
  constexpr size_t kMostBytesAPiece = 64;
  for (std::vector<std::string_view> pending = {part}; !pending.empty();) {
    part = TrimBlank(pending.back());
    pending.pop_back();
    if (part.empty()) continue;
    std::vector<TokenId> ids;
    const bool may_fit = part.size() <= most * kMostBytesAPiece;
    if (may_fit) ids = tokenizer.Encode(part);
    if (!may_fit || ids.size() >= most) {
      const size_t cut = CutPoint(part);
      pending.insert(pending.end(), {part.substr(cut), part.substr(0, cut)});
      text.was_cut = true;
      continue;
    }
    ids.push_back(tokenizer.special().end);
    const auto gap = static_cast<size_t>(part.data() - rest.data());
    segments_.push_back({.source = std::move(ids),
                         .gap_before = std::string(rest.substr(0, gap))});
    rest.remove_prefix(gap + part.size());
    ++text.segments;
  }
}

SearchTask TextBatch::Task(size_t i) const {
  const std::vector<TokenId>& source = segments_[by_length_[i]].source;
  return {.source = source,
          .beam = options_.beam,
          .max_length = std::min(3 * static_cast<int>(source.size()) + 10,
                                 model_->config.max_positions)};
}

void TextBatch::SetResult(size_t i, const Hypothesis& hypothesis) {
  Segment& segment = segments_[by_length_[i]];
  segment.translation =
      TrimBlank(model_->vocabularies.target->Decode(hypothesis.ids));
  segment.log_probability = hypothesis.log_probability;
  segment.length = hypothesis.length();
  segment.ended = hypothesis.ended;
}

std::vector<Translation> TextBatch::Assemble() const {
  std::vector<Translation> translations;
  translations.reserve(texts_.size());
  auto segment = segments_.begin();
  for (const Text& text : texts_) {
    Translation& result = translations.emplace_back();
    if (text.segments == 0) {
      result.finish_reason = FinishReason::kEmptySource;
      continue;
    }
    int length = 0;
    for (size_t i = 0; i < text.segments; ++i, ++segment) {
      result.text +=
          Joint(result.text, segment->gap_before, segment->translation);
      result.text += segment->translation;
      result.score += segment->log_probability;
      length += segment->length;
      if (!segment->ended) result.finish_reason = FinishReason::kLengthLimit;
    }
    result.text += text.gap_after;
    result.score /= static_cast<float>(length);
    result.source_was_cut = text.was_cut;
  }
  return translations;
}

}  // namespace tokendrop
