#include "client/cli/translations_files.h"

#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/json_fields.h"
#include "base/os/file_claims.h"
#include "base/os/files.h"

namespace tokendrop {
namespace {

std::string FileName(std::string name, const Shard& shard) {
  for (char& c : name) {
    if (c == '/' || absl::ascii_iscntrl(c)) c = '_';
  }
  if (shard.count > 1)
    absl::StrAppend(&name, ".shard-", shard.index, "-of-", shard.count);
  return name + ".jsonl";
}

std::string LinesOf(const SentenceCounts& sentence,
                    const std::vector<Cell>& cells) {
  const size_t variants = sentence.texts.size() / cells.size();
  std::string lines;
  for (size_t column = 0; column < sentence.texts.size(); ++column) {
    const Cell& cell = cells[column / variants];
    lines += DumpJson({{"sentence", sentence.index},
                       {"noise", cell.noise.name},
                       {"rate", cell.rate},
                       {"variant", column % variants},
                       {"input", sentence.texts[column].input},
                       {"output", sentence.texts[column].output}});
    lines += '\n';
  }
  return lines;
}

}  // namespace

absl::Status SaveTranslations(const std::string& folder, EvalPlan& plan) {
  const auto files = std::make_shared<std::vector<std::optional<OutputFile>>>();
  for (const System& system : plan.systems) {
    files->emplace_back();
    if (system.saved) continue;
    const std::string path =
        JoinPath(folder, FileName(system.info.name, plan.shard));
    TD_RETURN_IF_ERROR(ClaimOutput({"--save-translations", path}));
    TD_ASSIGN_OR_RETURN(files->back(), OutputFile::Create(path));
  }
  plan.keep_texts = true;
  plan.on_chunk = [files, cells = plan.options.Cells()](size_t system,
                                                        const Counts& counts) {
    for (const SentenceCounts& sentence : counts.sentences)
      TD_RETURN_IF_ERROR((*files)[system]->Write(LinesOf(sentence, cells)));
    return absl::OkStatus();
  };
  plan.on_system = [files](size_t system, const Counts& /*counts*/) {
    return (*files)[system]->Commit();
  };
  return absl::OkStatus();
}

}  // namespace tokendrop
