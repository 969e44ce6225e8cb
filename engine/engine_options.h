#ifndef TOKENDROP_ENGINE_ENGINE_OPTIONS_H_
#define TOKENDROP_ENGINE_ENGINE_OPTIONS_H_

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

// Any may be empty. They are called from the workers.
struct WorkMetrics {
  std::function<void(absl::Duration waited)> on_call_started;
  std::function<void(int64_t sentences)> on_queue_changed;  // From callers too.
  std::function<void(int rows)> on_step;
  std::function<void(int source_tokens, int target_tokens)> on_sentence;
};

inline constexpr int64_t kNoQueueLimit = int64_t{1} << 40;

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

  // A Translate call that would make more sentences wait fails with QueueFull.
  int64_t max_queued = kNoQueueLimit;

  WorkMetrics metrics;

  // Hears warnings about the models as they load. May be null, and must
  // otherwise outlive the engine.
  Observer* observer = nullptr;
};

}  // namespace tokendrop

#endif  // TOKENDROP_ENGINE_ENGINE_OPTIONS_H_
