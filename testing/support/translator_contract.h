#ifndef TOKENDROP_TESTING_SUPPORT_TRANSLATOR_CONTRACT_H_
#define TOKENDROP_TESTING_SUPPORT_TRANSLATOR_CONTRACT_H_

#include <future>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "api/translator.h"
#include "testing/support/expect.h"

namespace tokendrop {

// The promises of api/translator.h, for a translator that tells the sentences
// below apart.
inline void CheckTranslatorContract(Translator& translator) {
  const std::vector<std::string> sources = {
      "A dog runs.",
      "",
      "Two men in red hats are sitting on a long bench.",
      " \u200b\u3000",
      "A dog runs.",
      "A <unk> sleeps."};
  const std::vector<Translation> all =
      Must(translator.Translate(sources, {}, {}));
  ASSERT_EQ(all.size(), sources.size());
  EXPECT_NE(all[0].text, all[2].text);
  for (const int blank : {1, 3}) {
    EXPECT_EQ(all[blank],
              Translation{.finish_reason = FinishReason::kEmptySource});
  }
  std::vector<std::future<Translation>> alone;
  alone.reserve(sources.size());
  for (const std::string& source : sources) {
    alone.push_back(std::async(std::launch::async, [&] {
      return Must(translator.Translate({source}, {}, {})).at(0);
    }));
  }
  for (size_t i = 0; i < sources.size(); ++i) EXPECT_EQ(alone[i].get(), all[i]);

  EXPECT_TRUE(Must(translator.Translate({}, {}, {})).empty());
  EXPECT_EQ(Outcome(translator.Translate({"ok", "caf\xe9"}, {}, {})),
            "INVALID_ARGUMENT: text 2 is not valid UTF-8");
  EXPECT_ERROR(translator.Translate(sources, {.search = {.beam = 0}}, {}),
               "INVALID_ARGUMENT: beam");
  EXPECT_ERROR(translator.Translate(sources, {}, {.deadline = absl::Now()}),
               "DEADLINE_EXCEEDED");
  EXPECT_ERROR(
      translator.Translate(sources, {}, {.cancelled = [] { return true; }}),
      "CANCELLED");
  EXPECT_EQ(Must(translator.Translate(sources, {}, {})), all);
}

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_TRANSLATOR_CONTRACT_H_
