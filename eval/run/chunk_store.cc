#include "eval/run/chunk_store.h"

#include <filesystem>
#include <system_error>
#include <utility>

#include "base/os/files.h"
#include "base/sha256.h"
#include "eval/counts_codec.h"
#include "eval/error_counts.h"

namespace tokendrop {

ChunkStore::ChunkStore(std::string folder, const System& system,
                       const SystemSettings& settings, const Setup& setup,
                       bool with_texts)
    : folder_(std::move(folder)),
      run_(absl::StrCat(setup.Signature(), "|", system.info.hash, "|",
                        setup.options.fragile_sentences)),
      options_(setup.options),
      with_texts_(with_texts) {
  // A run keeps the name that it had before there was each of these.
  if (!settings.IsRaw()) absl::StrAppend(&run_, "|", settings.Name());
  if (settings.text_version > 1)
    absl::StrAppend(&run_, "|text:", settings.text_version);
  if (!settings.version.empty())
    absl::StrAppend(&run_, "|version:", settings.version, "|");
}

std::string ChunkStore::PathOf(const Chunk& chunk) const {
  return JoinPath(
      folder_, Sha256Of(run_ + TestSetHash(chunk)).substr(0, 32) + ".counts");
}

absl::StatusOr<Counts> ChunkStore::Read(const Chunk& chunk) const {
  TD_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(PathOf(chunk)));
  TD_ASSIGN_OR_RETURN(Counts counts, DecodeCounts(bytes, options_));
  if (counts.sentences.size() != chunk.size())
    return Invalid("it has other sentences");
  return counts;
}

std::optional<Counts> ChunkStore::Load(const Chunk& chunk) const {
  if (folder_.empty()) return std::nullopt;
  absl::StatusOr<Counts> counts = Read(chunk);
  if (!counts.ok() || (with_texts_ && counts->sentences[0].texts.empty()))
    return std::nullopt;
  return *std::move(counts);
}

absl::Status ChunkStore::Save(const Chunk& chunk, const Counts& counts) const {
  return folder_.empty() ? absl::OkStatus()
                         : WriteFile(PathOf(chunk), EncodeCounts(counts));
}

absl::Status ChunkStore::Erase(const Chunk& chunk) const {
  std::error_code error;
  if (!folder_.empty()) std::filesystem::remove(PathOf(chunk), error);
  if (!error) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("cannot remove ", PathOf(chunk), ": ", error.message()));
}

int64_t ChunkStore::CountDone(const std::vector<Chunk>& chunks,
                              Observer& observer) const {
  int64_t done = 0;
  for (const Chunk& chunk : chunks) {
    if (folder_.empty() || !PathExists(PathOf(chunk))) continue;
    if (Load(chunk)) {
      done += std::ssize(chunk);
    } else if (!Read(chunk).ok()) {
      observer.OnWarning(PathOf(chunk) +
                         " is damaged, so its sentences are measured again");
    }
  }
  return done;
}

bool HasOnlyOlderState(const std::string& folder, const System& system,
                       const Setup& setup, const std::vector<Chunk>& chunks) {
  const ChunkStore own(folder, system, system.Settings(), setup,
                       /*with_texts=*/false);
  const ChunkStore raw(folder, system, {}, setup, /*with_texts=*/false);
  bool has_older = false;
  for (const Chunk& chunk : chunks) {
    if (own.Load(chunk)) return false;
    const std::optional<Counts> counts = raw.Load(chunk);
    has_older = has_older || (counts && !HasFaults(counts->sentences));
  }
  return has_older;
}

}  // namespace tokendrop
