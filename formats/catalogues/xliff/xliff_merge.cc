#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/unicode.h"
#include "formats/catalogues/xliff/xliff_update.h"
#include "formats/catalogues/xml_edits.h"
#include "formats/documents/edits.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr size_t kNoElement = XliffFile::kNone;

// For each segment of `fresh`, the one of `old` with its source, or null.
std::vector<const XliffSegment*> PairSegments(const XliffUnit& fresh,
                                              const XliffUnit& old) {
  std::unordered_map<std::string_view, std::vector<const XliffSegment*>> free;
  for (const XliffSegment& segment : std::views::reverse(old.segments))
    free[segment.source].push_back(&segment);
  std::vector<const XliffSegment*> partners;
  for (const XliffSegment& segment : fresh.segments) {
    std::vector<const XliffSegment*>& same = free[segment.source];
    partners.push_back(same.empty() ? nullptr : same.back());
    if (!same.empty()) same.pop_back();
  }
  return partners;
}

std::string SegmentForReview(std::string tag) {
  return WithAttribute(WithAttribute(std::move(tag), "state", "translated"),
                       "subState", "tokendrop:needs-review");
}

// The blanks before and after the text of an element.
std::pair<std::string_view, std::string_view> Margins(std::string_view text) {
  const std::string_view core = TrimBlank(text);
  const size_t begin = core.empty() ? 0 : OffsetOf(core, text);
  return {text.substr(0, begin), text.substr(begin + core.size())};
}

class UnitMerge {
 public:
  UnitMerge(const XliffUnit& fresh, const Partner& old)
      : fresh_(&fresh),
        old_(old.unit),
        from_(fresh.file),
        into_(old.unit->file),
        is_certain_(old.is_certain),
        partners_(PairSegments(fresh, *old.unit)) {}

  MergedUnit Run() const {
    const bool has_own_words = HasOwnWords(*old_, fresh_);
    bool old_stays = fresh_->source == old_->source &&
                     (old_->stage != Stage::kNone || has_own_words);
    for (size_t i = 0; i < partners_.size(); ++i)
      old_stays = old_stays && !IsFreshAhead(i);
    // If it is another message after all, the old one may return.
    const std::string earlier =
        has_own_words && !(old_stays && is_certain_)
            ? absl::StrCat(EarlierVersionComment(into_->Whole(old_->element)),
                           into_->Indent(old_->element))
            : "";
    return {.text = earlier + (old_stays ? OldRenewed() : FreshFilled()),
            .overrules_fresh = old_stays && fresh_->stage != Stage::kNone &&
                               fresh_->target != old_->target};
  }

 private:
  // Whether a segment's translation in the input is the more finished one.
  bool IsFreshAhead(size_t i) const {
    const XliffSegment& fresh = fresh_->segments[i];
    Stage old = partners_[i] != nullptr ? partners_[i]->stage : old_->stage;
    if (!is_certain_) old = std::min(old, Stage::kDraft);
    const bool is_mere_copy = fresh.is_copy && fresh.stage != Stage::kFinished;
    return fresh.stage > old && (old == Stage::kNone || !is_mere_copy);
  }

  // The old unit, with what the input says of it.
  std::string OldRenewed() const {
    std::vector<Edit> edits;
    const std::string_view opening = into_->OpeningTag(old_->element);
    const bool is_second = into_->is_version_2();
    std::string tag = WithAttribute(std::string(opening), "id", fresh_->id);
    tag = WithAttribute(tag, is_second ? "name" : "resname", fresh_->name);
    if (const std::string_view translate =
            from_->Attribute(fresh_->element, "translate");
        !translate.empty())
      tag = WithAttribute(tag, "translate", translate);
    if (!is_certain_) {
      if (XmlAttribute(tag, "approved") == "yes")
        tag = WithAttribute(tag, "approved", "no");
      MarkForReview(edits);
    }
    edits.push_back({opening, std::move(tag)});
    RenewNotes(edits);
    return Edited(into_->Whole(old_->element), std::move(edits));
  }

  void MarkForReview(std::vector<Edit>& edits) const {
    const bool is_second = into_->is_version_2();
    for (const XliffSegment& segment : old_->segments) {
      if (segment.stage == Stage::kNone) continue;
      const std::string_view tag = into_->OpeningTag(
          is_second ? segment.element
                    : into_->Child(segment.element, "target"));
      edits.push_back({tag, is_second
                                ? SegmentForReview(std::string(tag))
                                : WithAttribute(std::string(tag), "state",
                                                "needs-review-translation")});
    }
  }

