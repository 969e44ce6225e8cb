#ifndef TOKENDROP_EVAL_RENDER_REPORT_TABLES_H_
#define TOKENDROP_EVAL_RENDER_REPORT_TABLES_H_

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "eval/report.h"

// What the formats for people show, as text that is not yet escaped.
namespace tokendrop {

struct Table {
  std::string title;
  size_t text_columns = 1;  // The rest are numbers, aligned right.
  std::vector<std::vector<std::string>> rows;  // The first is the header.
};

// BLEU, or CONSIS if there are no references.
const char* HeadlineName(const Report& report);
double Headline(const CellScores& scores);

// "BLEU by rate of unk noise".
std::string HeadlineTitle(const Report& report, NoiseKind noise);

// The headline tables, that of details, and those of a metric and of errors
// where there are any.
std::vector<Table> AllTables(const Report& report);

// "Sentences that new translates worse than plain".
std::string RegressedTitle(const SystemReport& system, const Report& report);

// Those texts of `sentence` that are known, each after its label.
std::vector<std::pair<std::string, std::string>> RegressedTexts(
    const RegressedSentence& sentence, const SystemReport& system,
    const Report& report);

// A row for each example of a fault, or only the header.
Table ErrorExamples(const SystemReport& system, const EvalOptions& options);

// "beam 4, split, repair, text handling 1, int8".
std::string AllSettings(const SystemReport& system, const Report& report);

// "hash 5d41402abc4b, beam 4, raw, 120 inputs decoded", with `digits` of the
// hash.
std::string Provenance(const SystemReport& system, const Report& report,
                       size_t digits);

// In a sentence or two: which noise hurts `system` most, by how much, and with
// which errors.
std::string CostOfNoise(const SystemReport& system, const Report& report);

// The terms that a reader who knows only BLEU will meet.
Table Legend(const Report& report);

// "1000 sentences, mean of 100 variants".
std::string Scope(const Report& report);

// "line 12, unk noise at 0.15, variant 3; mean chrF loss 21.4".
std::string Caption(const FragileSentence& sentence,
                    const EvalOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RENDER_REPORT_TABLES_H_
