#ifndef TOKENDROP_MODEL_HUGGINGFACE_MARIAN_EXPORT_H_
#define TOKENDROP_MODEL_HUGGINGFACE_MARIAN_EXPORT_H_

#include <string>

#include "absl/status/status.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// Writes a post-norm checkpoint as a Hugging Face Marian folder. `folder` must
// hold no model yet.
//
// CTranslate2's converter wants one table of ids with the padding token last,
// so ids may change, and separate vocabularies are merged.
absl::Status ExportMarianFolder(const Checkpoint& checkpoint,
                                const std::string& folder);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_MARIAN_EXPORT_H_
