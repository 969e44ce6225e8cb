#include "client/documents/xliff_units.h"

#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/text/entities.h"
#include "core/text/tokens.h"

namespace tokendrop {
namespace {

void AppendDecoded(std::string_view text, std::string& plain) {
  for (size_t at = text.find('&'); at != std::string_view::npos;
       at = text.find('&')) {
    // FindTags has seen that each entity ends.
    const std::string_view entity =
        text.substr(at, text.find(';', at) + 1 - at);
    const std::string decoded = DecodeEntity(entity);
    absl::StrAppend(&plain, text.substr(0, at),
                    decoded.empty() ? entity : decoded);
    text.remove_prefix(at + entity.size());
  }
  plain += text;
}

// The characters in `element`, and the name and id of each code. Tools add
// markers of their own, which are left out.
void AppendPlain(const XliffFile& file, size_t element, std::string& plain) {
  if (element == XliffFile::kNone) return;
  const std::vector<Tag>& tags = file.tags();
  for (size_t i = element + 1; i <= file.Last(element); ++i) {
    AppendDecoded(
        file.text().substr(tags[i - 1].end, tags[i].begin - tags[i - 1].end),
        plain);
    std::string_view tag = tags[i].In(file.text());
    if (absl::ConsumePrefix(&tag, "<![CDATA[")) {
      plain += absl::StripSuffix(tag, "]]>");
    } else if (!tags[i].name.empty() && tags[i].kind != Tag::kClose &&
               !IsListed(file.Name(i), "mrk sm em")) {
      absl::StrAppend(&plain, "\x01", file.Name(i), "\x01",
                      file.Attribute(i, "id"), "\x01");
    }
  }
}

XliffUnit ReadUnit(const XliffFile& file, size_t element) {
  const bool is_second = file.is_version_2();
  XliffUnit unit{
      .element = element,
      .id = file.Attribute(element, "id"),
      .name = file.Attribute(element, is_second ? "name" : "resname")};
  for (const size_t pair :
       is_second ? file.Children(element) : std::vector{element}) {
    AppendPlain(file, file.Child(pair, "source"), unit.source);
    AppendPlain(file, file.Child(pair, "target"), unit.target);
    unit.is_translated = unit.is_translated || file.IsTranslated(pair);
  }
  absl::RemoveExtraAsciiWhitespace(&unit.source);
  absl::RemoveExtraAsciiWhitespace(&unit.target);
  for (size_t i = element + 1; i < file.Last(element); ++i) {
    if (file.tags()[i].kind != Tag::kClose &&
        (IsListed(file.Name(i), "note alt-trans match") ||
         file.Whole(i).starts_with("<!--")) &&
        file.Attribute(i, "category") != "location")
      unit.notes.push_back(file.Whole(i));
  }
  return unit;
}

}  // namespace

bool IsUnit(const XliffFile& file, size_t element) {
  return file.Name(element) == (file.is_version_2() ? "unit" : "trans-unit");
}

std::vector<XliffUnit> UnitsIn(const XliffFile& file, size_t element) {
  std::vector<XliffUnit> units;
  for (size_t i = element + 1; i < file.Last(element); ++i) {
    if (!IsUnit(file, i)) continue;
    units.push_back(ReadUnit(file, i));
    i = file.Last(i);
  }
  return units;
}

std::vector<const XliffUnit*> Pair(const std::vector<XliffUnit>& fresh,
                                   const std::vector<XliffUnit>& old) {
  std::vector<const XliffUnit*> partners(fresh.size());
  absl::flat_hash_set<const XliffUnit*> taken;
  // An empty key matches nothing.
  const auto pair_by = [&](const auto& key_of) {
    absl::flat_hash_map<std::string, std::vector<const XliffUnit*>> free;
    for (const XliffUnit& unit : std::views::reverse(old)) {
      if (!taken.contains(&unit)) free[key_of(unit)].push_back(&unit);
    }
    free.erase("");
    for (size_t i = 0; i < fresh.size(); ++i) {
      const auto found = free.find(key_of(fresh[i]));
      if (partners[i] != nullptr || found == free.end()) continue;
      taken.insert(partners[i] = found->second.back());
      found->second.pop_back();
      if (found->second.empty()) free.erase(found);
    }
  };
  pair_by([](const XliffUnit& u) { return absl::StrCat(u.id, "<", u.source); });
  pair_by(
      [](const XliffUnit& u) { return absl::StrCat(u.name, "<", u.source); });
  pair_by([](const XliffUnit& u) { return std::string(u.name); });
  pair_by([](const XliffUnit& u) { return std::string(u.id); });
  return partners;
}

}  // namespace tokendrop
