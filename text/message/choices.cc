// A model translates sentences, so each branch of a choice must be one. And the
// target language has plural forms of its own. For Romanian:
//
//   typed      You have {n, plural, one {# file} other {# files}}.
//   widened    {n, plural, one {You have # file.} other {You have # files.}}
//   completed  {n, plural, one {You have # file.} few {You have # files.}
//                          other {You have # files.}}
//
// The model then reads the three branches with 1, 14 and 23. A choice that
// cannot be widened is a variable in its sentence, and its branches are
// translated alone.

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/unicode.h"
#include "text/message/plurals.h"
#include "text/message/syntaxes.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using PartList = std::vector<Part>;

bool IsChoice(const Part& part) { return !part.branches.empty(); }
bool IsPound(const Part& part) {
  return part.kind == Part::kNumber && part.text == "#";
}

// About the bytes that a copy of `parts` takes.
size_t Bulk(absl::Span<const Part> parts) {
  size_t bulk = 0;
  for (const Part& part : parts) {
    bulk += sizeof(Part) + part.text.size() + part.spelling.size();
    for (const Branch& branch : part.branches)
      bulk += sizeof(Branch) + Bulk(branch.parts);
  }
  return bulk;
}

// Whether nothing, or a whole sentence, is all that `parts` end with.
bool EndsASentence(absl::Span<const Part> parts) {
  for (; !parts.empty(); parts.remove_suffix(1)) {
    const Part& part = parts.back();
    if (part.kind != Part::kText) return part.kind == Part::kBreak;
    if (!IsBlank(part.text))
      return IsAmong(LastCharacter(TrimBlank(part.text)), U".!?。！？");
  }
  return true;
}

std::string_view SelectorOf(const Branch& branch) {
  return TrimBlank(absl::StripSuffix(branch.lead, "{"));
}

class ChoiceArranger {
 public:
  ChoiceArranger(const PartList& parts, std::string language, int first_id)
      : language_(std::move(language)),
        first_id_(first_id),
        room_(kGrowth * Bulk(parts)) {}

  bool changed() const { return changed_; }

  void Arrange(PartList& parts) {
    PartList arranged;
    for (auto first = parts.begin(); first != parts.end();) {
      auto last =
          std::ranges::find(first, parts.end(), Part::kBreak, &Part::kind);
      if (last == first) ++last;
      PartList stretch(std::make_move_iterator(first),
                       std::make_move_iterator(last));
      Widen(stretch);
      std::ranges::move(stretch, std::back_inserter(arranged));
      first = last;
    }
    parts = std::move(arranged);
    for (Part& part : parts) {
      if (IsChoice(part) && part.branches[0].kind == Branch::kPlural)
        Complete(part);
      for (Branch& branch : part.branches) Arrange(branch.parts);
    }
  }

 private:
  // Nested choices would otherwise grow without bound.
  static constexpr size_t kGrowth = 8;

  bool TakeRoom(size_t bulk) {
    if (bulk > room_) return false;
    room_ -= bulk;
    changed_ = true;
    return true;
  }

  void Widen(PartList& stretch) {
    const absl::Span<const Part> all = stretch;
    for (size_t i = 0; i < stretch.size(); ++i) {
      if (IsChoice(all[i]) && StandsAlone(all, i))
        stretch[i].kind = Part::kBreak;
    }
    const auto choice = std::ranges::find_if(stretch, IsChoice);
    if (choice == stretch.end() || choice->kind == Part::kBreak) return;
    // A "#" belongs to the nearest plural, and XLIFF's codes must be unique.
    const auto must_stay = [&](const Part& part) {
      return &part != &*choice &&
             (IsChoice(part) || IsPound(part) ||
              (part.kind != Part::kText && part.id < first_id_));
    };
    if (std::ranges::any_of(stretch, must_stay) ||
        !TakeRoom((Bulk(all) - Bulk({&*choice, 1})) * choice->branches.size()))
      return;
    Part wide = std::move(*choice);
    wide.kind = Part::kBreak;
    for (Branch& branch : wide.branches) {
      branch.parts.insert(branch.parts.begin(), stretch.begin(), choice);
      branch.parts.insert(branch.parts.end(), choice + 1, stretch.end());
    }
    stretch = {std::move(wide)};
  }

  static bool StandsAlone(absl::Span<const Part> parts, size_t i) {
    const absl::Span<const Part> after = parts.subspan(i + 1);
    return EndsASentence(parts.first(i)) &&
           (std::ranges::all_of(after,
                                [](const Part& part) {
                                  return part.kind == Part::kText &&
                                         IsBlank(part.text);
                                }) ||
            std::ranges::all_of(parts[i].branches, [](const Branch& branch) {
              return EndsASentence(branch.parts);
            }));
  }

  // Gives each branch its number, and adds those that the language needs.
  void Complete(Part& plural) {
    std::vector<Branch>& branches = plural.branches;
    const auto find = [&branches](std::string_view selector) {
      return std::ranges::find(branches, selector, SelectorOf);
    };
    const auto is_count = [&plural](const Part& part) {
      return IsPound(part) || (!IsChoice(part) && part.text == plural.text);
    };
    const bool of_ordinals =
        absl::StrContains(plural.spelling, "selectordinal");
    for (const PluralForm& form :
         PluralFormsOf(language_.empty() ? "en" : language_, of_ordinals)) {
      const auto own = find(form.category);
      const auto other = find("other");
      if (own != branches.end()) own->count = form.example;
      if (language_.empty() || other == branches.end()) continue;
      // Russian's "one" also serves 21 and French's 0, which "One file" must
      // not.
      const bool serves_more =
          form.other_example > 1 ||
          (form.other_example == 0 && find("=0") == branches.end());
      const bool is_too_narrow = own != branches.end() && form.example == 1 &&
                                 serves_more &&
                                 std::ranges::none_of(own->parts, is_count) &&
                                 std::ranges::any_of(other->parts, is_count) &&
                                 find("=1") == branches.end();
      const bool is_covered =
          own != branches.end() ||
          (!form.other_example &&
           find(absl::StrCat("=", form.example)) != branches.end());
      if ((is_covered && !is_too_narrow) || !TakeRoom(Bulk(other->parts)))
        continue;
      if (is_too_narrow) own->lead = " =1 {";
      Branch added = *other;
      added.lead = absl::StrCat(" ", form.category, " {");
      added.tail = "}";
      added.count = is_too_narrow ? form.other_example : form.example;
      branches.insert(other, std::move(added));
    }
    for (Branch& branch : branches) {
      std::string_view selector = SelectorOf(branch);
      if (int exact = 0; absl::ConsumePrefix(&selector, "=") &&
                         absl::SimpleAtoi(selector, &exact) && exact >= 0)
        branch.count = exact;
    }
  }

  std::string language_;
  int first_id_;
  size_t room_;
  bool changed_ = false;
};

}  // namespace

bool RearrangeChoices(std::vector<Part>& parts, const std::string& language,
                      int first_id) {
  if (std::ranges::none_of(parts, IsChoice)) return false;
  ChoiceArranger arranger(parts, language, first_id);
  arranger.Arrange(parts);
  return arranger.changed();
}

}  // namespace tokendrop
