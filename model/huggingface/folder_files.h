#ifndef TOKENDROP_MODEL_HUGGINGFACE_FOLDER_FILES_H_
#define TOKENDROP_MODEL_HUGGINGFACE_FOLDER_FILES_H_

#include <map>
#include <string>

#include "absl/status/status.h"

namespace tokendrop {

// The contents of a Hugging Face folder by their names, config.json among them.
using FolderFiles = std::map<std::string, std::string>;

// Refuses to replace a file. config.json goes last, so that a folder which has
// one is whole.
absl::Status WriteNewFiles(const FolderFiles& files, const std::string& folder);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_HUGGINGFACE_FOLDER_FILES_H_
