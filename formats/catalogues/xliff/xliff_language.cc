#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/catalogues/entries.h"
#include "formats/catalogues/xliff/xliff.h"
#include "formats/catalogues/xliff/xliff_units.h"
#include "formats/catalogues/xml_edits.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// For an element that may have a <source> and a <target>.
void ReadPair(const XliffFile& file, size_t pair, bool is_fixed,
              CataloguePart& part) {
  const size_t source = file.Child(pair, "source");
  const size_t target = file.Child(pair, "target");
  if (source == XliffFile::kNone || target == XliffFile::kNone) return;
  if (part.target_language.empty())
    part.target_language = file.Attribute(target, "xml:lang");
  const std::string_view text = TrimBlank(file.Content(target));
  const bool is_copy = text == TrimBlank(file.Content(source));
  part.holds_translations =
      part.holds_translations || (!is_copy && !text.empty());
  if (is_copy && (is_fixed || file.Name(pair) == "ignorable")) return;
  const bool has_state =
      !file.Attribute(file.is_version_2() ? pair : target, "state").empty();
  Edit removal{file.WithIndent(target), ""};
  if (is_copy && !has_state && file.Attribute(pair, "approved") != "yes")
    part.without_copies.push_back(removal);
  if (has_state && !file.is_version_2()) {
    removal = {file.Whole(target),
               absl::StrCat("<", file.FullName(target), " state=\"new\"/>")};
  }
  part.without_translations.push_back(std::move(removal));
}

// For a <file> of version 1, or the root of version 2.
CataloguePart ReadPart(const XliffFile& file, size_t element) {
  const bool is_second = file.is_version_2();
  const char* attribute = is_second ? "trgLang" : "target-language";
  CataloguePart part{
      .source_language = std::string(file.SourceLanguage(element)),
      .target_language = std::string(file.TargetLanguage(element)),
      .needs_language = is_second,
      .name = [tag = file.OpeningTag(element), attribute](
                  const std::string& label, bool /*is_emptied*/) {
        return std::vector<Edit>{
            {tag, WithAttribute(std::string(tag), attribute,
                                label.empty() ? std::string_view() : label)}};
      }};
  size_t fixed_until = 0;
  for (size_t i = element + 1; i < file.Last(element); ++i) {
    if (file.tags()[i].kind != XmlFile::Tag::kOpen) continue;
    if (i > fixed_until && file.Attribute(i, "translate") == "no")
      fixed_until = file.Last(i);
    if (IsListed(file.Name(i), "trans-unit segment ignorable")) {
      ReadPair(file, i, i < fixed_until, part);
    } else if (IsListed(file.Name(i), "alt-trans matches")) {
      part.without_translations.push_back({file.WithIndent(i), ""});
      i = file.Last(i);
    } else if (IsListed(file.Name(i), "source target")) {
      i = file.Last(i);
    }
  }
  return part;
}

}  // namespace

absl::StatusOr<std::vector<CataloguePart>> XliffParts(const std::string& text) {
  TD_ASSIGN_OR_RETURN(const XliffFile file, XliffFile::Parse(text));
  TD_ASSIGN_OR_RETURN(std::vector<NamedPair> pairs, NamedPairsIn(file));
  const std::vector<size_t> elements =
      file.is_version_2() ? std::vector{file.root()} : file.Files();
  if (elements.size() > kMaxEntries) return TooManyEntries();
  std::vector<CataloguePart> parts;
  parts.reserve(elements.size());
  for (const size_t element : elements)
    parts.push_back(ReadPart(file, element));
  for (NamedPair& pair : pairs)
    parts[0].entries.emplace_back(std::move(pair.name), file.Whole(pair.unit));
  return parts;
}

}  // namespace tokendrop
