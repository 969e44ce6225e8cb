// Gives a target to each source of an XLIFF file that has none. Its state tells
// what became of it:
//
//   version   with a warning                          else, if it had a state
//   1.2       needs-review-translation                translated
//   2         initial, and tokendrop:needs-review     translated

#include "formats/catalogues/xliff/xliff.h"

#include <re2/re2.h>

#include <unordered_map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/catalogues/entries.h"
#include "formats/catalogues/xliff/xliff_units.h"
#include "formats/catalogues/xml_edits.h"
#include "formats/documents/formats.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// The opening tag of a <target> of version 1, or of a <segment>.
std::string WithState(std::string tag, bool is_second, bool has_warning) {
  if (!has_warning && XmlAttribute(tag, "state").empty()) return tag;
  if (!is_second) {
    tag = WithAttribute(
        tag, "state", has_warning ? "needs-review-translation" : "translated");
    return WithAttribute(tag, "state-qualifier", "mt-suggestion");
  }
  tag = WithAttribute(tag, "state", has_warning ? "initial" : "translated");
  if (has_warning)
    return WithAttribute(tag, "subState", "tokendrop:needs-review");
  if (XmlAttribute(tag, "subState").empty()) return tag;
  return WithAttribute(tag, "subState", "tokendrop:machine");
}

// XmlFile takes the halves of a surrogate pair, which a message's parser, like
// XML itself, does not.
std::string WithWholeEmoji(std::string_view xml) {
  static const RE2 kPair(
      R"((?i)(&#(?:xd[89ab]\w\w|5[56]\d{3});&#(?:xd[c-f]\w\w|5[67]\d{3});))");
  if (absl::StrContains(xml, "<![CDATA[")) return std::string(xml);
  std::vector<Edit> edits;
  std::string_view rest = xml;
  for (std::string_view pair; RE2::FindAndConsume(&rest, kPair, &pair);)
    edits.push_back({pair, XmlUnescaped(pair)});
  return Edited(xml, std::move(edits));
}

// Version 2 protects text from an <sm translate="no"/> to its <em/>, which may
// lie in a later segment. Each segment is parsed with the halves that it lacks.
class ProtectedStretch {
 public:
  // Moves past a <source>.
  void Read(const XliffFile& file, size_t source) {
    before = open_.empty() ? "" : Start(open_);
    for (size_t i = source + 1; i < file.Last(source); ++i) {
      if (open_.empty() && file.Name(i) == "sm" &&
          file.Attribute(i, "translate") == "no") {
        open_ = file.Attribute(i, "id");
        if (open_.size() > kLongestId) open_ = {};
      } else if (file.Name(i) == "em" &&
                 file.Attribute(i, "startRef") == open_) {
        open_ = {};
      }
    }
    after = open_.empty() ? "" : WithAttribute("<em/>", "startRef", open_);
  }

  std::string before;
  std::string after;

 private:
  static constexpr size_t kLongestId = 256;

  static std::string Start(std::string_view id) {
    return WithAttribute(R"(<sm translate="no"/>)", "id", id);
  }

  std::string_view open_;  // The id of the marker.
};

// The content of a new target: XML that stays, and translations between it.
struct TargetContent {
  std::string operator()(Pieces all) const {
    std::string text = around[0];
    for (size_t i = 1; i < around.size(); ++i) {
      std::string piece = WriteMessage(all[first_piece + i - 1].message);
      for (const std::string& lent : lent_markers) {
        if (const size_t at = piece.find(lent); at != std::string::npos)
          piece.erase(at, lent.size());
      }
      absl::StrAppend(&text, piece, around[i]);
    }
    return text;
  }

  bool HasWarning(Pieces all) const {
    return !WarningKinds(all.subspan(first_piece, around.size() - 1)).empty();
  }

  size_t first_piece = 0;
  std::vector<std::string> around = {""};
  std::vector<std::string> lent_markers;  // See ProtectedStretch.
};

class XliffSlotFinder {
 public:
  XliffSlotFinder(ParsedDocument& document, const DocumentOptions& options,
                  const XliffFile& file)
      : document_(&document), options_(&options), file_(&file) {}

