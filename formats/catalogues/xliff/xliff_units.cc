#include "formats/catalogues/xliff/xliff_units.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

void AppendCode(const XliffFile& file, size_t code, const CodeData& data,
                std::string& plain) {
  absl::StrAppend(&plain, "\x01", file.Name(code));
  for (const char* name : {"id", "hex", "equiv-text", "equiv", "equivStart",
                           "equivEnd", "disp", "dispStart", "dispEnd"}) {
    absl::StrAppend(&plain, "\x01", XmlUnescaped(file.Attribute(code, name)));
  }
  for (const char* name : {"dataRef", "dataRefStart", "dataRefEnd"}) {
    const auto found = data.find(file.Attribute(code, name));
    absl::StrAppend(&plain, found == data.end() ? "" : found->second, "\x01");
  }
}

std::string Squeezed(std::string text) {
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

Stage StageOf(const XliffFile& file, size_t pair) {
  if (!file.IsTranslated(pair)) return Stage::kNone;
  const size_t holder = file.is_version_2() ? pair : file.Child(pair, "target");
  const std::string_view state = file.Attribute(holder, "state");
  if (file.Attribute(pair, "approved") == "yes" ||
      IsListed(state, "reviewed signed-off final"))
    return Stage::kFinished;
  const bool is_draft =
      state.starts_with("needs-") ||
      file.Attribute(holder, "state-qualifier") == "mt-suggestion" ||
      file.Attribute(pair, "subState").starts_with("tokendrop:");
  return is_draft ? Stage::kDraft : Stage::kUnmarked;
}

std::vector<XliffNote> ReadNotes(const XliffFile& file, size_t unit) {
  const size_t parent = file.is_version_2() ? file.Child(unit, "notes") : unit;
  std::vector<XliffNote> notes;
  if (parent == XliffFile::kNone) return notes;
  for (const size_t child : file.Children(parent)) {
    if (!IsListed(file.Name(child), "note context-group")) continue;
    XliffNote note{.element = child, .id = file.Attribute(child, "id")};
    for (const char* name : {"category", "from", "purpose"}) {
      if (note.role.empty()) note.role = file.Attribute(child, name);
    }
    note.words = absl::StrCat(note.role, "<", Squeezed(Plain(file, child, {})));
    notes.push_back(std::move(note));
  }
  return notes;
}

XliffUnit ReadUnit(const XliffFile& file, size_t element) {
  const bool is_second = file.is_version_2();
  XliffUnit unit{
      .file = &file,
      .element = element,
      .id = file.Attribute(element, "id"),
      .name = file.Attribute(element, is_second ? "name" : "resname"),
      .notes = ReadNotes(file, element)};
  if (const size_t all = file.Child(element, "originalData");
      all != XliffFile::kNone) {
    for (const size_t data : file.Children(all))
      unit.data[file.Attribute(data, "id")] = Sha256Of(Plain(file, data, {}));
  }
  for (const size_t pair :
       is_second ? file.Children(element) : std::vector{element}) {
    const std::string source =
        Plain(file, file.Child(pair, "source"), unit.data);
    const std::string target =
        Plain(file, file.Child(pair, "target"), unit.data);
    unit.source += source;
    unit.target += target;
    if (is_second && file.Name(pair) != "segment") continue;
    unit.segments.push_back(
        {pair, Squeezed(source), StageOf(file, pair), source == target});
    unit.stage = std::max(unit.stage, unit.segments.back().stage);
  }
  absl::RemoveExtraAsciiWhitespace(&unit.source);
  absl::RemoveExtraAsciiWhitespace(&unit.target);
  for (size_t i = element + 1; i < file.Last(element); ++i) {
    if (file.tags()[i].kind != XmlFile::Tag::kClose &&
        (IsListed(file.Name(i), "note alt-trans match") ||
         file.Whole(i).starts_with("<!--")) &&
        file.Attribute(i, "category") != "location")
      unit.remarks.push_back(file.Whole(i));
  }
  return unit;
}

bool IsNumber(std::string_view id) {
  return std::ranges::all_of(id, absl::ascii_isdigit);
}

// Whether the template says something of `fresh` that it did not say of `old`.
bool HasNewNote(const XliffUnit& fresh, const XliffUnit& old) {
  std::unordered_set<std::string_view> known;
  for (const XliffNote& note : old.notes) known.insert(note.words);
  return std::ranges::any_of(fresh.notes, [&known](const XliffNote& note) {
    return note.role != "location" && !known.contains(note.words);
  });
}

using Sources = std::unordered_set<std::string_view>;

// The sources that have a number and no name in `units`, but not that number in
// `others`.
Sources WithOtherNumbers(const std::vector<XliffUnit>& units,
                         const std::vector<XliffUnit>& others) {
  std::set<std::pair<std::string_view, std::string_view>> known;
  for (const XliffUnit& unit : others) known.emplace(unit.id, unit.source);
  Sources sources;
  for (const XliffUnit& unit : units) {
    if (unit.name.empty() && IsNumber(unit.id) &&
        !known.contains({unit.id, unit.source}))
      sources.insert(unit.source);
  }
  return sources;
}

// `is_unique` if each file has their source just once, and `is_renumbered` if
// units with that source have other numbers than they had.
bool IsCertain(const XliffUnit& fresh, const XliffUnit& old, bool is_unique,
               bool is_renumbered) {
  if (!fresh.name.empty() && !old.name.empty()) return fresh.name == old.name;
  if (!is_renumbered) return fresh.id == old.id;
  return is_unique && !HasNewNote(fresh, old);
}

}  // namespace

