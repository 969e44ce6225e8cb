// Syntaxes are parsed from the outside in. Each scanner sees the text that the
// one before has left, and a new code takes the spelling of all that it covers:
//
//   typed          &lt;a href="%s"&gt;Open
//   after XML      (<) a href="%s" (>) Open         ( ) is an escape
//   after printf   (<) a href=" [%s] " (>) Open     [ ] is a code
//   HTML scans     <a href="￼">Open
//   after HTML     [&lt;a href="%s"&gt;] Open

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "base/unicode.h"
#include "text/message/message.h"
#include "text/message/outline.h"
#include "text/message/portable.h"
#include "text/message/syntaxes.h"

namespace tokendrop {
namespace {

using Scanner = absl::Status (*)(Scan&);

Scanner ScannerOf(Syntax syntax) {
  switch (syntax) {
    case Syntax::kXml:
    case Syntax::kXliff:
      return ScanXml;
    case Syntax::kPrintf:
    case Syntax::kPrintfInOrder:
      return ScanPrintf;
    case Syntax::kBraces:
      return ScanBraces;
    case Syntax::kIcu:
    case Syntax::kMaybeIcu:
      return ScanIcu;
    case Syntax::kHtml:
    case Syntax::kMaybeHtml:
      return ScanHtml;
    case Syntax::kLines:
      return ScanLines;
    case Syntax::kAccessKeys:
      return ScanAccessKey;
    case Syntax::kFlowing:
      break;
  }
  return nullptr;
}

int NextId(const std::vector<Part>& parts) {
  int next = 0;
  for (const Part& part : parts) {
    if (part.kind != Part::kText) next = std::max(next, part.id + 1);
    for (const Branch& branch : part.branches)
      next = std::max(next, NextId(branch.parts));
  }
  return next;
}

bool AnyText(const std::vector<Part>& parts, bool (*looks)(std::string_view)) {
  if (parts.size() == 1 ? looks(parts[0].text) : looks(FlatParts(parts).text()))
    return true;
  return std::ranges::any_of(parts, [looks](const Part& part) {
    return std::ranges::any_of(part.branches, [looks](const Branch& branch) {
      return AnyText(branch.parts, looks);
    });
  });
}

// Turns the lexemes of one scan into parts.
class PartMaker {
 public:
  PartMaker(const FlatParts& outer, int first_id)
      : outer_(&outer), first_id_(first_id) {}

  std::vector<Part> Make(std::vector<Lexeme> lexemes, size_t at,
                         size_t end) const {
    std::vector<Part> parts;
    for (Lexeme& lexeme : lexemes) {
      outer_->CopyWhole(at, lexeme.begin, parts);
      at = lexeme.end;
      parts.push_back(PartOf(std::move(lexeme)));
    }
    outer_->CopyWhole(at, end, parts);
    return parts;
  }

 private:
  Part PartOf(Lexeme lexeme) const {
    const size_t place =
        lexeme.kind == Part::kClose ? lexeme.opened_at : lexeme.begin;
    Part part{.kind = lexeme.kind,
              .text = std::move(lexeme.text),
              .order = lexeme.order,
              .is_link = lexeme.is_link};
    for (const Part& covered : outer_->Within(lexeme.begin, lexeme.end)) {
      if (covered.kind == Part::kText) continue;
      // The "%s" of <a href="%s"> can no longer be given a number.
      if (covered.order != Part::kFree) part.order = Part::kFixed;
      if (part.kind == Part::kText) part.kind = Part::kWord;
      if (covered.kind == Part::kBreak) part.kind = Part::kBreak;
    }
    if (part.kind != Part::kText) {
      part.id = first_id_ + static_cast<int>(place);
      if (part.text.empty()) part.text = outer_->Name(lexeme.begin, lexeme.end);
    }
    std::string* tail = &part.spelling;
    size_t at = lexeme.begin;
    part.branches.reserve(lexeme.inner.size());
    for (Lexeme::Inner& inner : lexeme.inner) {
      *tail = outer_->Spelling(at, inner.lead);
      tail = &part.branches
                  .emplace_back(
                      inner.kind, outer_->Spelling(inner.lead, inner.begin),
                      Make(std::move(inner.lexemes), inner.begin, inner.end))
                  .tail;
      at = inner.end;
    }
    *tail = outer_->Spelling(at, lexeme.end);
    return part;
  }

