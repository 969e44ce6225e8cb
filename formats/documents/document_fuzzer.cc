// Sends each input through every format: as a file, as the XML in a DOCX, and
// as the update of a catalogue, whose two files are the halves around a form
// feed. It must be refused, or have slots that lie apart. Once awkward text has
// taken the place of its own, it must still be a file of its format.

#include <zlib.h>

#include <algorithm>

#include "absl/log/absl_check.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"

// libgettextpo leaves a few bytes of each file, and the names of its domains.
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libgettextpo";
}

namespace tokendrop {
namespace {

void Retype(std::vector<Part>& parts) {
  for (Part& part : parts) {
    if (part.kind == Part::kText && !IsBlank(part.text))
      part = {.text = "1. *ä* <b> & [c] \"d\" | 門", .is_new = true};
    for (Branch& branch : part.branches) Retype(branch.parts);
  }
}

DocumentOptions Options(size_t size) {
  return {.target_language = size % 2 == 0 ? "de" : "ar",
          .replace_translated = size % 3 == 0,
          .target_is_given = true};
}

void CheckSlots(const ParsedDocument& document) {
  std::vector<std::pair<size_t, size_t>> slots;
  slots.reserve(document.slots.size());
  for (const ParsedDocument::Slot& slot : document.slots)
    slots.emplace_back(slot.begin, slot.end);
  std::ranges::sort(slots);
  size_t at = 0;
  for (const auto& [begin, end] : slots) {
    ABSL_CHECK(at <= begin && begin <= end);
    at = end;
  }
  ABSL_CHECK_LE(at, document.text.size());
}

void Check(absl::StatusOr<ParsedDocument> document,
           const DocumentFormat& format) {
  if (!document.ok()) return;
  CheckSlots(*document);
  for (ParsedDocument::Piece& piece : document->pieces) {
    ABSL_CHECK(IsUtf8(piece.entry));
    Retype(piece.message.parts);
  }
  const bool is_packed = format.bytes == DocumentFormat::kPacked;
  const absl::StatusOr<std::string> written = document->Fill();
  // A member of an archive that is only copied may turn out to be damaged.
  if (is_packed && !written.ok()) return;
  ABSL_CHECK(is_packed || IsUtf8(*written));
  if (format.IsCatalogue()) return;
  const absl::StatusOr<DocumentText> again =
      DecodeDocument("", *written, "", format);
  ABSL_CHECK_OK(again.status());
  const absl::Status status =
      ParseDocument(*again, format, Options(0)).status();
  // A cue, or a line of Markdown, may have grown past a limit.
  if (format.name != "markdown" && (is_packed || written->size() < 1 << 16))
    ABSL_CHECK_OK(status);
}

// An archive whose members are stored as they are.
std::string Zip(
    const std::vector<std::pair<std::string, std::string>>& members) {
  const auto number = [](uint64_t value, int bytes) {
    std::string little_endian;
    for (int i = 0; i < bytes; ++i)
      little_endian += static_cast<char>(value >> (8 * i));
    return little_endian;
  };
  std::string file;
  std::string directory;
  for (const auto& [name, content] : members) {
    const uint64_t sum = crc32_z(
        0, reinterpret_cast<const Bytef*>(content.data()), content.size());
    const std::string header = absl::StrCat(
        number(20, 2), number(0, 8), number(sum, 4), number(content.size(), 4),
        number(content.size(), 4), number(name.size(), 2), number(0, 2));
    absl::StrAppend(&directory, "PK\1\2", number(20, 2), header, number(0, 6),
                    number(0, 4), number(file.size(), 4), name);
    absl::StrAppend(&file, "PK\3\4", header, name, content);
  }
  return absl::StrCat(file, directory, "PK\5\6", number(0, 4),
                      number(members.size(), 2), number(members.size(), 2),
                      number(directory.size(), 4), number(file.size(), 4),
                      number(0, 2));
}

// `xml` is both its text and its styles.
std::string DocxOf(const std::string& xml) {
  const auto naming = [](std::string_view role, std::string_view target) {
    return absl::StrCat("<Relationships><Relationship Type='/", role,
                        "' Target='", target, "'/></Relationships>");
  };
  return Zip({{"_rels/.rels", naming("officeDocument", "a.xml")},
              {"_rels/a.xml.rels", naming("styles", "b.xml")},
              {"a.xml", xml},
              {"b.xml", xml}});
}

void CheckFile(const std::string& bytes, const DocumentFormat& format) {
  const auto text = DecodeDocument("a", bytes, "", format);
  if (text.ok())
    Check(ParseDocument(*text, format, Options(bytes.size())), format);
}

void CheckUpdate(const std::string& bytes, const DocumentFormat& format) {
  const size_t cut = bytes.find('\f');
  const auto fresh = DecodeDocument("a", bytes.substr(0, cut), "", format);
  const auto old = DecodeDocument("b", bytes.substr(cut + 1), "", format);
  if (fresh.ok() && old.ok())
    Check(ParseUpdate(*fresh, *old, format, Options(bytes.size())), format);
}

}  // namespace
}  // namespace tokendrop

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(reinterpret_cast<const char*>(data), size);
  tokendrop::DocumentFormat::Of({.content = bytes}).IgnoreError();
  for (const auto& format : tokendrop::kDocumentFormats) {
    tokendrop::CheckFile(bytes, format);
    if (format.IsCatalogue()) tokendrop::CheckUpdate(bytes, format);
    if (format.name == "docx")
      tokendrop::CheckFile(tokendrop::DocxOf(bytes), format);
  }
  return 0;
}
