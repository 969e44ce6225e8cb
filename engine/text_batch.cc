#include "engine/text_batch.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/segmentation.h"
#include "base/unicode.h"
#include "engine/join_parts.h"
#include "text/faults.h"
#include "text/handling/parts.h"
#include "text/handling/sentence.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// Where to cut `part` in two: at the space nearest its middle, failing that at
// such a word boundary, and inside one huge word between two characters.
size_t CutPoint(std::string_view part) {
  const size_t middle = StartOfCharacter(part, part.size() / 2);
  const size_t space = part.rfind(' ', middle);
  if (space != std::string_view::npos && space > middle / 2) return space;
  // Finding words is slow, and each half may be cut again.
  constexpr size_t kReach = 256;
  const size_t first =
      StartOfCharacter(part, middle - std::min(middle, kReach));
  const std::string_view near =
      part.substr(first, StartOfCharacter(part, middle + kReach) - first);
  size_t best = first;
  const auto distance = [middle](size_t at) {
    return std::max(at, middle) - std::min(at, middle);
  };
  for (const std::string_view word : SplitWords(near)) {
    const auto begin = static_cast<size_t>(word.data() - part.data());
    if (distance(begin) < distance(best)) best = begin;
  }
  return best > first ? best : middle;
}

absl::StatusOr<TextRules> RulesFor(const Model& model,
                                   const TextOptions& options,
                                   const Direction& direction) {
  const auto rarity_in = [](const Tokenizer& tokenizer) {
    return std::bind_front(&Tokenizer::Rarity, &tokenizer);
  };
  std::shared_ptr<const Glossary> glossary;
  if (!model.glossaries.empty()) {
    TD_ASSIGN_OR_RETURN(glossary,
                        model.languages.Find(model.glossaries, direction));
  }
  return TextRules(options, PrimaryLanguage(CommonCode(direction.source)),
                   Lexicon(rarity_in(*model.vocabularies.source),
                           rarity_in(*model.vocabularies.target)),
                   std::move(glossary));
}

// A text's own tag must agree with the call's target, and a model of several
// targets needs one of the two.
absl::Status CheckTarget(const Model& model, const std::string& target,
                         std::string_view text) {
  if (model.prompts.empty()) return absl::OkStatus();
  const std::string_view tag = model.vocabularies.source->LanguageTag(text);
  if (tag.empty()) {
    if (!target.empty() || !model.languages.usual.target.empty() ||
        IsBlank(text))
      return absl::OkStatus();
    return ChooseDirection(model.languages.directions, {}).status();
  }
  if (target.empty() || MatchLanguage(target, {LanguageOfTag(tag)}))
    return absl::OkStatus();
  return Invalid("it starts with ", tag, ", but the target language is ",
                 target);
}

// How much each word of a translation relies on some words of the source: the
// log-probability that it loses when they are hidden (Li et al., 2019, call it
// the prediction difference).
//
// `translation` was rescored under its own source, and then under each source
// with something hidden. The result has a row for each of those, with a value
// for each token of SplitTokens.
std::vector<std::vector<float>> Reliance(const Hypothesis& translation,
                                         const Tokenizer& tokenizer) {
  const std::vector<std::vector<float>>& scores = translation.rescored;
  if (scores.empty()) return {};
  const absl::Span<const TokenId> ids = translation.ids;
  const std::string text = tokenizer.Decode(ids);
  const std::vector<std::string_view> words = SplitTokens(text);
  std::vector losses(scores.size() - 1, std::vector<float>(words.size()));
  size_t word = 0;
  for (size_t i = 0; i < ids.size() && !words.empty(); ++i) {
    const size_t end = tokenizer.Decode(ids.first(i + 1)).size();
    while (word + 1 < words.size() &&
           OffsetOf(words[word], text) + words[word].size() < end) {
      ++word;
    }
    for (size_t row = 0; row < losses.size(); ++row)
      losses[row][word] += scores[0][i] - scores[row + 1][i];
  }
  return losses;
}

}  // namespace

// One text while it is taken apart.
struct TextBatch::Draft {
  const TextRules* rules;
  MaskedText masked;
  std::string_view rest;  // What no segment covers yet of the masked text.
  Text text;
};