  // Adds the input's notes. Each takes the place of those that have its id, or
  // its role in a template. All others may be a translator's.
  void RenewNotes(std::vector<Edit>& edits) const {
    std::unordered_set<std::string_view> known;
    for (const XliffNote& note : old_->notes) known.insert(note.words);
    std::unordered_set<std::string_view> current;
    std::unordered_set<std::string_view> roles;
    std::unordered_set<std::string_view> ids;
    std::string added;
    for (const XliffNote& note : fresh_->notes) {
      current.insert(note.words);
      if (IsListed(note.role, "location description meaning developer"))
        roles.insert(note.role);
      if (!note.id.empty()) ids.insert(note.id);
      if (!known.contains(note.words)) added += from_->WithIndent(note.element);
    }
    for (const XliffNote& note : old_->notes) {
      if (current.contains(note.words) ||
          (!roles.contains(note.role) && !ids.contains(note.id)))
        continue;
      const std::string_view text = into_->Whole(note.element);
      edits.push_back(note.role == "location"
                          ? Edit{into_->WithIndent(note.element), ""}
                          : Edit{text, EarlierVersionComment(text)});
    }
    if (!added.empty()) AddNotes(added, edits);
  }

  void AddNotes(const std::string& notes, std::vector<Edit>& edits) const {
    const auto after = [&](size_t element) {
      const std::string_view text = into_->Whole(element);
      edits.push_back({text.substr(text.size()), notes});
    };
    if (!old_->notes.empty()) return after(old_->notes.back().element);
    if (!into_->is_version_2()) {
      for (const char* name : {"target", "seg-source", "source"}) {
        const size_t child = into_->Child(old_->element, name);
        if (child != kNoElement) return after(child);
      }
      return;
    }
    const size_t list = from_->Child(fresh_->element, "notes");
    for (const size_t child : into_->Children(old_->element)) {
      const std::string_view name = into_->Name(child);
      if (!IsListed(name, "notes originalData segment ignorable")) continue;
      const std::string_view place = into_->WithIndent(child);
      edits.push_back({name == "notes" ? place : place.substr(0, 0),
                       std::string(from_->WithIndent(list))});
      return;
    }
  }

  // The input's unit, with the old translations of its unchanged segments.
  std::string FreshFilled() const {
    std::vector<Edit> edits;
    for (size_t i = 0; from_->is_version_2() && i < partners_.size(); ++i) {
      const XliffSegment* old = partners_[i];
      if (old != nullptr && old->stage != Stage::kNone && !IsFreshAhead(i))
        Carry(old->element, fresh_->segments[i].element, edits);
    }
    return Edited(from_->Whole(fresh_->element), std::move(edits));
  }

  void Carry(size_t old, size_t fresh, std::vector<Edit>& edits) const {
    const size_t target = into_->Child(old, "target");
    const size_t source = from_->Child(fresh, "source");
    if (source == kNoElement || !into_->Attribute(target, "order").empty() ||
        Plain(*into_, target, old_->data) !=
            Plain(*into_, target, fresh_->data))
      return;
    const std::string_view opening = from_->OpeningTag(fresh);
    std::string tag(opening);
    for (const char* name : {"state", "subState"})
      tag = WithAttribute(tag, name, into_->Attribute(old, name));
    edits.push_back({opening, is_certain_ ? tag : SegmentForReview(tag)});
    // The blanks between segments follow the source, which may have grown.
    std::string text(into_->Content(target));
    const size_t old_source = into_->Child(old, "source");
    if (const auto margins = Margins(from_->Content(source));
        old_source != kNoElement &&
        margins != Margins(into_->Content(old_source)))
      text = absl::StrCat(margins.first, TrimBlank(text), margins.second);
    const size_t own = from_->Child(fresh, "target");
    const std::string_view before = from_->Whole(source);
    edits.push_back(
        {own != kNoElement ? from_->WithIndent(own)
                           : before.substr(before.size()),
         absl::StrCat(from_->Indent(source), into_->OpeningTag(target), text,
                      "</", into_->FullName(target), ">")});
  }

  const XliffUnit* fresh_;
  const XliffUnit* old_;
  const XliffFile* from_;  // The input.
  const XliffFile* into_;  // The output.
  bool is_certain_;
  std::vector<const XliffSegment*> partners_;  // Of the fresh segments.
};

}  // namespace

bool HasOwnWords(const XliffUnit& old, const XliffUnit* fresh) {
  std::unordered_set<std::string_view> remarks;
  if (fresh != nullptr)
    remarks.insert(fresh->remarks.begin(), fresh->remarks.end());
  const bool has_target = old.stage != Stage::kNone ||
                          (!old.target.empty() && old.target != old.source);
  const bool is_repeated = fresh != nullptr && fresh->source == old.source &&
                           fresh->target == old.target;
  return (has_target && !is_repeated) ||
         !std::ranges::all_of(old.remarks, [&remarks](std::string_view remark) {
           return remarks.contains(remark);
         });
}

MergedUnit Merge(const XliffUnit& fresh, const Partner& old) {
  return UnitMerge(fresh, old).Run();
}

}  // namespace tokendrop
