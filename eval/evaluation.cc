#include "eval/evaluation.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/sha256.h"

namespace tokendrop {
namespace {

std::string DescribeSystems(const Evaluation& evaluation) {
  return absl::StrJoin(
      evaluation.systems, ", ",
      [](std::string* out, const SystemCounts& system) {
        absl::StrAppend(out, system.name, " (",
                        system.model_hash.substr(0, 12));
        for (const std::string& part : system.settings.Parts()) {
          if (!part.empty()) absl::StrAppend(out, ", ", part);
        }
        *out += ")";
      });
}

absl::Status CheckSameJob(const Evaluation& a, const Evaluation& b) {
  TD_RETURN_IF_ERROR(CheckComparable(a.setup, b.setup));
  if (a.setup.shard.count != b.setup.shard.count) {
    return Invalid("one is of ", a.setup.shard.count,
                   " shards and the other of ", b.setup.shard.count);
  }
  if (a.setup.metric != b.setup.metric)
    return Invalid("their metric commands differ");
  if (DescribeSystems(a) != DescribeSystems(b)) {
    return Invalid("the systems differ: ", DescribeSystems(a), " against ",
                   DescribeSystems(b));
  }
  if (a.baseline != b.baseline) return Invalid("their baselines differ");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Shard> ParseShard(std::string_view text) {
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(text, absl::MaxSplits('/', 1));
  Shard shard;
  if (!absl::SimpleAtoi(parts.first, &shard.index) ||
      !absl::SimpleAtoi(parts.second, &shard.count) || shard.index < 0 ||
      shard.index >= shard.count) {
    return Invalid("a shard is I/N, with I from 0 to N - 1; got '", text, "'");
  }
  return shard;
}

SystemSettings SystemSettings::Of(const TextOptions& text) {
  SystemSettings settings{.text = text};
  settings.text.glossary.clear();
  settings.text.keep.clear();
  if (text.glossary.empty() && text.keep.empty()) return settings;
  Sha256 hash;
  hash.AddField(absl::StrCat(text.keep.size()));
  for (const std::string& pattern : text.keep) hash.AddField(pattern);
  for (const Term& term : text.glossary) {
    hash.AddField(term.source);
    hash.AddField(term.target);
  }
  settings.terms_hash = hash.Finish().substr(0, 12);
  return settings;
}

std::string SystemSettings::Name() const {
  std::vector<std::string> words;
  TextOptions::ForEachSwitch([&](auto member, const Field& field) {
    if (text.*member) words.emplace_back(field.noun);
  });
  if (text.markup != Markup::kNone)
    words.push_back(kMarkupNames.Name(text.markup));
  if (!terms_hash.empty()) words.push_back("terms " + terms_hash);
  return words.empty() ? "raw" : absl::StrJoin(words, ", ");
}

std::string SystemSettings::Describe(const SearchOptions& search) const {
  if (!is_ours) return "";
  std::string words;
  search.ForEachRecorded([&words](std::string_view name, double value) {
    absl::StrAppend(&words, name, " ", FormatExactly(value), ", ");
  });
  return words + Name();
}

std::array<std::string, 4> SystemSettings::Parts() const {
  return {is_ours ? Name() : "",
          text_version > 0 ? absl::StrCat("text handling ", text_version) : "",
          precision, version.empty() ? "" : "version " + version};
}

bool SystemCounts::LooksLike(const SystemCounts& other) const {
  return !model_hash.empty() && model_hash == other.model_hash &&
         settings == other.settings;
}

std::string Setup::Signature() const {
  return tokendrop::Signature(options, references, icu_version);
}

Setup SetupFor(absl::Span<const Example> examples, const EvalOptions& options,
               std::string icu_version) {
  return {.options = Settled(options),
          .icu_version = std::move(icu_version),
          .references = static_cast<int>(examples[0].references.size()),
          .test_set_size = std::ssize(examples),
          .test_set_hash = TestSetHash(examples)};
}

absl::Status CheckComparable(const Setup& a, const Setup& b) {
  // A field that is at its default may be left out.
  std::map<std::string, std::array<std::string, 2>> fields;
  for (const int side : {0, 1}) {
    const std::string signature = (side == 0 ? a : b).Signature();
    for (const std::string_view field : absl::StrSplit(signature, '|'))
      fields[std::string(field.substr(0, field.find(':')))][side] = field;
  }
  for (const auto& [name, sides] : fields) {
    if (sides[0] == sides[1]) continue;
    const auto say = [](const std::string& field) {
      return field.empty() ? "the default" : field;
    };
    return Invalid("the signatures differ: ", say(sides[0]), " against ",
                   say(sides[1]));
  }
  if (a.test_set_hash != b.test_set_hash) {
    return Invalid("the test sets differ (", a.test_set_size, " and ",
                   b.test_set_size, " sentences)");
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> FindBaseline(const std::string& baseline,
                                    absl::Span<const std::string> names) {
  const auto count = std::ranges::count(names, baseline);
  if (count == 0) return UnknownName("`baseline`", baseline, names);
  if (count > 1) {
    return Invalid(count, " systems are named '", baseline,
                   "', so `baseline` leaves doubt; give each its own label");
  }
  if (names.size() == 1)
    return Invalid("`baseline` needs another system to compare with it");
  return std::ranges::find(names, baseline) - names.begin();
}

absl::StatusOr<Evaluation> MergeShards(std::vector<NamedEvaluation> shards) {
  const auto index = [](const NamedEvaluation& shard) {
    return shard.evaluation.setup.shard.index;
  };
  std::ranges::stable_sort(shards, {}, index);
  const int count = shards[0].evaluation.setup.shard.count;
  for (size_t i = 1; i < shards.size(); ++i) {
    const std::string both =
        absl::StrCat(shards[i - 1].name, " and ", shards[i].name);
    TD_RETURN_IF_ERROR(
        About("cannot merge " + both,
              CheckSameJob(shards[i - 1].evaluation, shards[i].evaluation)));
    if (index(shards[i - 1]) == index(shards[i])) {
      return Invalid(both, " are both shard ", index(shards[i]), "/", count);
    }
  }
  for (int i = 0; i < count; ++i) {
    if (i == std::ssize(shards) || index(shards[i]) != i) {
      return Invalid("shard ", i, "/", count, " is missing");
    }
  }

  Evaluation merged = std::move(shards[0].evaluation);
  merged.setup.shard = {};
  for (size_t i = 1; i < shards.size(); ++i) {
    for (size_t s = 0; s < merged.systems.size(); ++s) {
      SystemCounts& part = shards[i].evaluation.systems[s];
      merged.systems[s].counts.Add(std::move(part.counts),
                                   merged.setup.options.fragile_sentences);
      std::ranges::move(part.regressed,
                        std::back_inserter(merged.systems[s].regressed));
    }
  }
  return merged;
}

}  // namespace tokendrop
