#ifndef TOKENDROP_FLAGS_HUB_LOCATE_H_
#define TOKENDROP_FLAGS_HUB_LOCATE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "api/translator.h"
#include "base/os/labelled_path.h"
#include "base/status.h"

// From what a user calls a model or an adapter to its folder. Downloads are the
// work of scripts/pull.py, as Hugging Face's own client is in Python.
namespace tokendrop {

// Where this copy of tokendrop has its parts.
struct Installation {
  // The folder above the running program, and $TOKENDROP_PYTHON or else the
  // lib/tokendrop/bin/python3 in it.
  static Installation OfThisProgram();

  std::string prefix;  // It holds share/tokendrop.
  std::string python;  // It can import huggingface_hub.
};

// A path that exists is itself. Otherwise "hf://OWNER/NAME[@REVISION]" is a
// model on the hub, which is downloaded unless the hub's cache has it. The
// "hf://" may be left out only for the publishers of the families that we read,
// so that a mistyped folder never loads a stranger's model.
//
// Errors:
//   NotFound     the hub has no such model, or none that we read.
//   Unavailable  the download failed.
//   Cancelled    `call.cancelled` returned true.
absl::StatusOr<std::string> LocateModel(
    const std::string& model,
    const Installation& own = Installation::OfThisProgram(),
    const CallContext& call = {});

// A path that exists is itself. Otherwise it may name a bundled adapter.
std::string LocateAdapter(
    const std::string& adapter,
    const Installation& own = Installation::OfThisProgram());

// Both, for each ModelSpec. It keeps the name that the user knows it by.
template <typename Spec>
absl::StatusOr<std::vector<Spec>> LocateAll(
    std::vector<Spec> specs,
    const Installation& own = Installation::OfThisProgram(),
    const CallContext& call = {}) {
  for (Spec& spec : specs) {
    if (spec.name.empty()) spec.name = BaseName(spec.folder);
    TD_ASSIGN_OR_RETURN(spec.folder, LocateModel(spec.folder, own, call));
    for (std::string& adapter : spec.adapters)
      adapter = LocateAdapter(adapter, own);
  }
  return specs;
}

// Runs scripts/pull.py with `arguments`, and gives the folder that it filled.
// The errors are LocateModel's.
absl::StatusOr<std::string> Pull(
    const std::vector<std::string>& arguments,
    const Installation& own = Installation::OfThisProgram(),
    const CallContext& call = {});

}  // namespace tokendrop

#endif  // TOKENDROP_FLAGS_HUB_LOCATE_H_
