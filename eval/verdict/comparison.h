#ifndef TOKENDROP_EVAL_VERDICT_COMPARISON_H_
#define TOKENDROP_EVAL_VERDICT_COMPARISON_H_

#include <string>
#include <vector>

#include "eval/report.h"

// How the systems of a report compare, in words for someone who knows only
// BLEU. Each result of a function that says so is a whole sentence.
namespace tokendrop {

// "clean text", "typed text", or "typo noise at 0.15".
std::string TextName(const Cell& cell);

// "-3.40 [-6.80, -0.30]". Tables and gates both print a difference with this.
std::string Figures(const Difference& difference, int digits);

// Sentences on what could mislead a comparison: a system that is the baseline
// over again, settings that differ, and a test set that repeats itself.
std::vector<std::string> NotesOn(const Report& report);

// Sentences on where each system scores above or below the baseline.
std::vector<std::string> Standings(const Report& report);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_VERDICT_COMPARISON_H_
