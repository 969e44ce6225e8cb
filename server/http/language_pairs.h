#ifndef TOKENDROP_SERVER_HTTP_LANGUAGE_PAIRS_H_
#define TOKENDROP_SERVER_HTTP_LANGUAGE_PAIRS_H_

#include <map>
#include <set>
#include <string>

#include "api/model_languages.h"

namespace tokendrop::http {

// For each language, those that it can be translated into.
using TargetsBySource = std::map<std::string, std::set<std::string>>;

// Adds the pairs of `model`, in the codes that LibreTranslate's clients know:
// "de" for "deu_Latn". A model that is not told the source reads its targets.
void AddLanguagePairs(const ModelLanguages& model, TargetsBySource& pairs);

}  // namespace tokendrop::http

#endif  // TOKENDROP_SERVER_HTTP_LANGUAGE_PAIRS_H_
