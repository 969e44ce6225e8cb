#ifndef TOKENDROP_SERVER_REQUEST_LIMITS_H_
#define TOKENDROP_SERVER_REQUEST_LIMITS_H_

#include <cstdint>

#include "api/translator.h"
#include "base/status.h"

namespace tokendrop {

// The most of something that a request may hold, and the flag that sets it.
struct Limit {
  const char* flag;
  const char* noun;
  int64_t most;

  absl::Status Check(int64_t count) const {
    if (count <= most) return absl::OkStatus();
    return Invalid("too many ", noun, ": ", count, ", and the server's ", flag,
                   " is ", most);
  }
};

struct Limits {
  Limit message_mib{"--max-message-mib", "MiB in a message", 32};
  Limit texts{"--max-texts", "texts in a Translate", 10'000};
  Limit examples{"--max-examples", "examples in a NoisyEval", 100'000};
  Limit references{"--max-references", "references of an example", 64};
  Limit variants{"--max-variants", "variants", 1'000};
  Limit rates{"--max-rates", "rates", 32};
  Limit beam{"--max-beam", "hypotheses in a beam", kMaxBeam};
  Limit noisy_inputs{
      "--max-noisy-inputs",
      "noisy inputs (models x examples x noises x rates x variants)",
      50'000'000};
  // All the variants of a source are in memory at once.
  Limit variant_mib{"--max-variant-mib",
                    "MiB in the noisy inputs made from one source", 64};
  Limit evaluations{"--max-evaluations", "NoisyEval calls at once", 16};
  Limit work_mib{"--max-work-mib", "MiB that large calls hold together", 1024};
  Limit download_mib{"--max-download-mib",
                     "MiB in files that wait to be fetched", 128};
};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_REQUEST_LIMITS_H_