std::string Plain(const XliffFile& file, size_t element, const CodeData& data) {
  std::string plain;
  if (element == XliffFile::kNone) return plain;
  for (size_t i = element + 1; i <= file.Last(element); ++i) {
    file.AppendTextUpTo(i, plain);
    if (file.IsElement(i) && !IsListed(file.Name(i), "mrk sm em"))
      AppendCode(file, i, data, plain);
  }
  return plain;
}

std::string_view FileName(const XliffFile& file, size_t element) {
  return file.Attribute(element, file.is_version_2() ? "id" : "original");
}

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

std::vector<Partner> PairUnits(const std::vector<XliffUnit>& fresh,
                               const std::vector<XliffUnit>& old) {
  std::vector<Partner> partners(fresh.size());
  std::unordered_set<const XliffUnit*> taken;
  // An empty key matches nothing.
  const auto pair_by = [&](const auto& key_of) {
    std::unordered_map<std::string, std::vector<const XliffUnit*>> free;
    for (const XliffUnit& unit : std::views::reverse(old)) {
      if (!taken.contains(&unit)) free[key_of(unit)].push_back(&unit);
    }
    free.erase("");
    for (size_t i = 0; i < fresh.size(); ++i) {
      const auto found = free.find(key_of(fresh[i]));
      if (partners[i].unit != nullptr || found == free.end()) continue;
      taken.insert(partners[i].unit = found->second.back());
      found->second.pop_back();
      if (found->second.empty()) free.erase(found);
    }
  };
  using Unit = const XliffUnit&;
  // Where like sources were numbered anew, their order says more than an id.
  Sources renumbered;
  const Sources lost = WithOtherNumbers(old, fresh);
  for (const std::string_view source : WithOtherNumbers(fresh, old)) {
    if (lost.contains(source)) renumbered.insert(source);
  }
  pair_by([&renumbered](Unit u) {
    return u.name.empty() && renumbered.contains(u.source) ? u.source : "";
  });
  pair_by(
      [](Unit u) { return absl::StrCat(u.name, "<", u.id, "<", u.source); });
  pair_by([](Unit u) {
    return u.name.empty() ? "" : absl::StrCat(u.name, "<", u.source);
  });
  pair_by([](Unit u) { return std::string(u.name); });
  pair_by([](Unit u) { return absl::StrCat(u.id, "<", u.source); });
  pair_by([](Unit u) { return u.name.empty() ? u.source : ""; });
  pair_by([](Unit u) { return std::string(u.id); });
  std::unordered_map<std::string_view, int> uses;
  for (const std::vector<XliffUnit>* units : {&fresh, &old}) {
    for (const XliffUnit& unit : *units) ++uses[unit.source];
  }
  for (size_t i = 0; i < fresh.size(); ++i) {
    partners[i].is_certain =
        partners[i].unit != nullptr &&
        IsCertain(fresh[i], *partners[i].unit, uses[fresh[i].source] == 2,
                  renumbered.contains(fresh[i].source));
  }
  return partners;
}

}  // namespace tokendrop
