#ifndef TOKENDROP_ENGINE_RELIANCE_H_
#define TOKENDROP_ENGINE_RELIANCE_H_

#include <vector>

#include "model/search/beam.h"

namespace tokendrop {

// How much each word of a translation relies on some words of the source: the
// log-probability that it loses when they are hidden (Li et al., 2019, call it
// the prediction difference).
//
// `translation` was rescored under its own source, and then under each source
// with something hidden. The result has a row for each of those, with a value
// for each token of SplitTokens.
std::vector<std::vector<float>> Reliance(const Hypothesis& translation,
                                         const Tokenizer& tokenizer);

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_RELIANCE_H_
