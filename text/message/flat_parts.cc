#include <algorithm>

#include "base/unicode.h"
#include "text/message/outline.h"

namespace tokendrop {
namespace {

bool IsVerbatim(const Part& part) {
  return part.kind == Part::kText && part.spelling.empty();
}

Part StretchOf(const Part& part, std::string_view text) {
  return {.text = std::string(text),
          .is_new = part.is_new || !IsVerbatim(part)};
}

}  // namespace

FlatParts::FlatParts(const std::vector<Part>& parts) : parts_(&parts) {
  starts_.reserve(parts.size() + 1);
  for (const Part& part : parts) {
    starts_.push_back(text_.size());
    // An escape that reads as nothing must keep its place, as a code does.
    const bool is_text =
        part.kind == Part::kText && (IsVerbatim(part) || !part.text.empty());
    text_ += is_text ? std::string_view(part.text) : kCodeSign;
  }
  starts_.push_back(text_.size());
}

template <typename Visit>
void FlatParts::ForEachIn(size_t begin, size_t end, Visit visit) const {
  if (begin >= end) return;
  for (size_t i =
           std::ranges::upper_bound(starts_, begin) - starts_.begin() - 1;
       starts_[i] < end; ++i) {
    const Part& part = (*parts_)[i];
    const size_t from = std::max(begin, starts_[i]) - starts_[i];
    const size_t to = std::min(end, starts_[i + 1]) - starts_[i];
    const bool is_read = part.kind == Part::kText && !part.text.empty();
    visit(part,
          is_read ? std::string_view(part.text).substr(from, to - from)
                  : part.text,
          from == 0);
  }
}

absl::Span<const Part> FlatParts::Within(size_t begin, size_t end) const {
  const auto first = std::ranges::lower_bound(starts_, begin);
  return absl::MakeConstSpan(*parts_).subspan(
      first - starts_.begin(), std::ranges::lower_bound(starts_, end) - first);
}

void FlatParts::CopyWhole(size_t begin, size_t end,
                          std::vector<Part>& list) const {
  ForEachIn(begin, end,
            [&](const Part& part, std::string_view text, bool starts) {
              if (IsVerbatim(part)) {
                list.push_back(StretchOf(part, text));
              } else if (starts) {
                list.push_back(part);
              }
            });
}

void FlatParts::Copy(size_t begin, size_t end, std::vector<Part>& list) const {
  ForEachIn(begin, end, [&](const Part& part, std::string_view text, bool) {
    list.push_back(text.size() == part.text.size() ? part
                                                   : StretchOf(part, text));
  });
}

std::string FlatParts::Spelling(size_t begin, size_t end) const {
  std::string spelling;
  ForEachIn(begin, end,
            [&](const Part& part, std::string_view text, bool starts) {
              if (IsVerbatim(part)) {
                spelling += text;
              } else if (starts) {
                spelling += Typed(part);
              }
            });
  return spelling;
}

std::string FlatParts::Name(size_t begin, size_t end) const {
  constexpr size_t kMostBytes = 120;
  const auto start = [](std::string_view text) {
    return text.substr(0, StartOfCharacter(text, kMostBytes));
  };
  std::string name;
  ForEachIn(begin, end, [&](const Part& part, std::string_view text, bool) {
    if (name.size() < kMostBytes)
      name += start(part.text.empty() ? part.spelling : text);
  });
  return std::string(start(name));
}

void Pieces::Copy(size_t begin, size_t end) {
  if (begin == end) return;
  if (list_.empty() || !list_.back().text.empty() || list_.back().end != begin)
    list_.push_back({.begin = begin});
  list_.back().end = end;
}

void Pieces::Write(std::string_view text) {
  if (text.empty()) return;
  if (list_.empty() || list_.back().text.empty()) list_.emplace_back();
  list_.back().text += text;
}

void Pieces::Append(const Pieces& more) {
  for (const Piece& piece : more.list_) {
    Copy(piece.begin, piece.end);
    Write(piece.text);
  }
}

}  // namespace tokendrop
