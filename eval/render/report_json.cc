#include "eval/render/report_json.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "base/json_fields.h"
#include "eval/counts_codec.h"
#include "formats/byte_source.h"

namespace tokendrop {
namespace {

Json ToJson(const Interval& interval) { return {interval.low, interval.high}; }

Json OrNull(const std::optional<double>& value) {
  return value ? Json(*value) : Json();
}

Json OrNull(const std::optional<Interval>& interval) {
  return interval ? ToJson(*interval) : Json();
}

Json ToJson(const std::optional<Difference>& difference, const char* key) {
  if (!difference) return {};
  return {{key, difference->bleu},
          {"interval", ToJson(difference->interval)},
          {"adjusted_interval", ToJson(difference->interval)}};
}

Json ToJson(const SearchOptions& search) {
  Json json;
  search.ForEachRecorded([&json](std::string_view name, auto value) {
    json[std::string(name)] = value;
  });
  return json;
}

Json ToJson(const SystemSettings& settings, const SearchOptions& search) {
  if (!settings.is_ours) return {};
  Json json = ToJson(search);
  TextOptions::ForEachSwitch([&](auto member, const Field& field) {
    json[std::string(field.noun)] = settings.text.*member;
  });
  json["markup"] = kMarkupNames.Name(settings.text.markup);
  json["terms_hash"] = settings.terms_hash;
  json["text_version"] = settings.text_version;
  json["precision"] = settings.precision;
  return json;
}

// Older reports name a precision only in the model's hash.
std::string PrecisionIn(std::string_view hash) {
  for (const char* name : {"int8", "fp16", "bf16"}) {
    if (absl::StrContains(hash, absl::StrCat("-", name))) return name;
  }
  return "fp32";
}

absl::StatusOr<SystemSettings> ParseSettings(const Json& system,
                                             std::string_view hash) {
  SystemSettings settings{.precision = PrecisionIn(hash)};
  if (!system.contains("settings")) return settings;
  if (system["settings"].is_null()) {
    return SystemSettings{.is_ours = false,
                          .version = JsonFields(system).ReadOr<std::string>(
                              "system_version", "")};
  }
  JsonFields fields(system["settings"]);
  TextOptions::ForEachSwitch([&](auto member, const Field& field) {
    settings.text.*member = fields.ReadOr(std::string(field.noun), false);
  });
  fields.Read("markup", kMarkupNames, settings.text.markup);
  fields.Read("terms_hash", settings.terms_hash);
  settings.text_version =
      fields.ReadOr("text_version", settings.IsRaw() ? 0 : 1);
  settings.precision = fields.ReadOr("precision", settings.precision);
  TD_RETURN_IF_ERROR(fields.status());
  return settings;
}

Json ToJson(const FaultExample& example, const EvalOptions& options) {
  const Cell cell = options.CellOf(example.column);
  return {{"kind", kFaultNames.Name(example.kind)},
          {"sentence", example.index},
          {"noise", cell.noise.name},
          {"rate", cell.rate},
          {"variant", example.column % options.variants},
          {"input", example.exchange.input},
          {"output", example.exchange.output},
          {"text", example.text}};
}

Json ToJson(const CellScores& scores) {
  Json errors;
  Json error_intervals;
  for (size_t kind = 0; scores.errors && kind < kErrorKinds; ++kind) {
    errors[ErrorName(kind)] = (*scores.errors)[kind].mean;
    error_intervals[ErrorName(kind)] = OrNull((*scores.errors)[kind].interval);
  }
  return {
      {"noise", scores.cell.noise.name},
      {"rate", scores.cell.rate},
      {"replaced_fraction", scores.replaced_fraction},
      {"bleu", OrNull(scores.bleu)},
      {"bleu_stddev", OrNull(scores.bleu_stddev)},
      {"bleu_interval", OrNull(scores.bleu_interval)},
      {"chrf", OrNull(scores.chrf)},
      {"robust", OrNull(scores.robust)},
      {"consistency", scores.consistency},
      {"difference", ToJson(scores.difference, "bleu")},
      {"errors", errors},
      {"error_intervals", error_intervals},
      {"metric", scores.metric ? Json(scores.metric->mean) : Json()},
      {"metric_interval", OrNull(scores.metric.value_or(Estimate()).interval)},
      {"metric_difference", ToJson(scores.metric_difference, "metric")}};
}

Json ToJson(const FragileSentence& sentence, const EvalOptions& options) {
  const Cell cell = options.CellOf(sentence.column);
  return {{"sentence", sentence.index},
          {"mean_chrf_loss", sentence.loss},
          {"noise", cell.noise.name},
          {"rate", cell.rate},
          {"variant", sentence.column % options.variants},
          {"clean_input", sentence.clean.input},
          {"noisy_input", sentence.noisy.input},
          {"clean_output", sentence.clean.output},
          {"noisy_output", sentence.noisy.output}};
}

Json RegressedJson(const SystemReport& system, const EvalOptions& options) {
  Json list = Json::array();
  for (const RegressedSentence& sentence : system.regressed) {
    Json& json = list.emplace_back(ToJson(sentence, options));
    json["baseline_output"] =
        sentence.baseline_output ? Json(*sentence.baseline_output) : Json();
    json["reference"] = sentence.reference;
  }
  return list;
}

absl::StatusOr<RegressedSentence> ParseRegressed(const Json& json,
                                                 const EvalOptions& options) {
  RegressedSentence sentence;
  std::string noise;
  double rate = 0;
  JsonFields fields(json);
  fields.Read("sentence", sentence.index);
  fields.Read("mean_chrf_loss", sentence.loss);
  fields.Read("noise", noise);
  fields.Read("rate", rate);
  fields.Read("clean_input", sentence.clean.input);
  fields.Read("noisy_input", sentence.noisy.input);
  fields.Read("clean_output", sentence.clean.output);
  fields.Read("noisy_output", sentence.noisy.output);
  fields.Read("reference", sentence.reference);
  if (!fields.Get("baseline_output").is_null())
    fields.Read("baseline_output", sentence.baseline_output.emplace());
  TD_RETURN_IF_ERROR(fields.status());
  const std::vector<Cell> cells = options.Cells();
  sentence.column =
      options.variants *
      (std::ranges::find(cells, Cell{{noise}, rate}) - cells.begin());
  return sentence;
}

Json ToJson(const SystemReport& system, const EvalOptions& options,
            bool is_baseline) {
  Json results = Json::array();
  for (const CellScores& scores : system.results) {
    results.push_back(ToJson(scores));
  }
  Json fragile = Json::array();
  for (const FragileSentence& sentence : system.counts.fragile)
    fragile.push_back(ToJson(sentence, options));
  Json examples = Json::array();
  for (const FaultExample& example : system.examples)
    examples.push_back(ToJson(example, options));
  Json json = {{"name", system.name},
               {"model_hash", system.model_hash},
               {"settings", ToJson(system.settings, options.translate.search)},
               {"system_version", system.settings.version},
               {"from_report", system.from_report},
               {"decoded", system.counts.decoded},
               {"results", results},
               {"fragile_sentences", fragile},
               {"error_examples", examples}};
  if (!is_baseline)
    json["regressed_sentences"] = RegressedJson(system, options);
  json["counts"] = absl::Base64Escape(EncodeCounts(system.counts));
  return json;
}

Json ToJson(const EvalOptions& options) {
  Json noises = Json::array();
  for (const NoiseKind kind : options.noises) {
    noises.push_back(kind.name);
  }
  Json json = {{"noise", noises},
               {"rates", options.rates},
               {"variants", options.variants},
               {"seed", options.seed},
               {"unit", kNoiseUnitNames.Name(options.unit)}};
  json.update(ToJson(options.translate.search));
  json.update(
      Json{{"tokenize", kMetricTokenizerNames.Name(options.bleu.tokenizer)},
           {"lowercase", options.bleu.lowercase},
           {"multi_bleu", options.bleu.multi_bleu},
           {"fragile", options.fragile_sentences},
           {"lists_hash", options.lists_hash}});
  return json;
}

absl::StatusOr<EvalOptions> ParseOptions(const Json& json) {
  EvalOptions options{.noises = {}};
  std::vector<std::string> noises;
  JsonFields fields(json);
  fields.Read("noise", noises);
  fields.Read("rates", options.rates);
  fields.Read("variants", options.variants);
  fields.Read("seed", options.seed);
  fields.Read("unit", kNoiseUnitNames, options.unit);
  SearchOptions::ForEachField([&](auto member, const Field& field) {
    auto& value = options.translate.search.*member;
    value = fields.ReadOr(std::string(field.name), value);
  });
  fields.Read("tokenize", kMetricTokenizerNames, options.bleu.tokenizer);
  fields.Read("lowercase", options.bleu.lowercase);
  fields.Read("multi_bleu", options.bleu.multi_bleu);
  fields.Read("fragile", options.fragile_sentences);
  options.lists_hash = fields.ReadOr<std::string>("lists_hash", "");
  TD_RETURN_IF_ERROR(fields.status());
  for (const std::string& name : noises) {
    TD_ASSIGN_OR_RETURN(options.noises.emplace_back(), NoiseKind::Parse(name));
  }
  TD_RETURN_IF_ERROR(Validate(options));
  return options;
}

// A shard's sentences are known, and pairing relies on all being there.
bool HasEverySentence(const Counts& counts, const Setup& setup) {
  int64_t next = setup.shard.index;
  for (const SentenceCounts& sentence : counts.sentences) {
    if (sentence.index != next || next >= setup.test_set_size) return false;
    if (!setup.metric.empty() && sentence.metric.empty()) return false;
    next += setup.shard.count;
  }
  return next >= setup.test_set_size;
}

absl::StatusOr<SystemCounts> ParseSystem(const Json& json, const Setup& setup) {
  SystemCounts system;
  std::string base64;
  JsonFields fields(json);
  fields.Read("name", system.name);
  fields.Read("model_hash", system.model_hash);
  fields.Read("counts", base64);
  // Older reports do not say, and only "no" is taken on trust.
  system.from_report = fields.ReadOr("from_report", true);
  TD_RETURN_IF_ERROR(fields.status());
  TD_ASSIGN_OR_RETURN(system.settings, ParseSettings(json, system.model_hash));
  std::string bytes;
  if (!absl::Base64Unescape(base64, &bytes)) bytes.clear();
  TD_ASSIGN_OR_RETURN(system.counts, DecodeCounts(bytes, setup.options));
  if (!HasEverySentence(system.counts, setup)) {
    return Invalid("the counts are not those of its shard's sentences");
  }
  for (const Json& entry : json.value("regressed_sentences", Json::array())) {
    TD_ASSIGN_OR_RETURN(system.regressed.emplace_back(),
                        ParseRegressed(entry, setup.options));
  }
  return system;
}

absl::StatusOr<Gates> ParseGates(const Json& report) {
  Gates gates;
  if (!report.contains("verdict") || report["verdict"].is_null()) return gates;
  JsonFields verdict(report["verdict"]);
  const Json& limits = verdict.Get("limits");
  TD_RETURN_IF_ERROR(verdict.status());
  JsonFields fields(limits);
  Gates::ForEachField([&](auto gate, const Field& field) {
    const std::string name(field.name);
    if (limits.contains(name)) fields.Read(name, (gates.*gate).emplace());
  });
  TD_RETURN_IF_ERROR(fields.status());
  return gates;
}

// Whether a reader of version 1, which ignores the keys that it does not know,
// would understand the report rightly.
bool FitsVersionOne(const Report& report) {
  const EvalOptions& options = report.setup.options;
  return SetsOnlyBeam(options.translate.search) && !options.rates.empty() &&
         report.baseline == 0;
}

}  // namespace

Json VerdictJson(const Report& report) {
  if (!report.verdict) return {};
  const Verdict& verdict = *report.verdict;
  Json limits;
  Gates::ForEachField([&](auto gate, const Field& field) {
    if (report.gates.*gate)
      limits[std::string(field.name)] = *(report.gates.*gate);
  });
  Json gates = Json::array();
  for (const Judgement& one : verdict.gates) {
    gates.push_back(
        {{"flag", FlagOf(one.gate)},
         {"system", one.system},
         {"noise", one.cell.noise.name},
         {"rate", one.cell.rate},
         {"result", kGateResultNames.Name(one.result)},
         {"reason", one.reason},
         {"sentences_needed",
          one.sentences_needed > 0 ? Json(one.sentences_needed) : Json()}});
  }
  return {
      {"result", kGateResultNames.Name(verdict.result)},
      {"baseline", verdict.baseline.empty() ? Json() : Json(verdict.baseline)},
      {"notes", verdict.notes},
      {"reason", verdict.reason},
      {"limits", limits},
      {"gates", gates}};
}

std::string ToJsonText(const Report& report) {
  const Setup& setup = report.setup;
  Json json = {
      {"format_version", FitsVersionOne(report) ? 1 : kReportFormatVersion},
      {"verdict", VerdictJson(report)},
      {"signature", setup.Signature()},
      {"sentences", report.sentences},
      {"test_set_hash", setup.test_set_hash},
      {"test_set_size", setup.test_set_size},
      {"references", setup.references},
      {"shard", absl::StrCat(setup.shard.index, "/", setup.shard.count)},
      {"icu_version", setup.icu_version},
      {"options", ToJson(setup.options)},
      {"metric_command", setup.metric},
      {"wrong_language", setup.wrong_language},
      {"warnings", report.warnings},
      {"baseline_index", report.baseline},
      {"systems", Json::array()}};
  for (const SystemReport& system : report.systems) {
    json["systems"].push_back(ToJson(
        system, setup.options, &system == &report.systems[report.baseline]));
  }
  return DumpJson(json, 2) + "\n";
}

absl::StatusOr<Evaluation> ParseReport(std::string_view text) {
  TD_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  TD_RETURN_IF_ERROR(CheckFormatVersion(json, kReportFormatVersion));
  Evaluation evaluation;
  Setup& setup = evaluation.setup;
  std::string shard;
  JsonFields fields(json);
  fields.Read("test_set_hash", setup.test_set_hash);
  fields.Read("test_set_size", setup.test_set_size);
  fields.Read("references", setup.references);
  fields.Read("shard", shard);
  fields.Read("icu_version", setup.icu_version);
  setup.metric = fields.ReadOr<std::string>("metric_command", "");
  setup.wrong_language = fields.ReadOr<std::string>("wrong_language", "");
  evaluation.baseline = fields.ReadOr<size_t>("baseline_index", 0);
  const Json& options = fields.Get("options");
  const Json& systems = fields.Get("systems");
  TD_RETURN_IF_ERROR(fields.status());
  TD_ASSIGN_OR_RETURN(setup.shard, ParseShard(shard));
  TD_ASSIGN_OR_RETURN(setup.options, ParseOptions(options));
  for (const Json& system : systems) {
    TD_ASSIGN_OR_RETURN(evaluation.systems.emplace_back(),
                        ParseSystem(system, setup));
  }
  if (evaluation.systems.empty()) return Invalid("it has no systems");
  if (evaluation.baseline >= evaluation.systems.size())
    return Invalid("its baseline is none of its systems");
  if (evaluation.systems[0].counts.sentences.empty())
    return Invalid("it has no sentences");
  TD_ASSIGN_OR_RETURN(evaluation.gates, ParseGates(json));
  return evaluation;
}

absl::StatusOr<Evaluation> LoadReport(const std::string& path) {
  TD_ASSIGN_OR_RETURN(const auto source, OpenText(path, ""));
  constexpr size_t kMostMib = 1024;
  std::error_code is_no_file;
  const size_t saved = std::filesystem::file_size(path, is_no_file);
  std::string text;
  for (bool more = true; more;) {
    TD_ASSIGN_OR_RETURN(more, source->Read(text));
    if (std::max(text.size(), is_no_file ? 0 : saved) > kMostMib << 20) {
      return Invalid(path, " is larger than the limit of ", kMostMib,
                     " MiB for a report");
    }
  }
  return About(path + " is no usable report of --format json",
               ParseReport(text));
}

}  // namespace tokendrop
