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

// One translation of each segment so far.
struct Combination {
  float score_sum = 0;
  size_t before = 0;  // Its place among the previous segment's combinations.
  size_t choice = 0;  // Its place among this segment's translations.
};

// The best `count` ways to follow one of `before` with one of `translations`.
std::vector<Combination> Combine(const std::vector<Combination>& before,
                                 const std::vector<Alternative>& translations,
                                 size_t count) {
  std::vector<Combination> all;
  for (size_t b = 0; b < before.size(); ++b) {
    for (size_t t = 0; t < translations.size(); ++t) {
      all.push_back({before[b].score_sum + translations[t].score, b, t});
    }
  }
  std::ranges::stable_sort(all, std::greater(), &Combination::score_sum);
  return {all.begin(),
          all.begin() + std::min<ptrdiff_t>(count, std::ssize(all))};
}

}  // namespace

absl::StatusOr<TextBatch> TextBatch::Create(
    const Model& model, absl::Span<const std::string> sources,
    const SearchOptions& options, const CallContext& call) {
  TD_RETURN_IF_ERROR(CheckCall(sources, options, call));
  const Tokenizer& tokenizer = *model.vocabularies.source;
  TD_RETURN_IF_ERROR(tokenizer.CheckLanguageTags(sources));
  TD_ASSIGN_OR_RETURN(const Prompt prompt, model.PromptFor(options.direction));
  TextBatch batch(model, options);
  batch.source_language_ = prompt.direction.source;
  batch.prompt_ = EncodePrompt(prompt, model.vocabularies);
  if (2 * std::ssize(batch.prompt_.prefix) > model.config.max_source_length)
    return Invalid("the model's prefix takes over half of its longest source");
  for (const std::string& source : sources) {
    batch.AddText(source, call);
    TD_RETURN_IF_ERROR(call.Check());
  }
  batch.by_length_.resize(batch.segments_.size());
  std::iota(batch.by_length_.begin(), batch.by_length_.end(), 0);
  std::ranges::stable_sort(batch.by_length_, std::greater(), [&](size_t i) {
    return batch.segments_[i].source.size();
  });
  return batch;
}

void TextBatch::AddText(std::string_view source, const CallContext& call) {
  Text& text = texts_.emplace_back(Text{.tag = prompt_.prefix});
  const Tokenizer& tokenizer = *model_->vocabularies.source;
  if (const std::string_view tag = tokenizer.LanguageTag(source);
      !tag.empty()) {
    text.tag = tokenizer.Encode(tag);
    source.remove_prefix(tag.data() + tag.size() - source.data());
    if (source.starts_with(' ')) source.remove_prefix(1);
  }
  if (IsBlank(source)) return;
  if (!options_.split_sentences) {
    std::string_view rest = TrimBlank(source);
    AddPart(rest, rest, text, call);
    return;
  }
  std::string_view rest = source;
  for (const std::string_view sentence : SplitSentences(
           source, source_language_, [&call] { return !call.Check().ok(); })) {
    AddPart(sentence, rest, text, call);
  }
  text.gap_after = rest;
}

void TextBatch::AddPart(std::string_view part, std::string_view& rest,
                        Text& text, const CallContext& call) {
  const Tokenizer& tokenizer = *model_->vocabularies.source;
  const size_t most = model_->config.max_source_length;
  // No piece is this long, so a longer part is cut without being encoded.
  constexpr size_t kMostBytesAPiece = 64;
  for (std::vector<std::string_view> pending = {part};
       !pending.empty() && call.Check().ok();) {
    part = TrimBlank(pending.back());
    pending.pop_back();
    if (part.empty()) continue;
    std::vector<TokenId> ids;
    const bool may_fit = part.size() <= most * kMostBytesAPiece;
    if (may_fit) ids = tokenizer.Encode(part);
    ids.insert(ids.begin(), text.tag.begin(), text.tag.end());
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

BeamOptions TextBatch::BeamFor(size_t source_tokens) const {
  const int max_length = options_.max_length > 0
                             ? options_.max_length
                             : 3 * static_cast<int>(source_tokens) + 10;
  return {.width = options_.beam,
          .max_length = std::min(max_length + (prompt_.first >= 0 ? 1 : 0),
                                 model_->config.max_positions),
          .n_best = options_.n_best,
          .length_penalty = static_cast<float>(options_.length_penalty),
          .no_repeat_ngram = options_.no_repeat_ngram,
          .first = prompt_.first};
}

SearchTask TextBatch::Task(size_t i) const {
  const std::vector<TokenId>& source = segments_[by_length_[i]].source;
  return {.source = source, .beam = BeamFor(source.size())};
}

SearchLoad TextBatch::Load(size_t i) const {
  const std::vector<TokenId>& source = segments_[by_length_[i]].source;
  return SearchLoad::Of(std::ssize(source), BeamFor(source.size()));
}

void TextBatch::SetResult(size_t i, absl::Span<const Hypothesis> hypotheses) {
  Segment& segment = segments_[by_length_[i]];
  segment.ended = hypotheses[0].ended;
  for (const Hypothesis& hypothesis : hypotheses) {
    const std::string text =
        model_->vocabularies.target->Decode(hypothesis.ids);
    segment.translations.push_back(
        {std::string(TrimBlank(text)), hypothesis.score});
  }
}

Translation TextBatch::Assemble(const Text& text,
                                absl::Span<const Segment> segments) const {
  if (segments.empty()) return {.finish_reason = FinishReason::kEmptySource};
  std::vector<std::vector<Combination>> best = {{Combination{}}};
  for (const Segment& segment : segments) {
    best.push_back(Combine(best.back(), segment.translations, options_.n_best));
  }
  std::vector<Alternative> ranked(best.back().size());
  std::vector<size_t> choices(segments.size());
  for (size_t rank = 0; rank < ranked.size(); ++rank) {
    for (size_t s = segments.size(), at = rank; s > 0;
         at = best[s--][at].before) {
      choices[s - 1] = best[s][at].choice;
    }
    std::string& joined = ranked[rank].text;
    for (size_t s = 0; s < segments.size(); ++s) {
      const std::string& part = segments[s].translations[choices[s]].text;
      joined += Joint(joined, segments[s].gap_before, part);
      joined += part;
    }
    joined += text.gap_after;
    ranked[rank].score =
        best.back()[rank].score_sum / static_cast<float>(segments.size());
  }
  const bool ended = std::ranges::all_of(segments, &Segment::ended);
  return {
      .text = std::move(ranked[0].text),
      .score = ranked[0].score,
      .finish_reason = ended ? FinishReason::kEnd : FinishReason::kLengthLimit,
      .source_was_cut = text.was_cut,
      .alternatives = {ranked.begin() + 1, ranked.end()}};
}

std::vector<Translation> TextBatch::Assemble() const {
  std::vector<Translation> translations;
  translations.reserve(texts_.size());
  absl::Span<const Segment> rest = segments_;
  for (const Text& text : texts_) {
    translations.push_back(Assemble(text, rest.first(text.segments)));
    rest.remove_prefix(text.segments);
  }
  return translations;
}

}  // namespace tokendrop
