#include "text/message/outline.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/segmentation.h"
#include "base/status.h"
#include "base/unicode.h"
#include "text/message/syntaxes.h"
#include "text/spans.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// The codes that the parts themselves are.
std::vector<Code> OwnCodes(const FlatParts& flat, bool can_number) {
  std::vector<Code> codes;
  for (size_t i = 0; i < flat.parts().size(); ++i) {
    const Part& part = flat.parts()[i];
    const bool is_text = part.kind == Part::kText;
    if (is_text && (!part.text.empty() || part.spelling.empty())) continue;
    codes.push_back({.begin = flat.StartOf(i),
                     .end = flat.StartOf(i + 1),
                     .kind = is_text ? Part::kMark : part.kind,
                     .in_order = part.order != Part::kFree && !can_number,
                     .is_link = part.is_link,
                     .pair = part.id});
  }
  return codes;
}

bool HasFixedOrder(const std::vector<Part>& parts) {
  return std::ranges::any_of(parts, [](const Part& part) {
    return part.order == Part::kFixed ||
           std::ranges::any_of(part.branches, HasFixedOrder, &Branch::parts);
  });
}

// Adds the spans of plain text to an outline's codes.
class SpanFinder {
 public:
  SpanFinder(Outline& outline, const Protection& protection, size_t& room)
      : outline_(&outline),
        protection_(&protection),
        room_(&room),
        text_(outline.text()) {}

  // A span may take in a variable, as a URL or a file's name does, but no other
  // code.
  absl::Status Run(const CallContext& call) {
    size_t at = 0;
    for (const Code& code : outline_->codes) {
      if (code.IsVariable()) {
        text_.replace(code.begin, kCodeSign.size(),
                      code.kind == Part::kNumber ? "000" : "xxx");
        continue;
      }
      TD_RETURN_IF_ERROR(Search(at, code.begin, call));
      at = code.end;
    }
    TD_RETURN_IF_ERROR(Search(at, text_.size(), call));
    DropLoneHalves();
    Merge();
    return absl::OkStatus();
  }

 private:
  absl::Status Search(size_t begin, size_t end, const CallContext& call) {
    const std::string_view run =
        std::string_view(text_).substr(begin, end - begin);
    for (size_t at = run.find(kUnknownWord); at != std::string_view::npos;
         at = run.find(kUnknownWord, at + 1)) {
      const size_t from = begin + at;
      const size_t to = from + kUnknownWord.size();
      // Escaped, as in "&lt;unk&gt;", it is what a writer meant to say.
      const bool is_typed = outline_->Spelling(from, to) == kUnknownWord;
      TD_RETURN_IF_ERROR(Add({from, to, is_typed ? Part::kText : Part::kWord}));
    }
    if (protection_->finds_spans) {
      const auto stop = [&call] { return !call.Check().ok(); };
      for (const Span& span : FindAllSpans(run, *room_, stop)) {
        if (span.kind == Span::kColumn && outline_->flows &&
            IsBlank(span.In(run)))
          continue;
        TD_RETURN_IF_ERROR(Add(CodeOf(span, run, begin)));
      }
    }
    std::string_view match;
    for (const auto& pattern : protection_->keep) {
      for (size_t at = 0;
           at < run.size() &&
           pattern->Match(run, at, run.size(), RE2::UNANCHORED, &match, 1);) {
        TD_RETURN_IF_ERROR(call.Check());
        const size_t from = OffsetOf(match, run);
        at = from + std::max<size_t>(match.size(), 1);
        if (!match.empty() && IsUtf8(match))
          TD_RETURN_IF_ERROR(Add({begin + from, begin + at}));
      }
    }
    return call.Check();
  }

  absl::Status Add(const Code& code) {
    if (*room_ == 0) return TooManyCodes(kMaxCodes);
    --*room_;
    found_.push_back(code);
    return absl::OkStatus();
  }

