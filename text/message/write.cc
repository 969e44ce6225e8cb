#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "base/unicode.h"
#include "text/message/message.h"
#include "text/message/syntaxes.h"

namespace tokendrop {
namespace {

bool IsPrintf(Syntax syntax) {
  return syntax == Syntax::kPrintf || syntax == Syntax::kPrintfInOrder;
}
bool IsIcu(Syntax syntax) {
  return syntax == Syntax::kIcu || syntax == Syntax::kMaybeIcu;
}
bool IsHtml(Syntax syntax) {
  return syntax == Syntax::kHtml || syntax == Syntax::kMaybeHtml;
}
bool IsXml(Syntax syntax) {
  return syntax == Syntax::kXml || syntax == Syntax::kXliff;
}

std::string EscapeFor(const Message::Layer& layer, std::string_view text,
                      const Surroundings& around) {
  const Syntax syntax = layer.syntax;
  std::string escaped =
      IsXml(syntax)      ? EscapeXml(text, around)
      : IsHtml(syntax)   ? EscapeHtml(text, around)
      : IsIcu(syntax)    ? EscapeIcu(text, around)
      : IsPrintf(syntax) ? absl::StrReplaceAll(text, {{"%", "%%"}})
      : syntax == Syntax::kBraces
          ? absl::StrReplaceAll(text, {{"{", "{{"}, {"}", "}}"}})
          : std::string(text);
  if (layer.entities.empty() || (IsXml(syntax) && around.in_cdata))
    return escaped;
  std::string spelt;
  for (const char32_t c : ToUtf32(escaped)) {
    if (const auto found = layer.entities.find(c);
        found != layer.entities.end()) {
      spelt += found->second;
    } else {
      AppendUtf8(c, spelt);
    }
  }
  return spelt;
}

class MessageWriter {
 public:
  MessageWriter(const Message& message,
                const std::function<std::string(std::string_view)>& escape)
      : message_(&message), escape_(&escape) {}

  std::string Run() && {
    NumberMovedConversions();
    Write(message_->parts);
    return std::move(text_);
  }

 private:
  // How many layers lie outside the first whose syntax `is_it`.
  size_t Outside(bool (*is_it)(Syntax)) const {
    const auto& layers = message_->layers;
    return std::ranges::find_if(layers, is_it, &Message::Layer::syntax) -
           layers.begin();
  }
  bool Has(bool (*is_it)(Syntax)) const {
    return Outside(is_it) < message_->layers.size();
  }

  // For the outermost `layers`, from the inside out.
  std::string Escape(std::string text, size_t layers) const {
    while (layers > 0)
      text = EscapeFor(message_->layers[--layers], text, around_);
    return *escape_ ? (*escape_)(text) : text;
  }

  // If one has moved, all must name their arguments.
  void NumberMovedConversions() {
    std::vector<const Part*> conversions;
    for (const Part& part : message_->parts) {
      if (part.order == Part::kNumberedIfMoved) conversions.push_back(&part);
    }
    if (std::ranges::is_sorted(conversions, {}, &Part::id)) return;
    std::ranges::sort(conversions, {}, &Part::id);
    int next = 1;
    for (const Part* part : conversions)
      numbered_[part] = Numbered(part->text, next);
  }

  void Write(const std::vector<Part>& parts) {
    const bool is_root = &parts == &message_->parts;
    for (const Part& part : parts) {
      around_.is_first = is_root && &part == &parts.front();
      around_.is_last = is_root && &part == &parts.back();
      if (part.is_new) {
        text_ += Escape(part.text, message_->layers.size());
      } else if (part.kind == Part::kText) {
        text_ += part.spelling.empty() ? part.text : part.spelling;
      } else {
        WriteCode(part);
      }
      // In a branch that was widened, it may now stand before the last brace.
      if (!is_root && &part == &parts.back() && !around_.in_attribute &&
          !part.is_new && part.spelling.empty() && part.text.ends_with('\'') &&
          !message_->as_typed.empty())
        text_ += Escape("'", Outside(IsIcu));
    }
  }

  void WriteCode(const Part& code) {
    const auto numbered = numbered_.find(&code);
    text_ += numbered == numbered_.end()
                 ? code.spelling
                 : Escape(numbered->second, Outside(IsPrintf));
    if (code.kind == Part::kBreak && Has(IsXml)) {
      if (absl::StrContains(code.spelling, "]]>")) around_.in_cdata = false;
      if (code.spelling.ends_with("<![CDATA[")) around_.in_cdata = true;
    }
    for (const Branch& branch : code.branches) WriteBranch(branch);
  }

  void WriteBranch(const Branch& branch) {
    const Surroundings outer = around_;
    around_.in_attribute =
        branch.kind == Branch::kQuoted || branch.kind == Branch::kUnquoted;
    if (!around_.in_attribute)
      around_.in_plural = branch.kind == Branch::kPlural;
    const std::string quote =
        branch.kind == Branch::kUnquoted && HasNewText(branch.parts)
            ? Escape("\"", Outside(IsHtml))
            : "";
    text_ += branch.lead + quote;
    Write(branch.parts);
    text_ += quote + branch.tail;
    around_.in_attribute = outer.in_attribute;
    around_.in_plural = outer.in_plural;
  }

  const Message* message_;
  const std::function<std::string(std::string_view)>* escape_;
  std::map<const Part*, std::string> numbered_;
  Surroundings around_;
  std::string text_;
};

}  // namespace

std::string WriteMessage(
    const Message& message,
    const std::function<std::string(std::string_view)>& escape) {
  if (!message.as_typed.empty() && !HasNewText(message.parts))
    return message.as_typed;
  return MessageWriter(message, escape).Run();
}

std::string Typed(const Part& part) {
  if (part.kind == Part::kText && part.spelling.empty()) return part.text;
  std::string typed = part.spelling;
  for (const Branch& branch : part.branches) {
    typed += branch.lead;
    for (const Part& inner : branch.parts) typed += Typed(inner);
    typed += branch.tail;
  }
  return typed;
}

bool HasNewText(const std::vector<Part>& parts) {
  return std::ranges::any_of(parts, [](const Part& part) {
    return part.is_new ||
           std::ranges::any_of(part.branches, HasNewText, &Branch::parts);
  });
}

}  // namespace tokendrop
