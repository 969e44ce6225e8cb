#ifndef TOKENDROP_FLAGS_READ_FLAGS_H_
#define TOKENDROP_FLAGS_READ_FLAGS_H_

#include <string>

#include "flags/command_line.h"
#include "formats/parallel_text.h"
#include "formats/word_pairs.h"

namespace tokendrop {

// Adds --encoding, the languages, and the flags that choose columns.
void AddReadFlags(CLI::App& app, ReadOptions& options);

// A flag that takes a path. `value` is a string or a vector of them.
template <typename Value>
CLI::Option* AddFileFlag(CLI::App& app, const std::string& flag, Value& value,
                         const std::string& help) {
  return app.add_option(flag, value, help)->type_name("FILE")->default_str("");
}

inline constexpr const char* kDataFlagHelp =
    "Both sides in one file: TSV, CSV, JSON Lines, TMX, XLIFF, PO or WMT XML";

// ReadParallel, with its notes printed.
absl::StatusOr<ParallelSides> ReadAndReport(const ParallelFiles& files,
                                            const ReadOptions& options);

// The word lists that noise draws on.
struct ListFlags {
  std::string misspellings;
  std::string informal;

  void AddTo(CLI::App& app, const std::string& group);
  absl::StatusOr<WordLists> Read(const std::string& encoding) const;
};

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_READ_FLAGS_H_
