#include "formats/documents/existing_output.h"

#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/os/files.h"
#include "base/status.h"
#include "base/unicode.h"

namespace tokendrop {

namespace fs = std::filesystem;

absl::StatusOr<std::string> ReadDocumentFile(const std::string& path) {
  TD_ASSIGN_OR_RETURN(const Descriptor file, OpenForReading(path));
  std::string bytes;
  // Past the limit it is refused, so the rest is not needed.
  for (bool more = true; more && bytes.size() <= kMaxDocumentBytes;) {
    TD_ASSIGN_OR_RETURN(more,
                        ReadSome(file, DisplayName(path), 1 << 16, bytes));
  }
  return bytes;
}

absl::StatusOr<ExistingOutput> ExistingOutput::Open(
    const std::string& path, const std::string& input,
    const DocumentFormat& format) {
  ExistingOutput existing;
  std::error_code error;
  const DocumentFormat& named = DocumentFormat::OfPath(path);
  if (IsStandardOutput(path) || (!format.IsCatalogue() && !named.IsCatalogue()))
    return existing;
  const fs::file_status status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) return existing;
  existing.path_ = path;
  existing.saved_ = fs::last_write_time(path, error);
  existing.is_input_ =
      fs::equivalent(path, input == "-" ? "/dev/stdin" : input, error);
  if (!fs::exists(status) || existing.is_input_) return existing;
  TD_ASSIGN_OR_RETURN(LineReader reader, LineReader::Open(path, ""));
  TD_ASSIGN_OR_RETURN(const std::string_view head, reader.Head());
  if (IsUtf8(head) && IsBlank(head)) return existing;
  if (!format.IsCatalogue()) {
    // People also give that name to our lines of results.
    if (named.name == "json" &&
        (!absl::StripLeadingAsciiWhitespace(head).starts_with('{') ||
         (head.starts_with(R"({"text":)") &&
          absl::StrContains(head, R"("finish_reason":)"))))
      return existing;
    return Invalid(path,
                   " may hold translations, and the input is not read as ",
                   named.name, "; give `input_format` ", named.name,
                   ", or write elsewhere");
  }
  TD_ASSIGN_OR_RETURN(existing.bytes_, ReadDocumentFile(path));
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