absl::StatusOr<TextBatch> TextBatch::Create(
    const Model& model, absl::Span<const std::string> sources,
    const TranslateOptions& options, const CallContext& call) {
  TD_RETURN_IF_ERROR(CheckCall(sources, options, call));
  const Tokenizer& tokenizer = *model.vocabularies.source;
  TD_RETURN_IF_ERROR(tokenizer.CheckLanguageTags(sources));
  TD_ASSIGN_OR_RETURN(const Prompt prompt, model.PromptFor(options.direction));
  TextBatch batch(model, options);
  batch.prompt_ = EncodePrompt(prompt, model.vocabularies);
  if (2 * std::ssize(batch.prompt_.prefix) > model.config.max_source_length)
    return Invalid("the model's prefix takes over half of its longest source");
  TD_ASSIGN_OR_RETURN(const TextRules rules,
                      RulesFor(model, options.text, prompt.direction));
  // A glossary may be large, and is not needed again.
  batch.options_.text.glossary = std::vector<Term>();
  for (int64_t i = 0; i < std::ssize(sources); ++i) {
    absl::Status status =
        CheckTarget(model, prompt.direction.target, sources[i]);
    if (status.ok()) status = batch.AddText(sources[i], rules, call);
    TD_RETURN_IF_ERROR(call.Check());
    if (!status.ok())
      return WithTextNumber(About(absl::StrCat("text ", i + 1), status), i + 1);
  }
  batch.by_length_.resize(batch.segments_.size());
  std::iota(batch.by_length_.begin(), batch.by_length_.end(), 0);
  std::ranges::stable_sort(batch.by_length_, std::greater(), [&](size_t i) {
    return batch.segments_[i].source.size();
  });
  return batch;
}

absl::Status TextBatch::AddText(std::string_view source, const TextRules& rules,
                                const CallContext& call) {
  Draft draft{.rules = &rules, .text = {.tag = prompt_.prefix}};
  const Tokenizer& tokenizer = *model_->vocabularies.source;
  if (const std::string_view tag = tokenizer.LanguageTag(source);
      !tag.empty()) {
    draft.text.tag = tokenizer.Encode(tag);
    source.remove_prefix(tag.data() + tag.size() - source.data());
    if (source.starts_with(' ')) source.remove_prefix(1);
  }
  if (!options_.text.split_sentences || IsBlank(source))
    source = TrimBlank(source);
  draft.text.source = source;
  TD_ASSIGN_OR_RETURN(draft.masked, MaskText(source, rules, call));
  draft.rest = draft.masked.text;
  for (const std::string_view part :
       SplitParts(draft.masked, rules, options_.text.split_sentences, call)) {
    AddPart(part, draft, call);
  }
  draft.text.gap_after = draft.masked.Copy(draft.rest);
  texts_.push_back(std::move(draft.text));
  return absl::OkStatus();
}

void TextBatch::AddPart(std::string_view part, Draft& draft,
                        const CallContext& call) {
  bool is_whole = true;
  for (std::vector<std::string_view> pending = {part};
       !pending.empty() && call.Check().ok();) {
    part = CoreOf(pending.back(), draft.masked, *draft.rules);
    pending.pop_back();
    if (part.empty() || AddSentence(part, is_whole, draft)) continue;
    is_whole = false;
    const size_t cut = CutPoint(part);
    if (cut == 0) continue;  // One character, which is copied.
    pending.insert(pending.end(), {part.substr(cut), part.substr(0, cut)});
    draft.text.was_cut = true;
  }
}

bool TextBatch::AddSentence(std::string_view core, bool is_whole,
                            Draft& draft) {
  // No piece is this long, so a longer part is cut without being encoded.
  constexpr size_t kMostBytesAPiece = 64;
  if (core.size() > model_->config.max_source_length * kMostBytesAPiece ||
      draft.masked.In(core).size() > kMostMasksInASentence) {
    return false;
  }
  const auto sentence = std::make_shared<const Sentence>(
      core, is_whole, draft.masked, *draft.rules);
  const std::vector<TokenId>& tag = draft.text.tag;
  std::vector<TokenId> ids = Encode(tag, sentence->text());
  if (ids.empty()) return false;
  const auto gap = static_cast<size_t>(core.data() - draft.rest.data());
  segments_.push_back(
      {.source = std::move(ids),
       .tag_size = tag.size(),
       .gap_before = draft.masked.Copy(draft.rest.substr(0, gap)),
       .sentence = sentence->IsPlain() ? nullptr : sentence});
  for (const Sentence::Phrase& phrase : sentence->phrases()) {
    ids = Encode(tag, phrase.words);
    segments_.push_back({.source = ids.empty() ? Encode(tag, "") : ids});
  }
  draft.rest.remove_prefix(gap + core.size());
  draft.text.segments += 1 + sentence->phrases().size();
  return true;
}

std::vector<TokenId> TextBatch::Encode(absl::Span<const TokenId> tag,
                                       std::string_view text) const {
  const Tokenizer& tokenizer = *model_->vocabularies.source;
  std::vector<TokenId> ids = tokenizer.Encode(text);
  ids.insert(ids.begin(), tag.begin(), tag.end());
  ids.push_back(tokenizer.special().end);
  if (std::ssize(ids) > model_->config.max_source_length) ids.clear();
  return ids;
}

