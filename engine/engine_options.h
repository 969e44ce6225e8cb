#ifndef TOKENDROP_ENGINE_ENGINE_OPTIONS_H_
#define TOKENDROP_ENGINE_ENGINE_OPTIONS_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "api/direction.h"
#include "api/observer.h"
#include "model/backends/device.h"

namespace tokendrop {

struct GlossaryFile {
  std::string path;
  std::optional<Direction> direction;  // Without one, the model's default.

  // Whether every model is given it. A model's own then goes before it, and one
  // that lacks its direction leaves it out.
  bool is_for_all = false;
};

// A model to load.
struct ModelSpec {
  std::string folder;  // One of our checkpoints, or a Hugging Face folder.
  std::string name;    // By default the folder's.
  std::vector<std::string>
      adapters;  // PEFT LoRA folders, one for each direction.
  std::vector<GlossaryFile> glossaries;
};

// Each kind has its own batches, and its own share of the workers' time. Bulk
// is the work of documents and evaluations.
enum class CallKind : uint8_t { kSmall, kLarge, kBulk };
inline constexpr size_t kCallKinds = 3;

inline constexpr size_t kMostSmallBytes = 4096;

// Whether a Translate call is small. A beam of over 4 leaves it fewer bytes.
constexpr bool IsSmall(size_t bytes, size_t texts, int beam) {
  return texts <= 64 && bytes * std::max(beam, 4) <= kMostSmallBytes * 4;
}

// Why a call was refused: its deadline, `max_wait` or `max_queued`.
enum class Refusal : uint8_t { kDeadline, kWait, kSentences };

// Any may be empty. They are called from the workers and from callers, and must
// neither throw nor call the engine.
struct WorkMetrics {
  // For each CallKind, how long the calls that are there will take.
  using Waits = std::array<absl::Duration, kCallKinds>;

  std::function<void(absl::Duration waited)> on_call_started;
  std::function<void(int64_t sentences, const Waits& waits)> on_queue_changed;
  std::function<void(Refusal reason)> on_refusal;
  std::function<void(int rows)> on_step;
  std::function<void(int source_tokens, int target_tokens)> on_sentence;
};

inline constexpr int64_t kNoQueueLimit = int64_t{1} << 40;

// When a call fails with QueueFull. By default none ever does.
struct QueueLimits {
  // If finite, a call that is not expected to finish by its deadline is
  // refused. So is a small one with no deadline that would take longer than
  // this, and a large one that would wait ten times as long.
  absl::Duration max_wait = absl::InfiniteDuration();

  // The most sentences waiting for small calls, and as many for large ones. A
  // large call counts as an eighth of this at most.
  int64_t max_queued = kNoQueueLimit;
};

struct EngineOptions {
  // "cpu", "cuda", "cuda:N", or "auto" for the first GPU if there is one.
  std::string device = "auto";

  Precision precision = Precision::kAuto;
  GpuBackend backend = GpuBackend::kAuto;

  // Threads that decode. 0 is every usable core, or two threads to feed a GPU.
  int threads = 0;

  // The default direction of the models that have several.
  Direction direction;

  // A model with adapters then offers that direction alone, and so loads less.
  bool one_direction = false;

  QueueLimits queue;
  WorkMetrics metrics;

  // Hears warnings about the models as they load. May be null, and must
  // otherwise outlive the engine.
  Observer* observer = nullptr;
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_ENGINE_OPTIONS_H_
