#ifndef TOKENDROP_EVAL_RUN_CHUNK_STORE_H_
#define TOKENDROP_EVAL_RUN_CHUNK_STORE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "api/observer.h"
#include "eval/run/system.h"

namespace tokendrop {

// Finished chunks, each in a file named by a hash of all that its counts depend
// on. So no run can pick up another's, and runs may share a folder.
class ChunkStore {
 public:
  // With an empty `folder`, nothing is kept.
  ChunkStore(std::string folder, const System& system,
             const SystemSettings& settings, const Setup& setup,
             bool with_texts);

  // Empty if the chunk is not there in a form that serves.
  std::optional<Counts> Load(const Chunk& chunk) const;

  absl::Status Save(const Chunk& chunk, const Counts& counts) const;
  absl::Status Erase(const Chunk& chunk) const;

  // The sentences that Load gives. Warns of damaged files.
  int64_t CountDone(const std::vector<Chunk>& chunks, Observer& observer) const;

 private:
  std::string PathOf(const Chunk& chunk) const;
  absl::StatusOr<Counts> Read(const Chunk& chunk) const;

  std::string folder_;
  std::string run_;
  EvalOptions options_;
  bool with_texts_;
};

// Whether `folder` has some of `chunks` from before there were settings for
// text, and none with the system's own.
bool HasOnlyOlderState(const std::string& folder, const System& system,
                       const Setup& setup, const std::vector<Chunk>& chunks);

}  // namespace tokendrop

#endif  // TOKENDROP_EVAL_RUN_CHUNK_STORE_H_
