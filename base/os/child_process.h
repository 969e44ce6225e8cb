#ifndef TOKENDROP_BASE_OS_CHILD_PROCESS_H_
#define TOKENDROP_BASE_OS_CHILD_PROCESS_H_

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/os/files.h"

namespace tokendrop {

// A program started without a shell. It is killed when this is destroyed, and
// by the kernel when the thread that started it ends, however that happens.
class ChildProcess {
 public:
  // `words[0]` is a path.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(
      std::vector<std::string> words);
  ~ChildProcess();

  // Its standard input, which never blocks, and its standard output.
  Descriptor& input() { return input_; }
  const Descriptor& output() const { return output_; }

  // Its exit code, or minus the signal that ended it. Empty while it runs.
  std::optional<int> Poll() const;

 private:
  ChildProcess() = default;

  pid_t pid_ = -1;
  Descriptor input_;
  Descriptor output_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_OS_CHILD_PROCESS_H_