// Most translations hold their spans and terms unasked. The others are searched
// for again, under constraint.
bool TextBatch::Revise(const Segment& segment, const Hypothesis& best,
                       SearchTask& task) const {
  const Tokenizer& target = *model_->vocabularies.target;
  BeamOptions& beam = task.beam;
  for (const std::string& text :
       segment.sentence->Demands(target.Decode(best.ids))) {
    std::vector<TokenId> ids = target.Encode(text);
    if (ids.empty() || beam.phrases.size() == kMaxPhrases ||
        std::ranges::count(ids, target.special().unknown) > 0)
      continue;
    beam.search.max_length +=
        options_.search.max_length > 0 ? 0 : static_cast<int>(ids.size());
    beam.phrases.push_back(std::move(ids));
  }
  if (beam.phrases.empty()) return false;
  segment.was_revised = true;
  beam.search.max_length =
      std::min(beam.search.max_length, model_->config.max_positions);
  beam.continues_word = [&target](TokenId id) {
    return IsInWord(FirstCharacter(target.Piece(id)));
  };
  // Hypotheses at different stages share the beam.
  constexpr int kLeastWidth = 6;
  beam.search.beam = std::max(beam.search.beam, kLeastWidth);
  std::vector<TokenId> source =
      Encode(absl::MakeConstSpan(segment.source).first(segment.tag_size),
             segment.sentence->text_with_terms());
  if (!source.empty()) task.source = std::move(source);
  return true;
}

BeamOptions TextBatch::BeamFor(size_t source_tokens) const {
  SearchOptions search = options_.search;
  if (search.max_length == 0)
    search.max_length = 3 * static_cast<int>(source_tokens) + 10;
  search.max_length = std::min(search.max_length + (prompt_.first >= 0 ? 1 : 0),
                               model_->config.max_positions);
  return {.search = search, .first = prompt_.first};
}

SearchTask TextBatch::Task(size_t i) const {
  const Segment& segment = segments_[by_length_[i]];
  SearchTask task{.source = segment.source,
                  .beam = BeamFor(segment.source.size())};
  if (segment.sentence == nullptr) return task;
  task.revise = std::bind_front(&TextBatch::Revise, this, std::cref(segment));
  const auto tag = absl::MakeConstSpan(segment.source).first(segment.tag_size);
  for (const Sentence::Phrase& phrase : segment.sentence->phrases()) {
    if (task.rescore_under.empty()) task.rescore_under = {segment.source};
    const std::vector<TokenId> ids = Encode(tag, phrase.sentence_without);
    task.rescore_under.push_back(ids.empty() ? segment.source : ids);
  }
  return task;
}

SearchLoad TextBatch::Load(size_t i) const {
  const std::vector<TokenId>& source = segments_[by_length_[i]].source;
  return SearchLoad::Of(std::ssize(source), BeamFor(source.size()));
}

void TextBatch::SetResult(size_t i, absl::Span<const Hypothesis> hypotheses) {
  Segment& segment = segments_[by_length_[i]];
  segment.ended = hypotheses[0].ended;
  segment.reliance = Reliance(hypotheses[0], *model_->vocabularies.target);
  for (const Hypothesis& hypothesis : hypotheses) {
    const std::string text =
        model_->vocabularies.target->Decode(hypothesis.ids);
    segment.translations.push_back(
        {std::string(TrimBlank(text)), hypothesis.score});
  }
}

Translation TextBatch::Assemble(const Text& text,
                                absl::Span<const Segment> segments) const {
  if (text.source.empty()) return {.finish_reason = FinishReason::kEmptySource};
  std::vector<TranslatedPart> parts;
  std::vector<Warning> doubts;
  bool ended = true;
  for (size_t s = 0; s < segments.size();) {
    const Segment& segment = segments[s++];
    ended = ended && segment.ended;
    TranslatedPart& part = parts.emplace_back(
        TranslatedPart{segment.gap_before, segment.translations});
    if (segment.sentence == nullptr) continue;
    AddWarnings(segment.sentence->Doubts(segment.translations[0].text,
                                         segment.was_revised),
                doubts);
    std::vector<std::string> phrases;
    while (phrases.size() < segment.sentence->phrases().size())
      phrases.push_back(segments[s++].translations[0].text);
    absl::Span<const std::vector<float>> reliance = segment.reliance;
    for (Alternative& translation : part.translations) {
      translation.text = segment.sentence->Restore(translation.text, phrases,
                                                   std::exchange(reliance, {}));
    }
  }
  std::vector<Alternative> ranked =
      JoinParts(parts, text.gap_after, options_.search.n_best);
  std::vector<Warning> warnings = FindFaults(text.source, ranked[0].text);
  AddWarnings(doubts, warnings);
  return {
      .text = ranked[0].text,
      .score = ranked[0].score,
      .finish_reason = ended ? FinishReason::kEnd : FinishReason::kLengthLimit,
      .source_was_cut = text.was_cut,
      .alternatives = {ranked.begin() + 1, ranked.end()},
      .warnings = std::move(warnings)};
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
