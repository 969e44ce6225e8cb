#ifndef TOKENDROP_TESTING_SUPPORT_SCRIPTED_MODEL_H_
#define TOKENDROP_TESTING_SUPPORT_SCRIPTED_MODEL_H_

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/random.h"
#include "testing/support/expect.h"
#include "text/handling/draft.h"

// Models whose every answer a test writes. They spell all characters.
namespace tokendrop {

using Script = std::function<std::string(const Query&)>;

inline TextRules ScriptRules(const TextOptions& options = {},
                             const std::string& target = "de") {
  const auto knows_all = [](std::string_view) { return 1.0; };
  TextRules rules(options, "en", Lexicon(knows_all, knows_all), nullptr);
  rules.SetTarget(target);
  return rules;
}

struct Scripted {
  std::vector<Query> queries;  // In order.
  Message message;
  std::vector<Warning> warnings;
};

inline Scripted RunScript(Message message, const TextRules& rules,
                          const Script& script) {
  const auto fits = [](const std::string&) { return true; };
  Draft draft =
      Must(Draft::Create(std::move(message), rules, {9999, fits}, {}));
  Scripted result;
  for (Sentence& sentence : draft.sentences()) {
    for (std::vector<Query> queries = {{sentence.text()}}; !queries.empty();) {
      std::vector<Answer> answers;
      for (const Query& query : queries) {
        const std::string text = script(result.queries.emplace_back(query));
        answers.push_back(
            {.translations = {{text}}, .is_copy = text == query.source});
      }
      queries = sentence.Take(std::move(answers));
    }
  }
  result.message = std::move(draft.Best(1)[0].message);
  result.warnings = draft.Warnings();
  return result;
}

inline std::string Copying(const Query& query) { return query.source; }

// Drops, repeats and swaps words, and adds the signs of every syntax.
inline Script Scrambling(Random& random) {
  return [&random](const Query& query) {
    const std::vector<std::string> signs = absl::StrSplit(
        "X Z 23 47 % %s { } '{ l' ' # < <b> & \" ]]> \\ * . Hund", ' ');
    std::vector<std::string> words;
    for (const std::string_view word : absl::StrSplit(query.source, ' ')) {
      const size_t fate = random.Below(12);
      words.insert(words.end(),
                   fate == 0   ? 0
                   : fate == 1 ? 2
                               : 1,
                   std::string(word));
      if (fate == 2) words.push_back(signs[random.Below(signs.size())]);
    }
    if (random.Below(2) == 0) random.Shuffle(words);
    return absl::StrJoin(words, " ");
  };
}

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_SCRIPTED_MODEL_H_
