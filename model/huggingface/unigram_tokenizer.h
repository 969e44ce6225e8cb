#ifndef TOKENDROP_MODEL_HUGGINGFACE_UNIGRAM_TOKENIZER_H_
#define TOKENDROP_MODEL_HUGGINGFACE_UNIGRAM_TOKENIZER_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "model/vocabulary/tokenizer.h"

namespace tokendrop {

// The tokenizer of a folder that has spiece.model, or else a tokenizer.json
// with a unigram model. Special tokens that follow its pieces, such as T5's
// <extra_id_0>, are left out. Other added tokens are refused.
absl::StatusOr<std::shared_ptr<const Tokenizer>> OpenUnigramTokenizer(
    const std::string& folder);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_UNIGRAM_TOKENIZER_H_
