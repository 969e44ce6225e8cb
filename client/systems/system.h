#ifndef TOKENDROP_CLIENT_SYSTEMS_SYSTEM_H_
#define TOKENDROP_CLIENT_SYSTEMS_SYSTEM_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/connection.h"
#include "client/http/http_translator.h"
#include "client/systems/command_translator.h"
#include "client/systems/private_server.h"
#include "eval/evaluation.h"
#include "eval/robustness.h"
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
  ConnectionOptions connection;           // Of a --server.
  std::vector<std::string> server_flags;  // Of a --model.
  bool has_unknown_word = false;  // Whether --unk-word was given for it.

  // For a server or a model.
  TextOptions handling;
  bool has_text_flag = false;

  bool IsBehindHttp() const {
    return kind == Kind::kLibreTranslate || kind == Kind::kOpenAi;
  }

  bool IsOutside() const { return kind == Kind::kCommand || IsBehindHttp(); }
};

// Something that translates, ready for use.
struct System {
  ModelInfo info;       // Its name is the label.
  Direction direction;  // For its calls; empty for an outside system.
  std::string icu_version;
  int64_t variant_bytes = ServerInfo().variant_bytes;
  PrivateServer server;  // For a --model.
  std::unique_ptr<Translator> translator;

  // CountChunk, done where the system is.
  std::function<absl::StatusOr<Counts>(const Chunk&, const EvalOptions&,
                                       bool keep_texts, const CallContext&)>
      count;

  // Whether an engine's journal holds the answer to a text. May be null.
  std::function<bool(const std::string&)> has_answered;

  // How many of an engine's answers were cut off so far. May be null.
  std::function<int64_t()> answers_cut_off;

  // As in SystemSpec. An outside system takes no options.
  TextOptions handling;
  bool is_outside = false;

  // Texts in a call, and calls at once, that keep it busy.
  size_t lines_a_call = 500;
  size_t inputs_a_chunk = kChunkInputs;
  int calls_at_once = 4;

  void MakeRaw() { handling = TextOptions::Raw(); }

  // `options` with what belongs to this system.
  EvalOptions Own(EvalOptions options) const;

  SystemSettings Settings() const;
};

// Refuses options of search, but for the beam, if no system would use them.
absl::Status CheckSearchIsUsed(const SearchOptions& search,
                               absl::Span<const SystemSpec> specs);

// Lets a model's languages choose the columns of a data file, where no flag
// does.
ReadOptions WithLanguageHints(ReadOptions options, const ModelInfo& model);

// For any kind but a report. `languages` choose among a model's directions.
absl::StatusOr<System> OpenSystem(const SystemSpec& spec,
                                  const ReadOptions& languages);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_SYSTEM_H_