  const FlatParts* outer_;
  int first_id_;
};

class MessageParser {
 public:
  MessageParser(Message message, const ParseOptions& options)
      : message_(std::move(message)),
        options_(&options),
        room_(options.most_codes),
        next_id_(NextId(message_.parts)) {}

  absl::StatusOr<Message> Run() && {
    std::vector<Syntax> syntaxes = options_->syntaxes;
    std::ranges::sort(syntaxes);
    for (const Syntax syntax : syntaxes) {
      if (syntax == Syntax::kFlowing || syntax == Syntax::kHtml)
        message_.flows = true;
      if (syntax == Syntax::kLines) message_.flows = false;
      if (Applies(syntax)) TD_RETURN_IF_ERROR(AddLayer(syntax));
    }
    if (Has(ScanXml)) ReadPortableHeader(message_);
    return std::move(message_);
  }

 private:
  bool Has(Scanner scanner) const {
    return std::ranges::any_of(message_.layers, [&](const auto& layer) {
      return ScannerOf(layer.syntax) == scanner;
    });
  }

  bool Applies(Syntax syntax) const {
    if (ScannerOf(syntax) == nullptr || Has(ScannerOf(syntax))) return false;
    if (syntax == Syntax::kMaybeIcu) {
      return !Has(ScanPrintf) && !Has(ScanBraces) &&
             AnyText(message_.parts, LooksLikeIcu);
    }
    if (syntax == Syntax::kMaybeHtml)
      return AnyText(message_.parts, LooksLikeHtml);
    return syntax != Syntax::kAccessKeys || (!Has(ScanHtml) && !Has(ScanIcu));
  }

  absl::Status AddLayer(Syntax syntax) {
    const int first_id = next_id_;
    Message::Layer layer{.syntax = syntax};
    if (absl::Status status = Parse(message_.parts, layer); !status.ok())
      return syntax == Syntax::kMaybeIcu ? absl::OkStatus() : status;
    message_.layers.push_back(std::move(layer));
    if (ScannerOf(syntax) != ScanIcu || !options_->rearranges_choices)
      return absl::OkStatus();
    std::string typed = WriteMessage(message_);
    if (RearrangeChoices(message_.parts, options_->target_language, first_id))
      message_.as_typed = std::move(typed);
    return absl::OkStatus();
  }

  absl::Status Parse(std::vector<Part>& parts, Message::Layer& layer) {
    for (Part& part : parts) {
      for (Branch& branch : part.branches)
        TD_RETURN_IF_ERROR(Parse(branch.parts, layer));
    }
    const FlatParts flat(parts);
    Scan scan{.text = flat.text(), .layer = &layer, .room = room_};
    TD_RETURN_IF_ERROR(ScannerOf(layer.syntax)(scan));
    if (scan.is_full) return TooManyCodes(options_->most_codes);
    room_ = scan.room;
    if (scan.lexemes.empty()) return absl::OkStatus();
    std::vector<Part> parsed =
        PartMaker(flat, next_id_)
            .Make(std::move(scan.lexemes), 0, flat.text().size());
    next_id_ += static_cast<int>(flat.text().size());
    parts = std::move(parsed);
    return absl::OkStatus();
  }

  Message message_;
  const ParseOptions* options_;
  size_t room_;
  int next_id_;
};

}  // namespace

absl::StatusOr<Message> ParseMessage(std::string_view text,
                                     const ParseOptions& options) {
  Message message;
  if (!text.empty()) message.parts.push_back({.text = std::string(text)});
  return ParseInside(std::move(message), options);
}

absl::StatusOr<Message> ParseInside(Message message,
                                    const ParseOptions& options) {
  return MessageParser(std::move(message), options).Run();
}

}  // namespace tokendrop
