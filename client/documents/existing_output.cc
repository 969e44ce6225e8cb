#include "client/documents/existing_output.h"

#include <system_error>

#include "core/status.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

namespace fs = std::filesystem;

bool HoldsTranslations(const std::string& path) {
  absl::StatusOr<LineReader> reader = LineReader::Open(path, "");
  if (!reader.ok()) return false;
  const absl::StatusOr<Document> document =
      ReadDocument(*reader, InputFormatOf(path), {});
  return document.ok() && document->kept > 0;
}

}  // namespace

absl::StatusOr<ExistingOutput> ExistingOutput::Open(const std::string& path,
                                                    const std::string& input,
                                                    InputFormat format,
                                                    bool replace_translated) {
  ExistingOutput existing;
  std::error_code error;
  if (path == "-" || path == "/dev/stdout" || !fs::is_regular_file(path, error))
    return existing;
  if (const InputFormat named = InputFormatOf(path);
      !IsCatalogue(format) && IsCatalogue(named) && !replace_translated &&
      HoldsTranslations(path)) {
    const std::string name = kInputFormatNames.Name(named);
    return Invalid(path, " holds translations, and the input is not read as ",
                   name, "; give --input-format ", name,
                   ", or write elsewhere");
  }
  if (!IsCatalogue(format)) return existing;
  existing.path_ = path;
  existing.saved_ = fs::last_write_time(path, error);
  if (fs::equivalent(path, input == "-" ? "/dev/stdin" : input, error))
    return existing;
  TD_ASSIGN_OR_RETURN(existing.reader_, LineReader::Open(path, ""));
  TD_ASSIGN_OR_RETURN(const std::string_view head, existing.reader_->Head());
  if (IsUtf8(head) && IsBlank(head)) existing.reader_.reset();
  return existing;
}

absl::Status ExistingOutput::CheckUnchanged() const {
  std::error_code error;
  if (path_.empty() || fs::last_write_time(path_, error) == saved_)
    return absl::OkStatus();
  return absl::AbortedError(absl::StrCat(
      path_, " was changed meanwhile, and stays as it is; run this again"));
}

}  // namespace tokendrop