  absl::Status Run() {
    TD_ASSIGN_OR_RETURN(const std::vector<NamedPair> pairs,
                        NamedPairsIn(*file_));
    size_t read_until = 0;
    for (const NamedPair& pair : pairs) {
      if (pair.unit > read_until) {
        stretch_ = {};
        read_until = pair.unit;
      }
      // A marker may also stand in an <ignorable> before the segment.
      for (; read_until < file_->Last(pair.element); ++read_until) {
        if (file_->is_version_2() && file_->Name(read_until) == "source")
          stretch_.Read(*file_, read_until);
      }
      if (!pair.is_fixed) TD_RETURN_IF_ERROR(AddPair(pair));
    }
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kNone = XmlFile::kNone;

  // The <mrk mtype="seg"> of a <seg-source> or a <target>, which may be kNone.
  std::vector<size_t> SegmentsIn(size_t element) const {
    std::vector<size_t> segments;
    if (element == kNone) return segments;
    for (size_t i = element + 1; i < file_->Last(element); ++i) {
      if (file_->Name(i) != "mrk" || file_->Attribute(i, "mtype") != "seg")
        continue;
      segments.push_back(i);
      i = file_->Last(i);
    }
    return segments;
  }

  bool KeepsSpaces(const NamedPair& pair, size_t source) const {
    const std::string_view own = file_->Attribute(source, "xml:space");
    return own.empty() ? pair.keeps_spaces : own == "preserve";
  }

  absl::Status AddPiece(const NamedPair& pair, bool keeps_spaces,
                        std::string_view xml, TargetContent& content) {
    const std::string typed =
        absl::StrCat(stretch_.before, WithWholeEmoji(xml), stretch_.after);
    content.lent_markers = {stretch_.before, stretch_.after};
    content.around.emplace_back();
    // A new branch of a plural repeats its codes, which version 2 forbids.
    const bool may_grow =
        !file_->is_version_2() || !absl::StrContains(xml, " id=");
    const ParseOptions syntax{
        {Syntax::kXliff, Syntax::kMaybeIcu, Syntax::kMaybeHtml,
         keeps_spaces ? Syntax::kLines : Syntax::kFlowing, Syntax::kAccessKeys},
        may_grow ? options_->target_language : ""};
    return AddEntryPiece(*document_, ParseMessage(typed, syntax), typed,
                         {.name = pair.name})
        .status();
  }

  // `frame` is copied, but that each of `gaps` in it gets the translation of
  // the segment beside it.
  absl::Status AddSegments(const NamedPair& pair, bool keeps_spaces,
                           size_t frame,
                           const std::vector<std::pair<size_t, size_t>>& gaps,
                           TargetContent& content) {
    const char* at = file_->Content(frame).begin();
    for (const auto& [gap, segment] : gaps) {
      absl::StrAppend(&content.around.back(),
                      std::string_view(at, file_->Whole(gap).begin()),
                      AsOpeningTag(file_->OpeningTag(gap)));
      TD_RETURN_IF_ERROR(
          AddPiece(pair, keeps_spaces, file_->Content(segment), content));
      content.around.back() = absl::StrCat("</", file_->FullName(gap), ">");
      at = file_->Whole(gap).end();
    }
    content.around.back().append(at, file_->Content(frame).end());
    return absl::OkStatus();
  }

  // The empty segments of `target`, each with the one that it is to translate.
  std::vector<std::pair<size_t, size_t>> GapsIn(
      size_t target, const std::vector<size_t>& segments) const {
    std::unordered_map<std::string_view, size_t> sources;
    for (const size_t segment : segments) {
      if (!IsBlank(file_->Content(segment)))
        sources[file_->Attribute(segment, "mid")] = segment;
    }
    std::vector<std::pair<size_t, size_t>> gaps;
    for (const size_t gap : SegmentsIn(target)) {
      const auto source = sources.extract(file_->Attribute(gap, "mid"));
      if (!source.empty() && IsBlank(file_->Content(gap)))
        gaps.emplace_back(gap, source.mapped());
    }
    return gaps;
  }

  absl::Status AddPair(const NamedPair& pair) {
    const size_t source = file_->Child(pair.element, "source");
    if (source == kNone || IsBlank(file_->Content(source)))
      return absl::OkStatus();
    const size_t target = file_->Child(pair.element, "target");
    size_t frame = file_->Child(pair.element, "seg-source");
    const std::vector<size_t> segments = SegmentsIn(frame);
    const bool stays =
        file_->IsTranslated(pair.element) && !options_->replace_translated;
    std::vector<std::pair<size_t, size_t>> gaps;
    if (stays) {
      frame = target;
      gaps = GapsIn(target, segments);
    } else {
      for (const size_t segment : segments) gaps.emplace_back(segment, segment);
    }
    ++(stays && gaps.empty() ? document_->kept : document_->to_do);
    if (stays && gaps.empty()) return absl::OkStatus();
    TargetContent content{.first_piece = document_->pieces.size()};
    const bool keeps_spaces = KeepsSpaces(pair, source);
    TD_RETURN_IF_ERROR(
        gaps.empty()
            ? AddPiece(pair, keeps_spaces, file_->Content(source), content)
            : AddSegments(pair, keeps_spaces, frame, gaps, content));
    AddState(pair.element, content);
    AddTarget(pair.element, !stays && !options_->replace_translated,
              std::move(content));
    return absl::OkStatus();
  }

  // Nobody has reviewed what the model writes, whatever was there before.
  void AddState(size_t pair, const TargetContent& content) {
    if (file_->Attribute(pair, "approved") == "yes")
      document_->Set(file_->Attribute(pair, "approved"), "no");
    if (!file_->is_version_2() || file_->Name(pair) != "segment" ||
        file_->Attribute(pair, "approved") == "yes")
      return;
    const std::string_view tag = file_->OpeningTag(pair);
    document_->AddSlot(tag, [tag = std::string(tag), content](Pieces all) {
      return WithState(tag, /*is_second=*/true, content.HasWarning(all));
    });
  }

  void AddTarget(size_t pair, bool keeps_draft, TargetContent content) {
    const size_t source = file_->Child(pair, "source");
    const size_t target = file_->Child(pair, "target");
    const size_t segmented = file_->Child(pair, "seg-source");
    std::string name = absl::StrCat(
        absl::StripSuffix(file_->FullName(source), "source"), "target");
    std::string tag = WithAttribute(absl::StrCat("<", name, ">"), "xml:space",
                                    file_->Attribute(source, "xml:space"));
    std::string indent(file_->Indent(source));
    std::string_view place =
        file_->Whole(segmented == kNone ? source : segmented);
    place.remove_prefix(place.size());
    std::string draft;
    if (target != kNone) {
      name = file_->FullName(target);
      tag = AsOpeningTag(file_->OpeningTag(target));
      indent = file_->Indent(target);
      place = file_->WithIndent(target);
      // A person may have written a target whose state says otherwise.
      if (keeps_draft && TrimBlank(file_->Content(target)) !=
                             TrimBlank(file_->Content(source)))
        draft = TrimBlank(file_->Content(target));
    }
    document_->AddSlot(place, [=, is_second = file_->is_version_2(),
                               content = std::move(content)](Pieces all) {
      const std::string text = content(all);
      return absl::StrCat(
          draft.empty() || draft == TrimBlank(text)
              ? ""
              : indent + EarlierVersionComment(draft),
          indent,
          is_second ? tag : WithState(tag, is_second, content.HasWarning(all)),
          text, "</", name, ">");
    });
  }

  ParsedDocument* document_;
  const DocumentOptions* options_;
  const XliffFile* file_;
  ProtectedStretch stretch_;  // Of the last source read.
};

absl::Status FindXliffSlots(ParsedDocument& document,
                            const DocumentOptions& options) {
  TD_ASSIGN_OR_RETURN(const XliffFile file, XliffFile::Parse(document.text));
  return XliffSlotFinder(document, options, file).Run();
}

}  // namespace

absl::StatusOr<std::vector<NamedPair>> NamedPairsIn(const XliffFile& file) {
  std::vector<NamedPair> pairs;
  const std::vector<size_t> files = file.Files();
  for (const size_t element : files) {
    const std::string_view outer =
        files.size() > 1 ? FileName(file, element) : "";
    for (const XliffFile::Pair& pair : file.PairsIn(element)) {
      if (pairs.size() == kMaxEntries) return TooManyEntries();
      const bool goes_on = !pairs.empty() && pairs.back().unit == pair.unit;
      pairs.push_back({pair, goes_on ? pairs.back().name
                                     : InnerName(outer, ": ",
                                                 XmlUnescaped(file.Attribute(
                                                     pair.unit, "id")))});
    }
  }
  return pairs;
}

const CatalogueFormat kXliffCatalogue = {
    .parts = XliffParts, .update = UpdateXliff, .find_slots = FindXliffSlots};

}  // namespace tokendrop
