#include "text/noise/codes.h"

#include <algorithm>

#include "text/message/by_markup.h"

namespace tokendrop {
namespace {

void AddCodesOf(const std::vector<Part>& parts, size_t& at,
                std::vector<Span>& codes) {
  const auto add = [&](std::string_view spelling) {
    if (!spelling.empty()) codes.push_back({at, at + spelling.size()});
    at += spelling.size();
  };
  for (const Part& part : parts) {
    if (part.kind == Part::kText && part.spelling.empty())
      at += part.text.size();
    add(part.spelling);
    for (const Branch& branch : part.branches) {
      add(branch.lead);
      // An attribute belongs to its tag.
      if (branch.kind == Branch::kSelect || branch.kind == Branch::kPlural) {
        AddCodesOf(branch.parts, at, codes);
      } else {
        for (const Part& inner : branch.parts) add(Typed(inner));
      }
      add(branch.tail);
    }
  }
}

}  // namespace

std::vector<Span> FindCodes(std::string_view text, Markup markup) {
  const absl::StatusOr<Message> message =
      ParseMarkup(text, markup, {.rearranges_choices = false});
  std::vector<Span> codes;
  size_t at = 0;
  if (message.ok()) AddCodesOf(message->parts, at, codes);
  return at == text.size() ? codes : std::vector<Span>();
}

TextUnits UnitsOutside(absl::Span<const Span> codes, TextUnits all) {
  std::erase_if(all.units, [codes](const TextUnits::Unit& unit) {
    const auto next =
        std::ranges::upper_bound(codes, unit.begin, {}, &Span::end);
    return next != codes.end() && next->begin < unit.begin + unit.size;
  });
  return all;
}

}  // namespace tokendrop
