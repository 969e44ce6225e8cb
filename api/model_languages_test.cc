#include "api/model_languages.h"

#include "testing/support/expect.h"

namespace tokendrop {
namespace {

ModelLanguages Nllb() {
  return {.directions = {{"", "deu_Latn"},
                         {"", "fra_Latn"},
                         {"eng_Latn", ""},
                         {"fra_Latn", ""}}};
}

ModelLanguages Tagged() {
  return {.directions = {{"gmw", "por"}, {"gmw", "pob"}},
          .usual = {"gmw", ""},
          .reads_tags = true};
}

TEST(ModelLanguagesTest, ACallsDirectionIsSettledOnceAndIsInTheHash) {
  struct Case {
    ModelLanguages model;
    Direction wanted;
    std::string hash;  // Empty if it is refused.
  };
  const Case kCases[] = {
      {{.usual = {"en", "de"}}, {"auto", "de-AT"}, "h"},
      {{.usual = {"en", "de"}}, {"", "fr"}, ""},
      {{.usual = {"en", "de"}}, {"fr", ""}, ""},
      {{}, {}, "h"},
      {{}, {"German", "fr"}, "h-de-fr"},
      {{.usual = {"roa", "eng"}}, {}, "h"},
      {{.usual = {"roa", "eng"}}, {"pt-BR", "en"}, "h-pt-BR-eng"},
      {{.usual = {"roa", "eng"}}, {"ja", "en"}, ""},
      {{.usual = {"zho", "eng"}}, {"zh-Hant", ""}, "h"},
      {{.usual = {"en", "roa"}}, {"", "fr"}, ""},
      {{.directions = {{"", "de"}, {"", "fr"}}}, {"eng", "fr"}, "h-en-fr"},
      {Nllb(), {"en", "de"}, "h-eng_Latn-deu_Latn"},
      {Nllb(), {"", "de"}, ""},
      {Nllb(), {"auto", "de"}, "h-eng_Latn-deu_Latn"},
      {Nllb(), {"auto", "ja"}, ""},
      {{.directions = {{"fr", "de"}, {"ro", "de"}}}, {"auto", "de"}, "h-fr-de"},
      {Tagged(), {}, "h"},
      {Tagged(), {"nl", ""}, "h-nl-any"},
      {Tagged(), {"", "pt-BR"}, "h-gmw-pob"},
      {Tagged(), {"", "ja"}, ""},
  };
  for (const auto& [model, wanted, hash] : kCases) {
    SCOPED_TRACE(DirectionName(model.usual) + " " + DirectionName(wanted));
    const absl::StatusOr<Direction> chosen = model.Choose(wanted);
    EXPECT_EQ(chosen.ok() ? model.HashFor(*chosen, "h") : "", hash);
    if (!chosen.ok()) continue;
    EXPECT_EQ(Must(model.Choose(*chosen)), *chosen);
  }
}

TEST(ModelLanguagesTest, TheNarrowestScopeHolds) {
  const ModelLanguages model = Nllb();
  const Direction scopes[] = {Must(model.ScopeOf({"", "de"})),
                              Must(model.ScopeOf({"fr", "German"}))};
  const auto find = [&](const Direction& wanted) {
    return Must(model.FindScope(scopes, Must(model.Choose(wanted))));
  };
  EXPECT_EQ(find({"en", "de"}), 0);
  EXPECT_EQ(find({"fr", "de"}), 1);
  EXPECT_EQ(find({"en", "fr"}), std::nullopt);
  EXPECT_ERROR(model.ScopeOf({"", "ja"}), "does not translate");
}

TEST(ModelLanguagesTest, AScopeIsNotChosenOnAGuess) {
  const ModelLanguages model{.directions = {{"", "de"}, {"", "fr"}}};
  const Direction scopes[] = {{"en", "de"}, {"ro", "de"}};
  EXPECT_ERROR(model.FindScope(scopes, {"", "de"}), "several adapters");
  EXPECT_ERROR(Tagged().FindScope({{"", "por"}}, {"gmw", ""}), "own tag");
}

}  // namespace
}  // namespace tokendrop
