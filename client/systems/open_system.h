#ifndef TOKENDROP_CLIENT_SYSTEMS_OPEN_SYSTEM_H_
#define TOKENDROP_CLIENT_SYSTEMS_OPEN_SYSTEM_H_

#include <cstdint>
#include <string>
#include <vector>

#include "client/connection.h"
#include "client/http/http_translator.h"
#include "client/systems/command_translator.h"
#include "engine/engine_options.h"
#include "eval/run/system.h"
#include "formats/parallel_text.h"

namespace tokendrop {

// A system as the command line gives it. It holds all that opening it needs,
// its own key or token included, and shares nothing with any other.
struct SystemSpec {
  enum class Kind : uint8_t {
    kServer,
    kModel,
    kCommand,
    kLibreTranslate,
    kOpenAi,
    kReport
  };

  Kind kind = Kind::kServer;
  std::string text;                   // The flag's value.
  std::string label;                  // From --label.
  std::vector<std::string> adapters;  // Of a --model.
  CommandOptions command;
  HttpOptions http;
  ConnectionOptions connection;   // Of a --server.
  EngineOptions engine;           // Of a --model.
  bool has_unknown_word = false;  // Whether --unk-word was given for it.

  // For a server or a model.
  TextOptions handling;
  bool has_text_flag = false;

  std::string version;  // From --system-version.

  bool IsBehindHttp() const {
    return kind == Kind::kLibreTranslate || kind == Kind::kOpenAi;
  }

  bool IsOutside() const { return kind == Kind::kCommand || IsBehindHttp(); }
};

// Refuses options of search, but for the beam, if no system would use them.
absl::Status CheckSearchIsUsed(const SearchOptions& search,
                               absl::Span<const SystemSpec> specs);

// Lets a model's languages choose the columns of a data file, where no flag
// does.
ReadOptions WithLanguageHints(ReadOptions options, const ModelInfo& model);

// `wanted` chooses among a model's directions. `observer` must outlive the
// result.
absl::StatusOr<System> OpenSystem(const SystemSpec& spec,
                                  const Direction& wanted, Observer& observer);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_OPEN_SYSTEM_H_
