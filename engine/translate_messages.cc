#include "engine/translate_messages.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "base/language.h"
#include "base/unicode.h"
#include "engine/batch_translator.h"
#include "text/faults.h"
#include "text/handling/draft.h"
#include "text/message/portable.h"

namespace tokendrop {
namespace {

absl::StatusOr<std::vector<Translation>> TranslateTexts(
    const std::vector<std::string>& texts, const System& system,
    const SearchOptions& search, Observer* observer, const CallContext& call) {
  std::vector<Translation> all;
  const auto take = [&](const std::vector<Translation>& translations) {
    all.insert(all.end(), translations.begin(), translations.end());
    if (observer != nullptr) {
      observer->OnProgress(
          {"translating", "texts", std::ssize(all), std::ssize(texts)});
    }
    return absl::OkStatus();
  };
  TD_RETURN_IF_ERROR(take({}));  // The observer's clock starts.
  BatchTranslator translator(system, search, "text", take, call);
  TD_RETURN_IF_ERROR(translator.Add(texts));
  TD_RETURN_IF_ERROR(translator.Flush());
  return all;
}

// The translation of an outline, of which `sent` has crossed a Translator.
Pieces Received(const Translation& translation, const Outline& outline,
                std::string_view sent, TranslatedMessage& result) {
  const size_t begin = sent.data() - outline.text().data();
  const size_t end = begin + sent.size();
  AddWarnings(translation.warnings, result.warnings);
  if (translation.finish_reason == FinishReason::kLengthLimit)
    AddWarnings({{Fault::kLength, outline.Name(begin, end)}}, result.warnings);
  result.was_cut = result.was_cut || translation.source_was_cut;
  std::optional<Pieces> received;
  if (translation.text != WritePortable(outline, sent)) {
    received = ReadPortable(translation.text, outline, sent);
    if (!received) {
      AddWarnings({{Fault::kCopies, outline.Name(begin, end)},
                   {Fault::kStructure, outline.Name(begin, end)}},
                  result.warnings);
    }
  }
  Pieces pieces;
  pieces.Copy(0, received ? begin : end);
  if (received) pieces.Append(*received);
  pieces.Copy(end, outline.text().size());
  return pieces;
}

// A model, here or in a server, handles the text itself.
absl::StatusOr<std::vector<TranslatedMessage>> ThroughModel(
    std::vector<Message> messages, System system, const SearchOptions& search,
    Observer* observer, const CallContext& call) {
  const Protection protection(system.handling);
  std::vector<std::unique_ptr<OutlinedMessage>> outlined;
  std::vector<std::string> texts;
  for (Message& message : messages) {
    TD_ASSIGN_OR_RETURN(
        outlined.emplace_back(),
        OutlinedMessage::Create(std::move(message), protection, call));
    for (const Outline& outline : outlined.back()->outlines()) {
      if (outline.HasWords(outline.text()))
        texts.push_back(WritePortable(outline, outline.Trim(outline.text())));
    }
  }
  TD_RETURN_IF_ERROR(call.Check());
  system.handling.markup = Markup::kXml;
  system.handling.keep.clear();
  // Progress shows when a call ends, so a few large ones would show little.
  if (observer != nullptr) {
    system.lines_a_call =
        std::min(system.lines_a_call, std::max<size_t>(texts.size() / 32, 16));
  }
  TD_ASSIGN_OR_RETURN(const std::vector<Translation> translations,
                      TranslateTexts(texts, system, search, observer, call));
  std::vector<TranslatedMessage> results;
  auto next = translations.begin();
  for (std::unique_ptr<OutlinedMessage>& message : outlined) {
    TD_RETURN_IF_ERROR(call.Check());
    TranslatedMessage& result = results.emplace_back();
    std::vector<Pieces> pieces;
    for (const Outline& outline : message->outlines()) {
      if (outline.HasWords(outline.text())) {
        pieces.push_back(
            Received(*next++, outline, outline.Trim(outline.text()), result));
      } else {
        pieces.emplace_back().Copy(0, outline.text().size());
      }
    }
    result.message = std::exchange(message, nullptr)->With(pieces);
  }
  return results;
}

// Has `system` answer all queries of some sentences, in rounds.
absl::Status AnswerAll(std::vector<Sentence*> open, const System& system,
                       const SearchOptions& search, Observer* observer,
                       const CallContext& call) {
  std::vector<std::string> texts;
  std::vector<size_t> counts(open.size(), 1);
  texts.reserve(open.size());
  for (const Sentence* sentence : open) texts.push_back(sentence->text());
  while (!open.empty()) {
    TD_ASSIGN_OR_RETURN(const std::vector<Translation> translations,
                        TranslateTexts(texts, system, search,
                                       std::exchange(observer, nullptr), call));
    const std::vector<std::string> asked = std::exchange(texts, {});
    size_t kept = 0;
    for (size_t s = 0, t = 0; s < open.size(); ++s) {
      std::vector<Answer> answers;
      for (; answers.size() < counts[s]; ++t) {
        const std::string text(TrimBlank(translations[t].text));
        answers.push_back({.translations = {{text}},
                           .ended = translations[t].finish_reason !=
                                    FinishReason::kLengthLimit,
                           .is_copy = text == asked[t]});
      }
      const std::vector<Query> queries = open[s]->Take(std::move(answers));
      for (const Query& query : queries) texts.push_back(query.source);
      if (queries.empty()) continue;
      open[kept] = open[s];
      counts[kept++] = queries.size();
    }
    open.resize(kept);
  }
  return absl::OkStatus();
}

// An outside engine gets whole lines, as they were typed but for their codes.
absl::StatusOr<std::vector<TranslatedMessage>> ThroughOutsider(
    std::vector<Message> messages, const System& system,
    const SearchOptions& search, Observer* observer, const CallContext& call) {
  constexpr size_t kMostBytes = 20'000;
  const auto knows_all = [](std::string_view) { return 1.0; };
  TextRules rules({.repair = false, .markup = Markup::kXml},
                  PrimaryLanguage(CommonCode(system.info.source_language)),
                  Lexicon(knows_all, knows_all), nullptr);
  rules.languages.target =
      PrimaryLanguage(CommonCode(system.info.target_language));
  rules.splitting = Splitting::kLine;
  rules.can_steer = false;
  const auto fits = [](const std::string&) { return true; };
  std::vector<Draft> drafts;
  std::vector<Sentence*> sentences;
  for (Message& message : messages) {
    TD_ASSIGN_OR_RETURN(
        drafts.emplace_back(),
        Draft::Create(std::move(message), rules, {kMostBytes, fits}, call));
    for (Sentence& sentence : drafts.back().sentences())
      sentences.push_back(&sentence);
  }
  TD_RETURN_IF_ERROR(
      AnswerAll(std::move(sentences), system, search, observer, call));
  std::vector<TranslatedMessage> results;
  for (const Draft& draft : drafts) {
    TranslatedMessage& result = results.emplace_back(
        std::move(draft.Best(1)[0].message), draft.Warnings(), draft.was_cut());
    if (!draft.ended()) AddWarnings({{Fault::kLength}}, result.warnings);
  }
  return results;
}

}  // namespace

absl::StatusOr<std::vector<TranslatedMessage>> TranslateMessages(
    std::vector<Message> messages, const System& system,
    const SearchOptions& search, Observer* observer, const CallContext& call) {
  TD_RETURN_IF_ERROR(Validate(system.handling));
  return system.is_outside ? ThroughOutsider(std::move(messages), system,
                                             search, observer, call)
                           : ThroughModel(std::move(messages), system, search,
                                          observer, call);
}

}  // namespace tokendrop
