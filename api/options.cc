#include "api/options.h"

#include <re2/re2.h>

#include "base/unicode.h"

namespace tokendrop {
namespace {

absl::Status CheckTerm(const std::string& text) {
  if (!IsUtf8(text)) return Invalid("it is not valid UTF-8");
  if (IsBlank(text)) return Invalid("one of its sides is empty");
  if (text.size() <= kMaxTermBytes) return absl::OkStatus();
  return Invalid("it has ", text.size(), " bytes, and the limit is ",
                 kMaxTermBytes);
}

absl::Status CheckPattern(const std::string& text) {
  if (text.empty()) return Invalid("a pattern to keep is empty");
  if (text.size() > kMaxPatternBytes) {
    return Invalid("a pattern to keep has ", text.size(),
                   " bytes, and the limit is ", kMaxPatternBytes);
  }
  const RE2 pattern(text, RE2::Quiet);
  if (pattern.ok()) return absl::OkStatus();
  return Invalid("the pattern to keep '", Printable(text),
                 "' is not valid RE2: ", Printable(pattern.error()));
}

}  // namespace

absl::Status Validate(const SearchOptions& options) {
  absl::Status status;
  SearchOptions::ForEachField(
      [&]<typename T>(T SearchOptions::* member, const Field& field) {
        status.Update(CheckRange(field.noun, options.*member,
                                 static_cast<T>(field.least),
                                 static_cast<T>(field.most)));
      });
  TD_RETURN_IF_ERROR(status);
  return CheckRange("n-best, which cannot exceed the beam,", options.n_best, 1,
                    options.beam);
}

absl::Status Validate(const TextOptions& options) {
  if (options.glossary.size() > kMaxTerms) {
    return Invalid("the glossary has ", options.glossary.size(),
                   " terms, and the limit is ", kMaxTerms);
  }
  for (size_t i = 0; i < options.glossary.size(); ++i) {
    absl::Status status = CheckTerm(options.glossary[i].source);
    status.Update(CheckTerm(options.glossary[i].target));
    if (!status.ok())
      return About(absl::StrCat("term ", i + 1, " of the glossary"), status);
  }
  if (options.keep.size() > kMaxPatterns) {
    return Invalid("there are ", options.keep.size(),
                   " patterns to keep, and the limit is ", kMaxPatterns);
  }
  for (const std::string& pattern : options.keep)
    TD_RETURN_IF_ERROR(CheckPattern(pattern));
  return absl::OkStatus();
}

absl::Status Validate(const TranslateOptions& options) {
  TD_RETURN_IF_ERROR(Validate(options.text));
  return Validate(options.search);
}

}  // namespace tokendrop
