#ifndef TOKENDROP_FORMATS_DOCUMENTS_EXISTING_OUTPUT_H_
#define TOKENDROP_FORMATS_DOCUMENTS_EXISTING_OUTPUT_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "formats/documents/document.h"

namespace tokendrop {

// A file's bytes, for a Document. "-" is standard input.
absl::StatusOr<std::string> ReadDocumentFile(const std::string& path);

// The catalogue that a translation is about to be written over, if any.
class ExistingOutput {
 public:
  // `format` is that of `input`. A file that is named like a catalogue, and is
  // not blank, is refused as the output of any other format.
  static absl::StatusOr<ExistingOutput> Open(const std::string& path,
                                             const std::string& input,
                                             const DocumentFormat& format);

  bool is_input() const { return is_input_; }

  // Empty if there is nothing to merge: no catalogue, or the input itself.
  const std::string& bytes() const { return bytes_; }

  // Fails if someone has saved or made the catalogue since Open.
  absl::Status CheckUnchanged() const;

 private:
  std::string path_;  // Empty if the output is no catalogue.
  std::filesystem::file_time_type saved_;  // The least, if there is no file.
  bool is_input_ = false;
  std::string bytes_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_DOCUMENTS_EXISTING_OUTPUT_H_
