#ifndef TOKENDROP_TRAIN_RUN_EVENT_FILE_H_
#define TOKENDROP_TRAIN_RUN_EVENT_FILE_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"

namespace tokendrop {

// Scalars for TensorBoard. Each start of a run writes a file of its own, which
// tells TensorBoard to forget what earlier files say of the steps it repeats.
class EventFile {
 public:
  using Scalars = std::vector<std::pair<std::string, float>>;

  // Makes no file before the first Write.
  EventFile(std::string folder, int64_t first_step)
      : folder_(std::move(folder)), first_step_(first_step) {}

  absl::Status Write(int64_t step, const Scalars& scalars);

 private:
  std::string folder_;
  int64_t first_step_;
  std::string path_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TRAIN_RUN_EVENT_FILE_H_
