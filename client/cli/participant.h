#ifndef TOKENDROP_CLIENT_CLI_PARTICIPANT_H_
#define TOKENDROP_CLIENT_CLI_PARTICIPANT_H_

#include <string>
#include <variant>
#include <vector>

#include "client/systems/system.h"
#include "eval/evaluation.h"

namespace tokendrop {

// A system to run, or a report that holds just one system's counts.
using Participant = std::variant<System, Evaluation>;

std::string& NameOf(Participant& participant);

// One for each of `specs`, with names that differ.
absl::StatusOr<std::vector<Participant>> OpenAll(
    const std::vector<SystemSpec>& specs, const ReadOptions& read);

// The first system that is run, or null.
const System* FirstSystem(const std::vector<Participant>& all);

// Checks that `participant` can take part in a run of `setup`.
absl::Status CheckFits(Participant& participant, const Setup& setup);

// The counts of a report's system on the shard of `setup`.
SystemCounts SavedCounts(Evaluation report, const Setup& setup);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_CLI_PARTICIPANT_H_
