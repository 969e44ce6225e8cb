#include "client/systems/command_translator.h"

#include "client/systems/command_words.h"
#include "testing/support/translator_contract.h"

namespace tokendrop {
namespace {

using Texts = std::vector<std::string>;

absl::StatusOr<std::vector<Translation>> Through(
    std::string_view command, const Texts& texts,
    const CommandOptions& options = {}) {
  return Must(CommandTranslator::Create(command, options))
      ->Translate(texts, {}, {});
}

TEST(CommandTranslatorTest, KeepsTheContract) {
  CheckTranslatorContract(*Must(CommandTranslator::Create("tr a-z A-Z", {})));
}

TEST(CommandTranslatorTest, SpellsTheUnknownWordAndKeepsATextOnOneLine) {
  EXPECT_EQ(
      Must(Through("cat", {"a <unk>\nb"}, {.unknown_word = "[UNK]"}))[0].text,
      "a [UNK] b");
}

TEST(CommandTranslatorTest, MoreThanAPipeHoldsDoesNotDeadlock) {
  EXPECT_EQ(Must(Through("cat", Texts(50000, "some words"))).size(), 50000);
}

TEST(CommandTranslatorTest, AFaultyProgramFailsTheCall) {
  const Texts texts(50000, "some words");
  EXPECT_ERROR(Through("sh -c 'cat; exit 4'", texts), "exited with code 4");
  EXPECT_ERROR(Through("sh -c 'kill -9 $$'", texts), "killed by signal 9");
  EXPECT_ERROR(Through("head -n 2", texts), "wrote 2 lines for the 50000");
  EXPECT_ERROR(Through("sed p", {"a"}), "wrote 2 lines for the 1");
  EXPECT_ERROR(Through("yes", {"a"}), "over 100 times");
  EXPECT_ERROR(Through("printf '\\351\\n'", {"a"}), "invalid UTF-8");
  EXPECT_ERROR(Through("sleep 600", texts, {.timeout = absl::Milliseconds(50)}),
               "did nothing for 50ms");
}

TEST(CommandTranslatorTest, NoShellIsInvolved) {
  EXPECT_EQ(Must(SplitCommand(R"(a  'b c'd "e\"\n" f\ g '' $HOME *)")),
            (Texts{"a", "b cd", "e\"\\n", "f g", "", "$HOME", "*"}));
  EXPECT_ERROR(SplitCommand("a | b"), "runs no shell");
  EXPECT_ERROR(SplitCommand("a 'b"), "not closed");
  EXPECT_ERROR(CommandTranslator::Create("no-such-program", {}), "NOT_FOUND");
}

}  // namespace
}  // namespace tokendrop
