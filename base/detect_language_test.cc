#include "base/detect_language.h"

#include <string>
#include <vector>

#include "gtest/gtest.h"

namespace tokendrop {
namespace {

// The texts are model-written.
TEST(OtherLanguageOfTest, NamesOnlyALanguageThatIsPlain) {
  const std::vector<std::string> spanish = {
      "Hola, no puedo iniciar sesión en mi cuenta desde ayer por la tarde.",
      "Ya he cambiado la contraseña dos veces, pero sigue sin funcionar."};
  const std::vector<std::string> typed = {
      "cant login since teh last update, it jsut says error 403 lol",
      "idk wat to do tbh, my bro said its bc of the new patch or smth"};
  const std::vector<std::string> danish = {
      "Jeg kan ikke logge ind på min konto, og jeg ved ikke hvorfor.",
      "Jeg har allerede skiftet adgangskode to gange, men det hjælper ikke."};
  struct Case {
    std::string name;
    std::vector<std::string> lines;
    std::string expected;
    std::string found;
  };
  const std::vector<Case> cases = {
      {"another language", spanish, "en", "es"},
      {"any name of the expected one", spanish, "deu_Latn", "es"},
      {"the expected one", spanish, "es-MX", ""},
      {"careless text", typed, "en", ""},
      {"too little text", {"Hola", "Guardar"}, "en", ""},
      {"a close relative", danish, "no", ""},
      {"an expected one that the detector lacks", spanish, "ast", ""},
      {"no expected one", spanish, "", ""},
      {"labels in traditional Chinese",
       {"新增連線", "編輯連線", "刪除變數", "搜尋任務", "顯示詳細資訊",
        "執行狀態", "開始時間", "結束時間", "任務實例", "觸發規則"},
       "zh-TW",
       ""},
      {"no lines", {}, "en", ""},
  };
  for (const Case& c : cases)
    EXPECT_EQ(OtherLanguageOf(c.lines, c.expected), c.found) << c.name;
}

TEST(DetectLanguageTest, ASentenceIsEnoughButANameOrSlangIsNot) {
  struct Case {
    std::string text;
    std::string usual;
    std::string likeliest;
    std::string other;
  };
  const std::vector<Case> cases = {
      {"Hola, no puedo iniciar sesión en mi cuenta.", "en", "es", "es"},
      {"NO PUEDO INICIAR SESIÓN EN MI CUENTA", "eng_Latn", "es", "es"},
      {"Ich kann mich nicht anmelden.", "en", "de", "de"},
      {"Я не могу войти в аккаунт", "en", "ru", "ru"},
      {"我无法登录我的账户", "en", "zh", "zh"},
      {"אני לא מצליח להתחבר לחשבון", "en", "he", "he"},
      {"I cannot log in to my account.", "nb", "en", "en"},
      {"Olá, não consigo entrar na minha conta.", "es", "pt", ""},
      {"Hola, gracias", "en", "es", ""},
      {"My name is Giuseppe di Lorenzo and I live in via della Repubblica.",
       "en", "en", ""},
      {"Try our pollo alla cacciatora con funghi.", "en", "en", ""},
      {"We serve coq au vin, boeuf bourguignon and crème brûlée.", "en", "en",
       ""},
      {"No puedo ver the last of us en mi cuenta desde ayer por la tarde.",
       "en", "es", "es"},
      {"Jiří Krejčí", "en", "en", ""},
      {"Norwegian Nynorsk", "en", "en", ""},
      {"nah me good lol", "en", "en", ""},
      {"cant login since teh last update", "en", "en", ""},
      {"12345", "en", "en", ""},
      {"", "", "", ""},
      {"Nun puedo entrar na mio cuenta.", "ast", "ast", ""},
  };
  for (const auto& [text, usual, likeliest, other] : cases) {
    EXPECT_EQ(DetectLanguage(text, usual).code, likeliest) << text;
    EXPECT_EQ(OtherLanguageOfText(text, usual), other) << text;
  }
  // CLD2 alone takes these for Afrikaans and for English.
  EXPECT_EQ(OtherLanguageOfText("ek mom stop", "en"), "");
  EXPECT_EQ(OtherLanguageOfText("Introduceți o adresă de email validă.", "ro"),
            "");
}

}  // namespace
}  // namespace tokendrop
