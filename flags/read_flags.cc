#include "flags/read_flags.h"

#include "flags/console/progress.h"

namespace tokendrop {

void AddReadFlags(CLI::App& app, ReadOptions& options) {
  ColumnWishes& columns = options.columns;
  for (CLI::Option* flag : {
           app.add_option("--encoding", options.encoding,
                          "Of files with no byte-order mark; default utf-8"),
           app.add_option(
               "--source-lang", columns.source_language,
               "The source's language, such as en; for translate also auto"),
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

void ListFlags::AddTo(CLI::App& app, const std::string& group) {
  RefuseEmpty(AddFileFlag(app, "--misspellings", misspellings,
                          "For misspelling noise: wrong, a tab, right"))
      ->group(group);
  RefuseEmpty(AddFileFlag(app, "--informal", informal,
                          "More words for informal noise, in the same form"))
      ->group(group);
}

absl::StatusOr<WordLists> ListFlags::Read(const std::string& encoding) const {
  TD_ASSIGN_OR_RETURN(auto wrong, ReadSpellings(misspellings, encoding));
  TD_ASSIGN_OR_RETURN(auto chat, ReadSpellings(informal, encoding));
  WordLists lists;
  TD_ASSIGN_OR_RETURN(lists.misspellings,
                      About(misspellings, WordList::Create(std::move(wrong))));
  TD_ASSIGN_OR_RETURN(lists.informal,
                      About(informal, WordList::Create(std::move(chat))));
  return lists;
}

}  // namespace tokendrop
