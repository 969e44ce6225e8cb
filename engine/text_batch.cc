#include "engine/text_batch.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/unicode.h"
#include "text/message/by_markup.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

absl::StatusOr<std::unique_ptr<TextRules>> RulesFor(
    const Model& model, const TextOptions& options,
    const Direction& direction) {
  const auto rarity_in = [](const Tokenizer& tokenizer) {
    return std::bind_front(&Tokenizer::Rarity, &tokenizer);
  };
  std::shared_ptr<const Glossary> glossary;
  if (!model.glossaries.empty()) {
    TD_ASSIGN_OR_RETURN(glossary,
                        model.languages.Find(model.glossaries, direction));
  }
  auto rules = std::make_unique<TextRules>(
      options, PrimaryLanguage(CommonCode(direction.source)),
      Lexicon(rarity_in(*model.vocabularies.source),
              rarity_in(*model.vocabularies.target)),
      std::move(glossary));
  rules->SetTarget(CommonCode(direction.target));
  return rules;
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

// The scores of a forced translation's pieces, summed for each token of
// SplitTokens.
std::vector<float> TokenScores(const Hypothesis& forced,
                               const Tokenizer& tokenizer) {
  const absl::Span<const TokenId> ids = forced.ids;
  const std::string text = tokenizer.Decode(ids);
  const std::vector<std::string_view> tokens = SplitTokens(text);
  std::vector<float> scores(tokens.size());
  size_t token = 0;
  for (size_t i = 0; i < ids.size() && !tokens.empty(); ++i) {
    const size_t end = tokenizer.Decode(ids.first(i + 1)).size();
    while (token + 1 < tokens.size() &&
           OffsetOf(tokens[token], text) + tokens[token].size() < end) {
      ++token;
    }
    scores[token] += forced.forced_scores[i];
  }
  return scores;
}

}  // namespace

// The queries that a sentence has made at once, which are searched in turn.
struct TextBatch::Round {
  std::vector<Query> queries = {Query()};
  std::vector<Answer> answers;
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
  TD_ASSIGN_OR_RETURN(batch.rules_,
                      RulesFor(model, options.text, prompt.direction));
  ParseOptions syntax{.target_language = prompt.direction.target};
  if (options.text.protect && options.text.markup == Markup::kNone)
    syntax.syntaxes = {Syntax::kMaybeIcu};
  batch.texts_.reserve(sources.size());
  for (int64_t i = 0; i < std::ssize(sources); ++i) {
    absl::Status status =
        CheckTarget(model, prompt.direction.target, sources[i]);
    if (status.ok()) status = batch.AddText(sources[i], syntax, call);
    TD_RETURN_IF_ERROR(call.Check());
    if (!status.ok())
      return WithTextNumber(About(absl::StrCat("text ", i + 1), status), i + 1);
  }
  std::ranges::stable_sort(batch.segments_, std::greater(),
                           [](const Segment& s) { return s.source.size(); });
  return batch;
}

