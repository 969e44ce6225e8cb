#include "text/spans.h"

#include <gmock/gmock.h>

#include <string>

namespace tokendrop {
namespace {

TEST(SpansTest, TheSearchEndsSoonAfterItIsToldTo) {
  for (const char* unit : {"a.com+ ", "{name} ", "🐕 "}) {
    SCOPED_TRACE(unit);
    std::string text;
    while (text.size() < 200'000) text += unit;
    const std::vector<Span> all = FindAllSpans(text, -1, [] { return false; });
    EXPECT_GT(all.back().end, text.size() - 10);
    const std::vector<Span> some = FindAllSpans(text, -1, [] { return true; });
    EXPECT_LT(some.size(), all.size() / 10);
  }
}

}  // namespace
}  // namespace tokendrop
