#include "train/harden/labels.h"

#include <algorithm>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/json_fields.h"
#include "base/language.h"
#include "base/os/files.h"
#include "base/unicode.h"
#include "flags/console/progress.h"
#include "text/faults.h"
#include "train/data/repairer.h"

namespace tokendrop {
namespace {

// The sum of the runs of lines that have been labelled. Each is a line of the
// file.
struct Labels {
  ParallelText pairs;
  int64_t lines = 0;
  int64_t tokens = 0;
  absl::Duration time;

  absl::Status Add(const Json& run) {
    JsonFields fields(run);
    ParallelText more;
    uint32_t more_lines = 0;
    uint32_t more_tokens = 0;
    double seconds = 0;
    fields.Read("lines", more_lines);
    fields.Read("tokens", more_tokens);
    fields.Read("seconds", seconds);
    fields.Read("sources", more.sources);
    fields.Read("targets", more.targets);
    TD_RETURN_IF_ERROR(fields.status());
    if (more.sources.size() != more.targets.size())
      return Invalid("it is damaged");
    lines += more_lines;
    tokens += more_tokens;
    time += absl::Seconds(seconds);
    std::ranges::move(more.sources, std::back_inserter(pairs.sources));
    std::ranges::move(more.targets, std::back_inserter(pairs.targets));
    return absl::OkStatus();
  }
};

absl::StatusOr<Labels> LoadLabels(const std::string& path) {
  Labels labels;
  if (!PathExists(path)) return labels;
  TD_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  if (!bytes.ends_with('\n')) {  // A kill cut the last line short.
    bytes.resize(bytes.rfind('\n') + 1);
    TD_RETURN_IF_ERROR(WriteFile(path, bytes));
  }
  for (const std::string_view line :
       absl::StrSplit(bytes, '\n', absl::SkipEmpty())) {
    TD_ASSIGN_OR_RETURN(const Json run, About(path, ParseJson(line)));
    TD_RETURN_IF_ERROR(About(path, labels.Add(run)));
  }
  return labels;
}

std::vector<std::string> SentencesOf(absl::Span<const std::string> lines,
                                     const Vocabularies& vocabularies,
                                     const std::string& language,
                                     int max_length) {
  // No piece is this long.
  constexpr size_t kMostBytesAPiece = 64;
  const Repairer repair(vocabularies, language);
  const Tokenizer& tokenizer = *vocabularies.source;
  std::vector<std::string> sentences;
  for (const std::string& line : lines) {
    const std::string_view tag = tokenizer.LanguageTag(line);
    for (const std::string_view part : SplitSentences(
             TrimBlank(line).substr(tag.size()), PrimaryLanguage(language))) {
      if (part.size() > max_length * kMostBytesAPiece) continue;
      std::string sentence = repair(absl::StrCat(tag, " ", part));
      if (std::ssize(tokenizer.Encode(sentence)) < max_length)
        sentences.push_back(std::move(sentence));
    }
  }
  return sentences;
}

// Leaves out what the model did not finish, was made to cut, or plainly got
// wrong, as by copying its source.
absl::StatusOr<Json> LabelRun(const Engine& engine, const Decoding& decoding,
                              const Tokenizer& target,
                              const std::vector<std::string>& sentences) {
  TD_ASSIGN_OR_RETURN(
      const std::vector<Translation> translations,
      engine.Translate(sentences, decoding.Greedy(TextOptions::Raw())));
  ParallelText kept;
  size_t tokens = 0;
  for (size_t i = 0; i < sentences.size(); ++i) {
    const Translation& translation = translations[i];
    if (translation.finish_reason != FinishReason::kEnd ||
        translation.source_was_cut || translation.text.empty() ||
        !FindFaults(sentences[i], translation.text).empty())
      continue;
    kept.sources.push_back(sentences[i]);
    kept.targets.push_back(translation.text);
    tokens += target.Encode(translation.text).size() + 1;
  }
  return Json{
      {"tokens", tokens}, {"sources", kept.sources}, {"targets", kept.targets}};
}

}  // namespace

absl::StatusOr<ParallelText> Label(
    const Checkpoint& model, const Labeller& labeller,
    absl::Span<const std::string> lines, const LabelLimits& limits,
    const std::string& path, const std::function<absl::Status()>& on_progress) {
  const Decoding& decoding = labeller.decoding;
  const size_t at_once = decoding.device.is_cpu() ? 256 : 4096;
  const Vocabularies& vocabularies = model.info.vocabularies;
  TD_ASSIGN_OR_RETURN(Labels labels, LoadLabels(path));
  const auto wants_more = [&] {
    return labels.lines < std::ssize(lines) &&
           (labels.lines == 0 ||
            (labels.tokens < limits.tokens && labels.time < limits.time));
  };
  if (!wants_more()) return std::move(labels.pairs);
  std::unique_ptr<Engine> own;
  if (labeller.teacher == nullptr) {
    TD_ASSIGN_OR_RETURN(own, decoding.Open(model, /*fastest=*/true));
  }
  Progress progress("labelling", "lines", labels.lines);
  while (wants_more()) {
    const absl::Time start = absl::Now();
    const auto next = lines.subspan(labels.lines, at_once);
    TD_ASSIGN_OR_RETURN(
        Json run,
        LabelRun(own ? *own : *labeller.teacher, decoding, *vocabularies.target,
                 SentencesOf(next, vocabularies, decoding.direction.source,
                             limits.max_length)));
    run["lines"] = next.size();
    run["seconds"] = absl::ToDoubleSeconds(absl::Now() - start);
    TD_RETURN_IF_ERROR(labels.Add(run));
    TD_RETURN_IF_ERROR(AppendToFile(path, DumpJson(run) + "\n"));
    TD_RETURN_IF_ERROR(on_progress());
    const auto done = static_cast<double>(labels.lines);
    const double share =
        std::max({done / static_cast<double>(lines.size()),
                  static_cast<double>(labels.tokens) /
                      static_cast<double>(limits.tokens),
                  absl::FDivDuration(labels.time, limits.time)});
    progress.Update(labels.lines,
                    static_cast<int64_t>(done / std::min(share, 1.0)));
  }
  return std::move(labels.pairs);
}

}  // namespace tokendrop
