#include "flags/read_flags.h"

#include "flags/console/progress.h"

namespace tokendrop {

void AddReadFlags(CLI::App& app, ReadOptions& options) {
  ColumnWishes& columns = options.columns;
  for (CLI::Option* flag : {
           app.add_option("--encoding", options.encoding,
                          "Of files with no byte-order mark; default utf-8"),
           app.add_option("--source-lang", columns.source_language,
                          "The source's language, such as en"),
           app.add_option("--target-lang", columns.target_language,
                          "The target's language"),
           app.add_option("--source-column", columns.source_column,
                          "In a data file: a name, or a number from 1"),
           app.add_option("--target-column", columns.target_columns,
                          "The same; repeat it for several references"),
           app.add_flag_callback(
               "--header", [&options] { options.has_header = true; },
               "A table's first row names its columns"),
           app.add_flag_callback(
               "--no-header", [&options] { options.has_header = false; },
               "It does not"),
       }) {
    flag->group("Reading")->default_str("");
  }
}

absl::StatusOr<ParallelSides> ReadAndReport(const ParallelFiles& files,
                                            const ReadOptions& options) {
  TD_ASSIGN_OR_RETURN(ParallelSides result, ReadParallel(files, options));
  for (const std::string& note : result.notes) Note(note);
  return result;
}

}  // namespace tokendrop
