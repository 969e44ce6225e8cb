#ifndef TOKENDROP_FORMATS_XLIFF_FILE_H_
#define TOKENDROP_FORMATS_XLIFF_FILE_H_

#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/xml_file.h"

namespace tokendrop {

// An XLIFF file of version 1 or 2, as a test set or as a catalogue.
class XliffFile : public XmlFile {
 public:
  // A <trans-unit> or a <segment>: a source, and perhaps its target.
  struct Pair {
    size_t element = 0;
    size_t unit = 0;  // The <unit> of a segment, and else `element`.

    // As it says itself, or else the nearest element around it that says so.
    bool is_fixed = false;      // translate="no"
    bool keeps_spaces = false;  // xml:space="preserve"
  };

  static absl::StatusOr<XliffFile> Of(XmlFile xml);

  // For a file that is to be written back. `text` must outlive the result.
  static absl::StatusOr<XliffFile> Parse(std::string_view text);

  bool is_version_2() const { return is_version_2_; }

  // The <file> elements.
  std::vector<size_t> Files() const;

  // Of a <file> or the root, as typed. Empty if it is not named.
  std::string_view SourceLanguage(size_t file) const;
  std::string_view TargetLanguage(size_t file) const;

  // Those of a <file>, in order.
  std::vector<Pair> PairsIn(size_t file) const;

  // For a pair's element: whether a state says that it is still to be
  // translated, and whether it has a target with text and no such state.
  bool IsMarkedAsNew(size_t pair) const;
  bool IsTranslated(size_t pair) const;

 private:
  explicit XliffFile(XmlFile xml);

  Pair Inside(Pair outer, size_t element) const;
  void AddPairs(const Pair& outer, std::vector<Pair>& pairs) const;

  bool is_version_2_ = false;
  Pair of_root_;
  std::string_view source_language_;  // Version 2 names them once.
  std::string_view target_language_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_XLIFF_FILE_H_
