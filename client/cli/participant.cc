#include "client/cli/participant.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "base/os/labelled_path.h"
#include "client/cli/report_output.h"

namespace tokendrop {
namespace {

absl::StatusOr<Evaluation> LoadSystem(const SystemSpec& spec) {
  const Labelled given = SplitLabel(spec.text);
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(given.value, absl::MaxSplits('#', 1));
  const auto& [path, name] = parts;
  TD_ASSIGN_OR_RETURN(Evaluation report, LoadReport(path));
  const std::string names = absl::StrJoin(
      report.systems, ", ", [](std::string* out, const SystemCounts& system) {
        *out += system.name;
      });
  std::erase_if(report.systems, [&](const SystemCounts& system) {
    return !name.empty() && system.name != name;
  });
  if (report.systems.size() != 1) {
    return Invalid(path, " has the systems ", names,
                   "; choose one with --report ", path, "#SYSTEM");
  }
  if (!given.label.empty()) report.systems[0].name = given.label;
  if (!spec.label.empty()) report.systems[0].name = spec.label;
  return report;
}

absl::Status Check(const System& system, const Setup& setup) {
  if (system.is_outside && setup.options.unit == NoiseUnit::kPiece) {
    return Invalid(
        "--unit piece needs a model's vocabulary, which an outside "
        "system does not show");
  }
  Setup own = setup;
  own.icu_version = system.icu_version;
  return CheckComparable(own, setup);
}

absl::Status Check(const Evaluation& report, const Setup& setup) {
  TD_RETURN_IF_ERROR(About("its report and this run cannot be compared",
                           CheckComparable(report.setup, setup)));
  if (!setup.metric.empty() && report.setup.metric != setup.metric)
    return Invalid("its report was not made with this --metric-command");
  if (report.setup.shard == setup.shard || report.setup.shard.count == 1) {
    return absl::OkStatus();
  }
  return Invalid("its report is of another shard; merge the shards first");
}

}  // namespace

std::string& NameOf(Participant& participant) {
  System* system = std::get_if<System>(&participant);
  return system != nullptr ? system->info.name
                           : std::get<Evaluation>(participant).systems[0].name;
}

absl::StatusOr<std::vector<Participant>> OpenAll(
    const std::vector<SystemSpec>& specs, const ReadOptions& read) {
  std::vector<Participant> all;
  std::vector<std::string> names;
  for (const SystemSpec& spec : specs) {
    if (spec.kind == SystemSpec::Kind::kReport) {
      TD_ASSIGN_OR_RETURN(all.emplace_back(), LoadSystem(spec));
    } else {
      TD_ASSIGN_OR_RETURN(all.emplace_back(), OpenSystem(spec, read));
    }
    std::string& name = NameOf(all.back());
    const std::string base = name;
    for (int n = 2; std::ranges::count(names, name) > 0; ++n) {
      name = absl::StrCat(base, "-", n);
    }
    names.push_back(name);
  }
  return all;
}

const System* FirstSystem(const std::vector<Participant>& all) {
  for (const Participant& participant : all) {
    if (const System* system = std::get_if<System>(&participant)) return system;
  }
  return nullptr;
}

absl::Status CheckFits(Participant& participant, const Setup& setup) {
  return About(
      NameOf(participant),
      std::visit([&setup](const auto& one) { return Check(one, setup); },
                 participant));
}

SystemCounts SavedCounts(Evaluation report, const Setup& setup) {
  SystemCounts& saved = report.systems[0];
  const auto elsewhere = [&](const auto& sentence) {
    return !setup.shard.Holds(sentence.index);
  };
  // When a whole report is cut into shards, the first carries its total.
  if (std::erase_if(saved.counts.sentences, elsewhere) > 0 &&
      setup.shard.index > 0)
    saved.counts.decoded = 0;
  std::erase_if(saved.counts.fragile, elsewhere);
  std::erase_if(saved.counts.faulty, elsewhere);
  saved.counts.Add({}, setup.options.fragile_sentences);
  return std::move(saved);
}

}  // namespace tokendrop
