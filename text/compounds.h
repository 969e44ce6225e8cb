#ifndef TOKENDROP_TEXT_COMPOUNDS_H_
#define TOKENDROP_TEXT_COMPOUNDS_H_

#include <cstddef>
#include <optional>
#include <string_view>

#include "text/spans.h"

namespace re2 {
class RE2;
}

// The spans that start with a word: addresses, paths and names in programs.
namespace tokendrop {

// Words with single dots, hyphens and the like between them.
std::string_view CompoundAtStart(std::string_view text);

// The span that `compound` is or begins, if any. It is the CompoundAtStart of
// `text`, and the span's offsets are into that.
std::optional<Span> SpanOfCompound(std::string_view text,
                                   std::string_view compound);

// The length of the match at the start of `text`, or 0.
size_t MatchLength(const re2::RE2& pattern, std::string_view text);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_COMPOUNDS_H_
