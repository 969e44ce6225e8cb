#include "client/systems/command_translator.h"

#include "absl/strings/str_replace.h"
#include "base/sha256.h"
#include "base/status.h"
#include "base/unicode.h"
#include "client/systems/command_words.h"
#include "text/faults.h"

namespace tokendrop {

absl::StatusOr<std::unique_ptr<CommandTranslator>> CommandTranslator::Create(
    std::string_view command, CommandOptions options) {
  std::unique_ptr<CommandTranslator> result(new CommandTranslator);
  TD_ASSIGN_OR_RETURN(const std::vector<std::string> words,
                      SplitCommand(command));
  Sha256 hash;
  hash.AddField(options.unknown_word);
  for (const std::string& word : words) hash.AddField(word);
  result->hash_ = hash.Finish();
  TD_ASSIGN_OR_RETURN(result->filter_,
                      LineFilter::Create(command, options.timeout));
  result->unknown_word_ = std::move(options.unknown_word);
  return result;
}

absl::StatusOr<std::vector<Translation>> CommandTranslator::Translate(
    absl::Span<const std::string> sources, const TranslateOptions& options,
    const CallContext& call) {
  TD_RETURN_IF_ERROR(CheckCall(sources, options, call));
  std::vector<Translation> translations(
      sources.size(), {.finish_reason = FinishReason::kEmptySource});
  std::vector<size_t> sent;
  std::vector<std::string> inputs;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (IsBlank(sources[i])) continue;
    sent.push_back(i);
    // Some programs end a line at any of these.
    inputs.push_back(
        absl::StrReplaceAll(sources[i], {{kUnknownWord, unknown_word_},
                                         {"\n", " "},
                                         {"\r", " "},
                                         {"\v", " "},
                                         {"\f", " "},
                                         {"\u0085", " "},
                                         {"\u2028", " "},
                                         {"\u2029", " "}}));
  }
  TD_ASSIGN_OR_RETURN(const std::vector<std::string> outputs,
                      filter_.Map(inputs, call));
  for (size_t i = 0; i < outputs.size(); ++i) {
    translations[sent[i]] = {
        .text = outputs[i],
        .warnings = FindFaults(sources[sent[i]], outputs[i])};
  }
  return translations;
}

}  // namespace tokendrop