  Code CodeOf(const Span& span, std::string_view run, size_t offset) {
    const std::string_view typed = span.In(run);
    Code code{offset + span.begin, offset + span.end};
    switch (span.kind) {
      case Span::kCount:
        code.kind = Part::kNumber;
        [[fallthrough]];
      case Span::kWord:
      case Span::kName:
        code.in_order = IsFilledInOrder(typed);
        if (IsTemplateLogic(typed)) code.kind = Part::kBreak;
        if (typed.starts_with("[X")) ReadWeblateMark(span, run, code);
        break;
      case Span::kEmoji:
        code.kind = Part::kSign;
        break;
      case Span::kRaised:
        code.kind = Part::kAttached;
        break;
      case Span::kColumn:
        code.kind = Part::kBreak;
        break;
      case Span::kStress:
      case Span::kUnstress:
        ReadHalf(span.kind == Span::kUnstress, typed, code);
        break;
      case Span::kTag:
        ReadTag(typed, code);
    }
    return code;
  }

  void ReadTag(std::string_view tag, Code& code) {
    const bool closes = tag[1] == '/';
    const std::string name =
        absl::AsciiStrToLower(WordAtStart(tag.substr(closes ? 2 : 1)));
    code.in_order = absl::StrContains(tag, "%s");
    code.is_link = name == "a";
    if (name == "br") {
      code.kind = Part::kLineBreak;
    } else if (tag.ends_with("/>")) {
      code.kind = Part::kOpaque;
    } else {
      ReadHalf(closes, name, code);
    }
  }

  // Weblate hides tags behind the same marks as variables. Two that hug some
  // words are taken for a pair: "Click [X6X]here[X13X]".
  void ReadWeblateMark(const Span& mark, std::string_view run, Code& code) {
    const char32_t before = LastCharacter(run.substr(0, mark.begin));
    const bool opens = IsLetter(FirstCharacter(run.substr(mark.end)));
    const bool closes = IsInWord(before) || IsAmong(before, U".!?");
    if (opens != closes) ReadHalf(closes, "[X", code);
  }

  // These pairs are negative, so that none is one of the message's own.
  void ReadHalf(bool closes, std::string_view name, Code& code) {
    size_t opened_at = code.begin;
    if (closes) opened_at = pairs_.Close(name, code.begin);
    if (!closes) pairs_.Open(name, code.begin);
    code.kind = closes ? Part::kClose : Part::kOpen;
    code.pair = -1 - static_cast<int>(opened_at);
    if (opened_at != code.begin) whole_pairs_.insert(code.pair);
  }

  // A lone star is text, and a lone "<file>" may stand for a word. One of
  // Weblate's marks does.
  void DropLoneHalves() {
    size_t kept = 0;
    for (Code code : found_) {
      if (code.pair < 0 && !whole_pairs_.contains(code.pair)) {
        const bool is_mark = text_[code.begin] == '[';
        if (!is_mark && text_[code.begin] != '<') continue;
        const std::string_view tag = outline_->Between(code.begin, code.end);
        const bool is_name = tag.size() > 4 && !absl::StrContains(tag, '=');
        code.kind = is_mark                     ? Part::kWord
                    : code.kind == Part::kClose ? Part::kMark
                    : is_name                   ? Part::kWord
                                                : Part::kOpaque;
      }
      found_[kept++] = code;
    }
    found_.resize(kept);
  }

  void Merge() {
    if (found_.empty()) return;
    std::vector<Code>& codes = outline_->codes;
    found_.insert(found_.begin(), codes.begin(), codes.end());
    std::ranges::stable_sort(found_, {}, &Code::begin);
    codes.clear();
    for (const Code& code : found_) {
      if (codes.empty() || codes.back().end <= code.begin) {
        codes.push_back(code);
        continue;
      }
      Code& last = codes.back();
      if (code.end > last.end && code.kind != last.kind)
        last.kind = Part::kWord;
      last.end = std::max(last.end, code.end);
      last.in_order = last.in_order || code.in_order;
    }
  }

  Outline* outline_;
  const Protection* protection_;
  size_t* room_;
  std::string text_;  // The outline's, with a word for each variable.
  std::vector<Code> found_;
  OpenPairs pairs_;
  std::set<int> whole_pairs_;
};

}  // namespace

Protection::Protection(const TextOptions& options)
    : finds_spans(options.protect) {
  for (const std::string& pattern : options.keep)
    keep.push_back(std::make_shared<const RE2>(pattern, RE2::Quiet));
}

