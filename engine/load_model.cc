#include "engine/load_model.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "base/os/labelled_path.h"
#include "base/sha256.h"
#include "base/unicode.h"
#include "formats/word_pairs.h"
#include "model/checkpoint/directions.h"
#include "model/huggingface/adapter.h"
#include "model/open.h"
#include "text/glossary.h"

namespace tokendrop {
namespace {

// The weights to load.
struct Plan {
  std::string base_adapter;  // For every other direction; empty for none.
  std::vector<std::string> adapters;
  std::vector<Direction> scopes;  // Of `adapters`.
  std::optional<Direction> only;  // The one direction to serve.
};

// Without its weights.
absl::StatusOr<ModelLanguages> ReadLanguages(const std::string& folder) {
  TD_ASSIGN_OR_RETURN(const LazyCheckpoint checkpoint, OpenCheckpoint(folder));
  return LanguagesOf(checkpoint.info);
}

bool IsComplete(const Direction& direction) {
  return !CommonCode(direction.source).empty() && !direction.target.empty();
}

// Leaves the adapter at `index` alone, or with no index the base.
void KeepOnly(std::optional<size_t> index, Plan& plan) {
  if (index) plan.base_adapter = plan.adapters[*index];
  plan.adapters.clear();
  plan.scopes.clear();
}

absl::Status ScopeAdapters(const ModelLanguages& languages, Plan& plan) {
  for (size_t i = 0; i < plan.scopes.size(); ++i) {
    Direction& scope = plan.scopes[i];
    TD_ASSIGN_OR_RETURN(scope,
                        About(plan.adapters[i], languages.ScopeOf(scope)));
    const size_t first =
        std::ranges::find(plan.scopes, scope) - plan.scopes.begin();
    if (first == i) continue;
    return Invalid(plan.adapters[first], " and ", plan.adapters[i],
                   " are both for ", DirectionName(scope),
                   "; a model takes only one adapter for each direction");
  }
  return absl::OkStatus();
}

absl::StatusOr<Plan> PlanAdapters(const ModelSpec& entry,
                                  const EngineOptions& options) {
  Plan plan;
  for (const std::string& adapter : entry.adapters) {
    TD_ASSIGN_OR_RETURN(const AdapterOrigin origin, ReadAdapterOrigin(adapter));
    if (origin.direction != Direction()) {
      plan.adapters.push_back(adapter);
      plan.scopes.push_back(origin.direction);
    } else if (plan.base_adapter.empty()) {
      plan.base_adapter = adapter;
    } else {
      return Invalid("neither ", plan.base_adapter, " nor ", adapter,
                     " records its direction in a ", kAdapterOriginFile,
                     ", and a model takes only one such adapter");
    }
  }
  if (plan.adapters.empty()) return plan;
  TD_ASSIGN_OR_RETURN(const ModelLanguages languages,
                      ReadLanguages(entry.folder));
  TD_RETURN_IF_ERROR(ScopeAdapters(languages, plan));
  const std::vector<Direction> all = languages.directions.empty()
                                         ? std::vector{languages.usual}
                                         : languages.directions;
  if (options.one_direction) {
    TD_ASSIGN_OR_RETURN(
        plan.only, About(entry.folder, languages.Choose(options.direction)));
    TD_ASSIGN_OR_RETURN(const std::optional<size_t> index,
                        languages.FindScope(plan.scopes, *plan.only));
    KeepOnly(index, plan);
  } else if (all.size() == 1 && IsComplete(all[0]) && plan.scopes == all) {
    KeepOnly(0, plan);
  }
  return plan;
}

// Gives `languages` the default direction `usual`. A model of one direction
// keeps its own.
absl::StatusOr<ModelLanguages> WithDefault(ModelLanguages languages,
                                           const Direction& usual) {
  if (usual == Direction() || languages.directions.empty()) return languages;
  // With no target, auto alone chooses no direction.
  if (usual.source == kAutoLanguage && usual.target.empty()) return languages;
  const absl::StatusOr<Direction> chosen = languages.Choose(usual);
  if (!chosen.ok() && languages.directions.size() == 1) return languages;
  TD_RETURN_IF_ERROR(chosen.status());
  languages.usual.source = chosen->source;
  if (!chosen->target.empty()) languages.usual.target = chosen->target;
  return languages;
}

absl::Status SetDefault(const Direction& usual, Model& model) {
  const std::string source = model.languages.usual.source;
  TD_ASSIGN_OR_RETURN(model.languages, WithDefault(model.languages, usual));
  const ModelLanguages& after = model.languages;
  // A report names no direction where the texts' tags choose the target. The
  // default source changes their repairs all the same.
  if (after.reads_tags && after.usual.source != source)
    model.hash = HashIn({after.usual.source, ""}, model.hash);
  return absl::OkStatus();
}

absl::StatusOr<Direction> ScopeOf(const GlossaryFile& file,
                                  const ModelLanguages& languages) {
  if (file.direction) return languages.ScopeOf(*file.direction);
  absl::StatusOr<Direction> usual = languages.Choose({});
  if (usual.ok() && usual->target.empty())
    usual->target = languages.usual.target;
  if (usual.ok() && (languages.directions.empty() || !usual->target.empty()))
    return languages.ScopeOf(*usual);
  return Invalid(
      "the model has no default direction for this glossary; give "
      "`target_language`, or name its `direction`");
}

// The file for each direction that has one, by the direction's name.
using FilesByDirection =
    std::map<std::string, std::pair<Direction, const GlossaryFile*>>;

absl::StatusOr<FilesByDirection> ScopeGlossaries(
    const ModelSpec& entry, const ModelLanguages& languages) {
  FilesByDirection files;
  for (const GlossaryFile& file : entry.glossaries) {
    const absl::StatusOr<Direction> scope = ScopeOf(file, languages);
    if (!scope.ok() && file.is_for_all && file.direction) continue;
    TD_RETURN_IF_ERROR(
        About(absl::StrCat(entry.name, ": ", file.path), scope.status()));
    auto& [direction, earlier] = files[DirectionName(*scope)];
    if (earlier != nullptr && earlier->is_for_all == file.is_for_all) {
      return Invalid(earlier->path, " and ", file.path, " are both for ",
                     DirectionName(*scope), " of ", entry.name,
                     "; a model takes only one `glossary` for each direction, "
                     "so join the files");
    }
    direction = *scope;
    earlier = &file;  // Those for all come first.
  }
  return files;
}

// A glossary changes translations as weights do, so the hash covers it.
absl::Status AddGlossaries(const ModelSpec& entry, Model& model) {
  const ModelLanguages& languages = model.languages;
  TD_ASSIGN_OR_RETURN(const FilesByDirection files,
                      ScopeGlossaries(entry, languages));
  for (const auto& [name, scoped] : files) {
    const auto& [scope, file] = scoped;
    TD_ASSIGN_OR_RETURN(const std::vector<Term> terms,
                        ReadGlossary(file->path));
    Sha256 hash;
    hash.AddField(model.hash);
    if (!languages.directions.empty() || scope != languages.usual)
      hash.AddField(name);
    for (const Term& term : terms)
      hash.AddField(absl::StrCat(term.source, "\t", term.target));
    model.hash = hash.Finish();
    model.glossaries.push_back(
        {scope, std::make_shared<const Glossary>(terms)});
  }
  return absl::OkStatus();
}

// Whatever the order in which the adapters were given.
std::string HashWith(const std::vector<Scoped<Model>>& adapted,
                     const std::string& base) {
  if (adapted.empty()) return base;
  std::map<std::string, std::string> hashes;
  for (const auto& [scope, model] : adapted)
    hashes[DirectionName(scope)] = model->hash;
  Sha256 hash;
  hash.AddField(base);
  for (const auto& [direction, own] : hashes) {
    hash.AddField(direction);
    hash.AddField(own);
  }
  // The precision stays in sight.
  return hash.Finish() + base.substr(std::min(base.find('-'), base.size()));
}

absl::Status CheckSharedGlossaries(const std::vector<ModelSpec>& entries,
                                   const Direction& usual) {
  // For each that names its direction, why no model so far takes it.
  std::map<std::pair<std::string, std::string>, absl::Status> unused;
  std::optional<Direction> first;  // Of the one that names none.
  for (const ModelSpec& entry : entries) {
    if (std::ranges::none_of(entry.glossaries, &GlossaryFile::is_for_all))
      continue;
    TD_ASSIGN_OR_RETURN(ModelLanguages languages, ReadLanguages(entry.folder));
    TD_ASSIGN_OR_RETURN(languages,
                        About(entry.folder, WithDefault(languages, usual)));
    for (const auto& [path, direction, is_for_all] : entry.glossaries) {
      if (!is_for_all || !direction) continue;
      const absl::Status status = About(absl::StrCat(entry.name, ": ", path),
                                        languages.ScopeOf(*direction).status());
      const auto known =
          unused.try_emplace({path, DirectionName(*direction)}, status).first;
      if (status.ok()) known->second = status;
    }
    TD_ASSIGN_OR_RETURN(const FilesByDirection files,
                        ScopeGlossaries(entry, languages));
    for (const auto& [name, scoped] : files) {
      const auto& [scope, file] = scoped;
      if (!file->is_for_all || file->direction || scope.target.empty())
        continue;
      if (!first) first = scope;
      if (Serves({"", first->target}, {"", scope.target})) continue;
      return Invalid(file->path, " would hold for both ", DirectionName(*first),
                     " and ", name, "; name its `direction`");
    }
  }
  for (const auto& [glossary, status] : unused) TD_RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> LoadedModel::For(
    const Direction& wanted) const {
  if (adapted.empty()) return model;
  TD_ASSIGN_OR_RETURN(const Direction chosen, languages().Choose(wanted));
  TD_ASSIGN_OR_RETURN(const auto own, languages().Find(adapted, chosen));
  return own != nullptr ? own : model;
}

absl::StatusOr<LoadedModel> LoadModel(const ModelSpec& spec, Device device,
                                      const EngineOptions& options) {
  const auto load = [&](const std::string& adapter)
      -> absl::StatusOr<std::shared_ptr<const Model>> {
    TD_ASSIGN_OR_RETURN(const LazyCheckpoint checkpoint,
                        OpenCheckpoint(spec.folder, adapter));
    for (const std::string& warning : checkpoint.info.warnings) {
      if (options.observer != nullptr) options.observer->OnWarning(warning);
    }
    return PrepareModel(checkpoint, device, options.precision, options.backend);
  };
  LoadedModel entry{spec};
  TD_ASSIGN_OR_RETURN(const Plan plan, PlanAdapters(entry, options));
  for (size_t i = 0; i < plan.adapters.size(); ++i) {
    TD_ASSIGN_OR_RETURN(auto adapted, load(plan.adapters[i]));
    entry.adapted.push_back({plan.scopes[i], std::move(adapted)});
  }
  TD_ASSIGN_OR_RETURN(const auto loaded, load(plan.base_adapter));
  Model base = *loaded;
  base.hash = HashWith(entry.adapted, base.hash);
  TD_RETURN_IF_ERROR(About(entry.folder, SetDefault(options.direction, base)));
  if (plan.only && !plan.only->target.empty() && !base.prompts.empty()) {
    TD_ASSIGN_OR_RETURN(const Prompt prompt, base.PromptFor(*plan.only));
    base.SetPrompts({prompt});
  }
  TD_RETURN_IF_ERROR(AddGlossaries(entry, base));
  for (Scoped<Model>& adapted : entry.adapted) {
    auto model = std::make_shared<Model>(*adapted.value);
    model->languages.usual = base.languages.usual;
    model->hash = base.hash;
    model->glossaries = base.glossaries;
    adapted.value = std::move(model);
  }
  entry.model = std::make_shared<const Model>(std::move(base));
  return entry;
}

absl::Status NameAndCheck(std::vector<ModelSpec>& specs,
                          const Direction& usual) {
  if (specs.empty()) return Invalid("no model is given");
  std::set<std::string> names;
  for (ModelSpec& spec : specs) {
    if (spec.folder.empty()) return Invalid("a `model` has no folder");
    spec.name =
        Printable(spec.name.empty() ? BaseName(spec.folder) : spec.name);
    if (names.insert(spec.name).second) continue;
    return Invalid("two models are named '", spec.name,
                   "'; tell them apart with `name`");
  }
  return CheckSharedGlossaries(specs, usual);
}

absl::Status CheckDefault(const std::vector<LoadedModel>& models,
                          const Direction& usual) {
  absl::Status status;
  for (const LoadedModel& entry : models) {
    status = About(entry.name, entry.model->languages.ScopeOf(usual).status());
    if (status.ok()) break;
  }
  return status;
}

}  // namespace tokendrop
