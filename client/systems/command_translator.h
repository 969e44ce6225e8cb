#ifndef TOKENDROP_CLIENT_SYSTEMS_COMMAND_TRANSLATOR_H_
#define TOKENDROP_CLIENT_SYSTEMS_COMMAND_TRANSLATOR_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "api/translator.h"
#include "client/systems/line_filter.h"

namespace tokendrop {

struct CommandOptions {
  // How the program spells the unknown word.
  std::string unknown_word = std::string(kUnknownWord);

  // The program has hung if it neither reads nor writes for this long.
  absl::Duration timeout = absl::Minutes(10);
};

// A LineFilter that translates. It never sees a blank line, and takes no
// TranslateOptions.
class CommandTranslator final : public Translator {
 public:
  static absl::StatusOr<std::unique_ptr<CommandTranslator>> Create(
      std::string_view command, CommandOptions options);

  // A program that fails, hangs, miscounts or writes invalid UTF-8 gives
  // Aborted.
  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources, const TranslateOptions& options,
      const CallContext& call) override;

  // The program's file name.
  const std::string& name() const { return filter_.name(); }

  // Identifies the command line and the unknown word, but not the files that
  // the program reads.
  const std::string& hash() const { return hash_; }

 private:
  CommandTranslator() = default;

  LineFilter filter_;
  std::string unknown_word_;
  std::string hash_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_COMMAND_TRANSLATOR_H_
