// Brings an XLIFF file up to date with a newer extraction. The old file is
// edited, so all that people and their tools have put into it stays.
//
//   A unit that     is
//   is unchanged    left as it is, but for its id, its name and new notes
//   is new          put beside its neighbours
//   has changed     replaced, and its old text becomes a comment
//   has gone        a comment, until it returns

#include "formats/catalogues/xliff/xliff_update.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/status.h"
#include "formats/catalogues/xliff/xliff.h"
#include "formats/catalogues/xml_edits.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr size_t kNone = XliffFile::kNone;

class XliffUpdate {
 public:
  XliffUpdate(XliffFile fresh, XliffFile old)
      : fresh_(std::move(fresh)),
        old_(std::move(old)),
        parents_(old_.tags().size(), kNone) {
    for (size_t i = 0; i < parents_.size(); ++i) {
      for (const size_t child : old_.Children(i)) parents_[child] = i;
    }
  }

  Updated Run() {
    edits_.push_back(NamespacesFor(fresh_, old_));
    std::unordered_set<size_t> kept;
    for (const auto& [file, partner] : PairFiles()) {
      places_[file] = partner;
      UpdateUnits(file, partner);
      PairGroups(file, partner);
      kept.insert(partner);
    }
    for (const size_t file : old_.Files()) {
      const std::string_view text = old_.Whole(file);
      if (!kept.contains(file))
        edits_.push_back({text, EarlierVersionComment(text)});
    }
    AddNewChildren(fresh_.root(), old_.root());
    result_.text = Edited(old_.text(), std::move(edits_));
    return std::move(result_);
  }

 private:
  void Insert(size_t at, std::string text) {
    edits_.push_back({old_.text().substr(at, 0), std::move(text)});
  }

  // By their names. If one is left on each side, and they have a source in
  // common, it has been renamed.
  std::vector<std::pair<size_t, size_t>> PairFiles() const {
    const std::vector<size_t> old_files = old_.Files();
    std::unordered_map<std::string_view, std::vector<size_t>> free;
    for (auto file = old_files.rbegin(); file != old_files.rend(); ++file)
      free[FileName(old_, *file)].push_back(*file);
    std::vector<std::pair<size_t, size_t>> pairs;
    std::vector<size_t> left;
    for (const size_t file : fresh_.Files()) {
      std::vector<size_t>& same = free[FileName(fresh_, file)];
      if (same.empty()) {
        left.push_back(file);
        continue;
      }
      pairs.emplace_back(file, same.back());
      same.pop_back();
    }
    if (left.size() != 1 || old_files.size() != pairs.size() + 1) return pairs;
    for (const auto& [name, files] : free) {
      if (!files.empty() && ShareASource(left[0], files[0]))
        pairs.emplace_back(left[0], files[0]);
    }
    return pairs;
  }

  bool ShareASource(size_t file, size_t old_file) const {
    std::unordered_set<std::string> sources;
    for (const XliffUnit& unit : UnitsIn(old_, old_file))
      sources.insert(unit.source);
    return std::ranges::any_of(
        UnitsIn(fresh_, file),
        [&](const XliffUnit& unit) { return sources.contains(unit.source); });
  }

  void UpdateUnits(size_t file, size_t old_file) {
    const std::vector<XliffUnit> units = UnitsIn(fresh_, file);
    const std::vector<XliffUnit> old_units = UnitsIn(old_, old_file);
    const std::vector<Partner> partners = PairUnits(units, old_units);
    std::unordered_set<const XliffUnit*> paired;
    for (size_t i = 0; i < units.size(); ++i) {
      const XliffUnit* old = partners[i].unit;
      if (old == nullptr) continue;
      paired.insert(old);
      places_[units[i].element] = old->element;
      MergedUnit merged = Merge(units[i], partners[i]);
      edits_.push_back({old_.Whole(old->element), std::move(merged.text)});
      if (merged.overrules_fresh) result_.conflicts.emplace_back(units[i].id);
    }
    for (const XliffUnit& old : old_units) {
      if (paired.contains(&old)) continue;
      const std::string_view text = old_.Whole(old.element);
      edits_.push_back(HasOwnWords(old, nullptr)
                           ? Edit{text, EarlierVersionComment(text)}
                           : Edit{old_.WithIndent(old.element), ""});
    }
  }