absl::Status TextBatch::AddText(std::string_view source,
                                const ParseOptions& syntax,
                                const CallContext& call) {
  std::vector<TokenId> tag = prompt_.prefix;
  const Tokenizer& tokenizer = *model_->vocabularies.source;
  if (const std::string_view own = tokenizer.LanguageTag(source);
      !own.empty()) {
    tag = tokenizer.Encode(own);
    source.remove_prefix(OffsetOf(own, source) + own.size());
    if (source.starts_with(' ')) source.remove_prefix(1);
  }
  if (rules_->splitting == Splitting::kText || IsBlank(source))
    source = TrimBlank(source);
  TD_ASSIGN_OR_RETURN(Message message, ParseMarkup(source, markup_, syntax));
  // No piece is this long, so a longer part is cut without being encoded.
  constexpr size_t kMostBytesAPiece = 64;
  size_t next = segments_.size();
  const auto fits = [&](const std::string& text) {
    std::vector<TokenId> ids = Encode(tag, text);
    if (ids.empty()) return false;
    segments_.push_back({.source = std::move(ids), .tag_size = tag.size()});
    return true;
  };
  TD_ASSIGN_OR_RETURN(
      Draft draft,
      Draft::Create(std::move(message), *rules_,
                    {model_->config.max_source_length * kMostBytesAPiece, fits},
                    call));
  for (Sentence& sentence : draft.sentences())
    segments_[next++].sentence = &sentence;
  texts_.push_back({std::move(draft), source.empty()});
  return absl::OkStatus();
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

BeamOptions TextBatch::BeamFor(size_t source_tokens) const {
  SearchOptions search = search_;
  if (search.max_length == 0)
    search.max_length = 3 * static_cast<int>(source_tokens) + 10;
  search.max_length = std::min(search.max_length + (prompt_.first >= 0 ? 1 : 0),
                               model_->config.max_positions);
  return {.search = search, .first = prompt_.first};
}

void TextBatch::AddDemands(const std::vector<Demand>& demands,
                           BeamOptions& beam) const {
  const Tokenizer& target = *model_->vocabularies.target;
  for (const Demand& demand : demands) {
    std::vector<TokenId> ids = target.Encode(demand.text);
    if (ids.empty() || beam.phrases.size() == kMaxPhrases ||
        std::ranges::count(ids, target.special().unknown) > 0)
      continue;
    if (search_.max_length == 0)
      beam.search.max_length += static_cast<int>(ids.size());
    beam.only_once[beam.phrases.size()] = demand.once;
    beam.in_order[beam.phrases.size()] = demand.in_order;
    beam.phrases.push_back(std::move(ids));
  }
  if (beam.phrases.empty()) return;
  beam.search.max_length =
      std::min(beam.search.max_length, model_->config.max_positions);
  beam.continues_word = [&target](TokenId id) {
    return IsInWord(FirstCharacter(target.Piece(id)));
  };
  // Hypotheses at different stages share the beam.
  constexpr int kLeastWidth = 6;
  beam.search.beam = std::max(beam.search.beam, kLeastWidth);
}

void TextBatch::Ask(const Query& query, const Segment& segment,
                    SearchTask& task) const {
  task.source =
      Encode(absl::MakeConstSpan(segment.source).first(segment.tag_size),
             query.source);
  if (task.source.empty()) task.source = segment.source;
  task.beam = BeamFor(task.source.size());
  AddDemands(query.demands, task.beam);
  for (const std::string& words : query.barred) {
    std::vector<TokenId> ids = model_->vocabularies.target->Encode(words);
    if (!ids.empty()) task.beam.barred.push_back(std::move(ids));
  }
  if (query.forced.empty()) return;
  task.beam.search = {.beam = 1,
                      .max_length = static_cast<int>(query.forced.size()) +
                                    (prompt_.first >= 0 ? 1 : 0)};
  task.beam.forced = query.forced;
}

Answer TextBatch::AnswerOf(absl::Span<const Hypothesis> found,
                           absl::Span<const TokenId> source) const {
  const Tokenizer& target = *model_->vocabularies.target;
  Answer answer{.ended = found[0].ended, .ids = found[0].ids};
  for (const Hypothesis& hypothesis : found) {
    answer.translations.push_back(
        {std::string(TrimBlank(target.Decode(hypothesis.ids))),
         hypothesis.score});
  }
  answer.is_copy =
      answer.text() == TrimBlank(model_->vocabularies.source->Decode(source));
  if (!found[0].forced_scores.empty())
    answer.token_scores = TokenScores(found[0], target);
  return answer;
}

SearchTask TextBatch::Task(size_t i) {
  const Segment* segment = &segments_[i];
  return {.source = segment->source,
          .beam = BeamFor(segment->source.size()),
          .follow_up = [this, segment, round = Round()](
                           absl::Span<const Hypothesis> found,
                           SearchTask& task) mutable {
            absl::Span<const TokenId> words = task.source;
            words.remove_prefix(segment->tag_size);
            words.remove_suffix(1);
            round.answers.push_back(AnswerOf(found, words));
            if (round.answers.size() == round.queries.size()) {
              round.queries =
                  segment->sentence->Take(std::exchange(round.answers, {}));
            }
            if (round.queries.empty()) return false;
            Ask(round.queries[round.answers.size()], *segment, task);
            return true;
          }};
}

SearchLoad TextBatch::Load(size_t i) const {
  const std::vector<TokenId>& source = segments_[i].source;
  return SearchLoad::Of(std::ssize(source), BeamFor(source.size()));
}

std::vector<Translation> TextBatch::Assemble() const {
  std::vector<Translation> translations;
  translations.reserve(texts_.size());
  for (const auto& [draft, is_blank] : texts_) {
    std::vector<Alternative> ranked;
    for (const Draft::Version& version : draft.Best(search_.n_best))
      ranked.push_back({WriteMarkup(version.message, markup_), version.score});
    translations.push_back(
        {.text = std::move(ranked[0].text),
         .score = ranked[0].score,
         .finish_reason = is_blank        ? FinishReason::kEmptySource
                          : draft.ended() ? FinishReason::kEnd
                                          : FinishReason::kLengthLimit,
         .source_was_cut = draft.was_cut(),
         .alternatives = {ranked.begin() + 1, ranked.end()},
         .warnings = draft.Warnings()});
  }
  return translations;
}

}  // namespace tokendrop
