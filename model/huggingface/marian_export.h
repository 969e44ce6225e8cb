#ifndef TOKENDROP_MODEL_HUGGINGFACE_MARIAN_EXPORT_H_
#define TOKENDROP_MODEL_HUGGINGFACE_MARIAN_EXPORT_H_

#include "absl/status/statusor.h"
#include "model/checkpoint/checkpoint.h"

namespace tokendrop {

// A post-norm checkpoint as a Marian folder, or a pre-norm one as a Pegasus
// folder with Marian's tokenizer. The two families differ in nothing else.
//
// CTranslate2's converter wants one table of ids with the padding token last,
// so ids may change, and separate vocabularies are merged.
absl::StatusOr<FolderFiles> MarianFiles(const Checkpoint& checkpoint);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_MARIAN_EXPORT_H_
