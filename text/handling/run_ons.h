#ifndef TOKENDROP_TEXT_HANDLING_RUN_ONS_H_
#define TOKENDROP_TEXT_HANDLING_RUN_ONS_H_

#include <string_view>
#include <vector>

#include "text/handling/repairs.h"
#include "text/handling/rules.h"

// A model that reads a long post with no punctuation stops before its end. So
// such a post is cut into clauses, which are translated alone:
//
//   typed    it is gone and i need it please help me
//   cut      it is gone | and i need it | please help me
//   read     It is gone.  And I need it.  Please help me.
//   written  Es ist weg,  und ich brauche es.  Bitte helfen Sie mir.
//
// A cut costs the model context, so ordinary long sentences stay whole.
namespace tokendrop {

struct Clause {
  std::string_view text;  // Into the outline. It cuts no code and no term.
  Edges edges;
  bool ends_anywhere = false;  // No likely place was near its end.
};

// Empty unless `core`, which is from CoreOf, runs on. Takes linear time, and
// gives up when `call` does.
std::vector<Clause> SplitRunOn(std::string_view core, const Outline& outline,
                               const TextRules& rules, const CallContext& call);

// `core` cut at the likeliest place near its middle. Empty if it is too short.
std::vector<Clause> SplitInTwo(std::string_view core, Edges edges,
                               const Outline& outline, const TextRules& rules);

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_RUN_ONS_H_