absl::Span<const Code> Outline::In(std::string_view part) const {
  const size_t begin = OffsetOf(part, text_);
  const auto first = std::ranges::lower_bound(codes, begin, {}, &Code::begin);
  const auto last =
      std::ranges::lower_bound(codes, begin + part.size(), {}, &Code::begin);
  return absl::MakeConstSpan(codes).subspan(first - codes.begin(),
                                            last - first);
}

bool Outline::HasWords(std::string_view part) const {
  size_t at = OffsetOf(part, text_);
  const size_t end = at + part.size();
  for (const Code& code : In(part)) {
    if (code.kind == Part::kText || HasLetter(Between(at, code.begin)))
      return true;
    at = code.end;
  }
  return HasLetter(Between(at, end));
}

std::string_view Outline::Trim(std::string_view part) const {
  const std::string_view trimmed = TrimBlank(part);
  const absl::Span<const Code> inside = In(part);
  if (inside.empty()) return trimmed;
  const size_t begin = OffsetOf(trimmed, text_);
  return Between(std::min(begin, inside.front().begin),
                 std::max(begin + trimmed.size(), inside.back().end));
}

absl::StatusOr<std::unique_ptr<OutlinedMessage>> OutlinedMessage::Create(
    Message message, const Protection& protection, const CallContext& call) {
  auto result = std::make_unique<OutlinedMessage>();
  result->message_ = std::move(message);
  const Message& own = result->message_;
  result->AddOutlines(own.parts, own.count);
  // The writer can number only those conversions that are parts of the root.
  const bool can_number =
      !HasFixedOrder(own.parts) &&
      std::ranges::none_of(
          result->outlines().subspan(1), [](const Outline& outline) {
            return std::ranges::count(outline.parts(), Part::kNumberedIfMoved,
                                      &Part::order) > 0;
          });
  size_t room = kMaxCodes;
  for (Outline& outline : result->outlines_) {
    outline.codes = OwnCodes(outline, can_number);
    outline.flows = own.flows;
    if (own.flows) {
      std::ranges::replace_if(
          outline.text_,
          [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
    }
    TD_RETURN_IF_ERROR(SpanFinder(outline, protection, room).Run(call));
  }
  return result;
}

void OutlinedMessage::AddOutlines(const std::vector<Part>& parts,
                                  std::optional<int> count) {
  outlines_.emplace_back(parts).count = count;
  for (const Part& part : parts) {
    for (const Branch& branch : part.branches)
      AddOutlines(branch.parts, branch.count);
  }
}

std::vector<Part> OutlinedMessage::Fill(absl::Span<const Pieces> translations,
                                        size_t& next) const {
  const Outline& outline = outlines_[next];
  const Pieces& pieces = translations[next++];
  std::vector<Part> filled;  // Only if there are branches to fill.
  if (std::ranges::any_of(outline.parts(), [](const Part& part) {
        return !part.branches.empty();
      }))
    filled = outline.parts();
  for (Part& part : filled) {
    for (Branch& branch : part.branches)
      branch.parts = Fill(translations, next);
  }
  const std::optional<FlatParts> own =
      filled.empty() ? std::nullopt : std::optional(FlatParts(filled));
  const FlatParts& source = own ? *own : outline;
  // Parts are large, so the list must not grow by doubling.
  size_t most = pieces.list().size();
  for (const Piece& piece : pieces.list())
    most += source.Within(piece.begin, piece.end).size();
  std::vector<Part> parts;
  parts.reserve(most);
  for (const Piece& piece : pieces.list()) {
    source.Copy(piece.begin, piece.end, parts);
    if (!piece.text.empty())
      parts.push_back({.text = piece.text, .is_new = true});
  }
  return parts;
}

Message OutlinedMessage::With(absl::Span<const Pieces> translations) const {
  size_t next = 0;
  return {.parts = Fill(translations, next),
          .count = message_.count,
          .layers = message_.layers,
          .flows = message_.flows,
          .as_typed = message_.as_typed};
}

absl::Status TooManyCodes(size_t limit) {
  return Invalid("it has more tags and spans to copy than the limit of ", limit,
                 "; split it");
}

}  // namespace tokendrop
