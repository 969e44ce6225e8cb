#include "text/faults.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "testing/support/expect.h"

namespace tokendrop {
namespace {

struct Case {
  std::string source;
  std::string translation;
  std::string faults;
};

// Such as "numbers 4817; length".
std::string Describe(const Case& c) {
  return absl::StrJoin(FindFaults(c.source, c.translation), "; ",
                       [](std::string* out, const Warning& warning) {
                         *out += kFaultNames.Name(warning.kind);
                         if (warning.kind < Fault::kCopies)
                           absl::StrAppend(out, " ", warning.text);
                       });
}

TEST(FaultsTest, PlantedFaultsAreFound) {
  const Case kCases[] = {
      {"Order 4817 is late.", "Bestellung 401 ist spät.", "numbers 4817"},
      {"Order 4817 is late.", "Die Bestellung ist spät.", "numbers 4817"},
      {"Take 2 pills.", "Nimm 3 Pillen.", "numbers 2"},
      {"It costs 1,250.50.", "Es kostet 1.250,80.", "numbers 1,250.50"},
      {"It costs 3.5 euros.", "Es kostet 35 Euro.", "numbers 3.5"},
      {"Pay 5000 euros.", "Zahle 5 Euro.", "numbers 5000"},
      {"Pay 5 million.", "Zahle 50 Millionen.", "numbers 5"},
      {"Take 3 pills.", "Nimm 15 Pillen.", "numbers 3"},
      {"Take 2 pills often.", "Nimm oft 10 Pillen.", "numbers 2"},
      {"Only ninety-seven of 200 live.", "Nur 70 von 200 leben.",
       "numbers ninety-seven"},
      {"Wait Ninety six seconds.", "Warte 90 Sekunden.", "numbers Ninety six"},
      {"Fifteen of thirty left.", "50 von 30 gingen.", "numbers Fifteen"},
      {"Hello, {name}!", "Hallo, {Name}!", "spans {name}"},
      {"%s met %s.", "%s traf ihn.", "spans %s"},
      {"See https://a.org/x.", "Siehe a.org.", "spans https://a.org/x"},
      {"A <b>big</b> dog.", "Ein <b>großer Hund.", "spans </b>"},
      {"Good 👍", "Gut", "spans 👍"},
      {"A dog runs.", "Ein Hund Hund Hund Hund.", "repeats Hund"},
      {"A dog runs by.", "Er rennt da rennt da rennt da.", "repeats rennt da"},
      {"A DOG RUNS.", "Ein DAGGGGGGGGGA.", "repeats G"},
      {"A dog runs on the beach.", "A dog runs on the beach.", "copies"},
      {"A dog runs on the beach with a red ball.", "Hund.", "length"},
      {"A dog runs. Two children are playing in the garden.", "Ein Hund rennt.",
       "length"},
      {"Hi.", "", "length"},
      {"Hi.", "Ein Mann in einem blauen Hemd steht auf der Leiter.", "length"},
  };
  for (const Case& c : kCases)
    EXPECT_EQ(Describe(c), c.faults) << c.translation;
}

TEST(FaultsTest, GoodTranslationsPass) {
  const Case kCases[] = {
      {"", ""},
      {"It costs 1,250.50.", "Es kostet 1.250,50."},
      {"It costs 3.50.", "Es kostet 3,5."},
      {"We saw 25,000 birds.", "Wir sahen 25 000 Vögel."},
      {"We saw 25000 birds.", "Wir sahen 25.000 Vögel."},
      {"It costs 2 million.", "Es kostet 2.000.000."},
      {"It has 2.5 million people.", "它有250万人。"},
      {"He earns 50k.", "Er verdient 50.000."},
      {"Come at 7:30 pm.", "Komm um 19.30 Uhr."},
      {"Come at 7pm.", "Komm um 19 Uhr."},
      {"Come at 7pm.", "Komm um 19:00 Uhr."},
      {"3 men play.", "Drei Männer spielen."},
      {"Take 1 every Forty eight hours.", "Nimm alle 48 Stunden eine."},
      {"Forty thousand came.", "40.000 kamen."},
      {"Sixty-two of 300 came.", "Zweiundsechzig von 300 kamen."},
      {"It has one hundred and twelve.", "Es hat 112."},
      {"In the 1990s.", "In den 90ern."},
      {"Room 42.", "غرفة ٤٢."},
      {"Hello, {name}!", "{name}さん、こんにちは!"},
      {"No no no no!", "Nein nein nein nein!"},
      {"New York Stock Exchange", "New York Stock Exchange"},
      {"A little girl is playing on the beach.", "小女孩在海滩上玩。"},
  };
  for (const Case& c : kCases) EXPECT_EQ(Describe(c), "") << c.translation;
}

}  // namespace
}  // namespace tokendrop
