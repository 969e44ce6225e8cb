#ifndef TOKENDROP_API_MODEL_INFO_H_
#define TOKENDROP_API_MODEL_INFO_H_

#include <cstdint>
#include <string>
#include <vector>

#include "api/model_languages.h"

namespace tokendrop {

// A model of an Engine or of a server. translation.proto explains the fields.
struct ModelInfo {
  std::string name;
  std::string hash;
  std::string source_language;
  std::string target_language;
  int64_t parameters = 0;
  std::string device;
  std::string precision;
  std::vector<std::string> language_tags;
  std::vector<Direction> directions;  // If the model must be told one.
  int max_source_length = 0;
  std::string backend;  // "cpu", "aten" or "cuda". A server does not tell.

  ModelLanguages Languages() const {
    return {.directions = directions,
            .usual = {source_language, target_language},
            .reads_tags = !language_tags.empty()};
  }
};

}  // namespace tokendrop

#endif  // TOKENDROP_API_MODEL_INFO_H_