  // A body is its file's, and a group has its id or else its first known unit.
  void PairGroups(size_t file, size_t old_file) {
    std::unordered_map<std::string_view, size_t> groups;
    for (size_t i = old_file; i < old_.Last(old_file); ++i) {
      if (old_.Name(i) == "group")
        groups.try_emplace(old_.Attribute(i, "id"), i);
    }
    groups.erase("");
    for (size_t i = file + 1; i < fresh_.Last(file); ++i) {
      const size_t body =
          fresh_.Name(i) == "body" ? old_.Child(old_file, "body") : kNone;
      if (body != kNone) places_[i] = body;
      if (fresh_.Name(i) != "group") continue;
      if (const auto same = groups.find(fresh_.Attribute(i, "id"));
          same != groups.end()) {
        places_[i] = same->second;
        continue;
      }
      for (size_t inner = i + 1; inner < fresh_.Last(i); ++inner) {
        const bool is_old_group =
            fresh_.Name(inner) == "group" &&
            groups.contains(fresh_.Attribute(inner, "id"));
        if (!is_old_group && !places_.contains(inner)) continue;
        places_[i] =
            parents_[is_old_group ? groups[fresh_.Attribute(inner, "id")]
                                  : places_[inner]];
        break;
      }
    }
  }

  // The child of `parent` that is or holds the place of `element`, or kNone.
  size_t NeighbourIn(size_t parent, size_t element) const {
    const auto found = places_.find(element);
    size_t place = found == places_.end() ? kNone : found->second;
    while (place != kNone && parents_[place] != parent) place = parents_[place];
    return place;
  }

  // Puts what has no place yet after the neighbour before it, or else before
  // the one after it, or else at the end of `place`.
  void AddNewChildren(size_t element, size_t place) {
    std::string waiting;
    size_t previous = kNone;
    for (const size_t child : fresh_.Children(element)) {
      if (!IsUnit(fresh_, child) &&
          !IsListed(fresh_.Name(child), "file body group"))
        continue;
      if (!places_.contains(child)) {
        absl::StrAppend(&waiting, fresh_.Indent(child), fresh_.Whole(child));
        if (previous != kNone)
          Insert(old_.tags()[old_.Last(previous)].end,
                 std::exchange(waiting, {}));
        continue;
      }
      if (!IsUnit(fresh_, child)) AddNewChildren(child, places_[child]);
      const size_t neighbour = NeighbourIn(place, child);
      if (neighbour == kNone) continue;
      previous = neighbour;
      Insert(OffsetOf(old_.Indent(neighbour), old_.text()),
             std::exchange(waiting, {}));
    }
    if (!waiting.empty()) Append(place, waiting);
  }

  void Append(size_t element, const std::string& text) {
    const XmlFile::Tag& tag = old_.tags()[element];
    if (tag.kind == XmlFile::Tag::kOpen)
      return Insert(OffsetOf(old_.Indent(tag.last), old_.text()), text);
    if (opened_.insert(element).second) {  // "<body/>" gets an end tag.
      edits_.push_back({old_.text().substr(tag.end - 2, 1), ">"});
      edits_.push_back({old_.text().substr(tag.end - 1, 1),
                        absl::StrCat("</", old_.FullName(element), ">")});
    }
    Insert(tag.end - 1, text);
  }

  XliffFile fresh_;
  XliffFile old_;
  std::vector<size_t> parents_;                // Of the old elements.
  std::unordered_map<size_t, size_t> places_;  // Old elements, by fresh ones.
  std::unordered_set<size_t> opened_;
  std::vector<Edit> edits_;
  Updated result_;
};

}  // namespace

absl::StatusOr<Updated> UpdateXliff(const std::string& fresh,
                                    const std::string& old) {
  TD_ASSIGN_OR_RETURN(XliffFile fresh_file, XliffFile::Parse(fresh));
  TD_ASSIGN_OR_RETURN(XliffFile old_file, XliffFile::Parse(old));
  if (fresh_file.is_version_2() != old_file.is_version_2()) {
    return Invalid(
        "it is not of the input's version of XLIFF; convert it, or write "
        "elsewhere");
  }
  const std::string with_files = WithFilesRevived(fresh_file, old_file);
  TD_ASSIGN_OR_RETURN(old_file, XliffFile::Parse(with_files));
  const std::string with_units = WithUnitsRevived(fresh_file, old_file);
  TD_ASSIGN_OR_RETURN(old_file, XliffFile::Parse(with_units));
  return XliffUpdate(std::move(fresh_file), std::move(old_file)).Run();
}

}  // namespace tokendrop
