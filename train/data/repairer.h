#ifndef TOKENDROP_TRAIN_DATA_REPAIRER_H_
#define TOKENDROP_TRAIN_DATA_REPAIRER_H_

#include <memory>
#include <string>
#include <string_view>

#include "model/vocabulary/tokenizer.h"

namespace tokendrop {

struct TextRules;

// Repairs a sentence as Translate does before the model sees it. For one
// thread.
class Repairer {
 public:
  // `language` is the source's, or empty.
  Repairer(Vocabularies vocabularies, const std::string& language);

  std::string operator()(std::string_view sentence) const;

 private:
  Vocabularies vocabularies_;
  std::shared_ptr<const TextRules> rules_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_DATA_REPAIRER_H_
