#ifndef TOKENDROP_CLIENT_SYSTEMS_LINE_FILTER_H_
#define TOKENDROP_CLIENT_SYSTEMS_LINE_FILTER_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "api/translator.h"

namespace tokendrop {

// A program that reads lines and writes one for each. It is started without a
// shell for each run, and its input is closed after the last line, so it need
// not flush.
class LineFilter {
 public:
  // The program has hung if it neither reads nor writes for `timeout`.
  static absl::StatusOr<LineFilter> Create(std::string_view command,
                                           absl::Duration timeout);

  // A program that fails, hangs, miscounts or writes invalid UTF-8 gives
  // Aborted.
  absl::StatusOr<std::vector<std::string>> Map(
      absl::Span<const std::string> lines, const CallContext& call) const;

  // The program's file name.
  const std::string& name() const { return name_; }

 private:
  absl::StatusOr<std::string> Run(std::string_view input,
                                  const CallContext& call) const;

  std::vector<std::string> arguments_;
  absl::Duration timeout_;
  std::string name_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_LINE_FILTER_H_
