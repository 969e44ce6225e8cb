#include <ranges>
#include <unordered_set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "formats/catalogues/xliff/xliff_update.h"
#include "formats/catalogues/xml_edits.h"
#include "formats/documents/edits.h"

namespace tokendrop {
namespace {

using Keys = std::unordered_set<std::string>;

// Restores each comment outside the units that holds one element, if
// `is_wanted(file, element)`. The last comes first, as it is the newest.
template <typename Test>
std::string Revived(const XliffFile& old, const Test& is_wanted) {
  std::vector<std::string_view> comments;
  for (size_t i = old.root(); i < old.Last(old.root()); ++i) {
    if (IsUnit(old, i)) i = old.Last(i);
    if (old.tags()[i].kind == XmlFile::Tag::kOther)
      comments.push_back(old.Whole(i));
  }
  std::vector<Edit> edits;
  for (const std::string_view comment : std::views::reverse(comments)) {
    const std::string xml = EarlierVersionIn(comment);
    if (xml.empty()) continue;
    const std::string text = absl::StrCat(
        "<xliff version='", old.is_version_2() ? 2 : 1, "'>", xml, "</xliff>");
    const absl::StatusOr<XliffFile> file = XliffFile::Parse(text);
    if (!file.ok() || file->Whole(1) != xml) continue;
    if (is_wanted(*file, 1)) edits.push_back({comment, xml});
  }
  return Edited(old.text(), std::move(edits));
}

Keys FileNamesIn(const XliffFile& file) {
  Keys names;
  for (const size_t element : file.Files())
    names.emplace(FileName(file, element));
  return names;
}

// A unit without a name may have been numbered anew.
std::vector<std::string> KeysOf(const XliffUnit& unit) {
  if (!unit.name.empty()) return {absl::StrCat(unit.name, "<<", unit.source)};
  return {absl::StrCat(unit.id, "<", unit.source), ">" + unit.source};
}

Keys UnitKeysIn(const XliffFile& file) {
  Keys keys;
  for (const XliffUnit& unit : UnitsIn(file, file.root())) {
    for (std::string& key : KeysOf(unit)) keys.insert(std::move(key));
  }
  return keys;
}

Keys Without(Keys keys, const Keys& others) {
  for (const std::string& key : others) keys.erase(key);
  return keys;
}

}  // namespace

std::string WithFilesRevived(const XliffFile& fresh, const XliffFile& old) {
  Keys missing = Without(FileNamesIn(fresh), FileNamesIn(old));
  return Revived(old, [&missing](const XliffFile& file, size_t element) {
    return file.Name(element) == "file" &&
           missing.erase(std::string(FileName(file, element))) > 0;
  });
}

std::string WithUnitsRevived(const XliffFile& fresh, const XliffFile& old) {
  Keys missing = Without(UnitKeysIn(fresh), UnitKeysIn(old));
  return Revived(old, [&missing](const XliffFile& file, size_t element) {
    if (!IsUnit(file, element)) return false;
    const XliffUnit unit = UnitsIn(file, file.root())[0];
    if (unit.stage == Stage::kNone) return false;
    size_t found = 0;
    for (const std::string& key : KeysOf(unit)) found += missing.erase(key);
    return found > 0;
  });
}

}  // namespace tokendrop
