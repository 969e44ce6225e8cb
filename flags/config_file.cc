#include "flags/config_file.h"

#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "flags/file_flags.h"

namespace tokendrop {
namespace {

constexpr std::streamsize kMaxBytes = 1 << 20;
constexpr int kMaxDots = 10'000;

// "--seed" if line `number` of `text` sets that key, and else empty.
std::string FlagIn(std::string_view text, size_t number) {
  const std::vector<std::string_view> lines = absl::StrSplit(text, '\n');
  if (number == 0 || number > lines.size()) return "";
  const std::string_view line = lines[number - 1];
  const size_t equals = line.find('=');
  if (equals == std::string_view::npos) return "";
  return absl::StrCat("--", absl::StripAsciiWhitespace(line.substr(0, equals)));
}

toml::table Parse(std::istream& input) {
  std::string text(kMaxBytes + 1, '\0');
  text.resize(input.read(text.data(), kMaxBytes + 1).gcount());
  if (std::ssize(text) > kMaxBytes) {
    throw CLI::ConfigError("it is larger than the limit of 1 MiB");
  }
  // Each dot in a key nests a table, and the parser recurses through those.
  if (std::ranges::count(text, '.') > kMaxDots) {
    throw CLI::ConfigError(
        absl::StrCat("it has more than the limit of ", kMaxDots, " dots"));
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const size_t line = error.source().begin.line;
    const std::string flag = FlagIn(text, line);
    throw CLI::ConfigError(absl::StrCat(
        "line ", line, " is not valid TOML: ", error.description(),
        flag.empty() ? ""
                     : absl::StrCat("; give ", flag,
                                    " one value, with text in quotes")));
  }
}

// `value` as it would be typed after its flag.
std::string Spell(const toml::node& value) {
  if (value.is_string()) return value.as_string()->get();
  if (value.is_integer()) return absl::StrCat(value.as_integer()->get());
  if (value.is_floating_point()) {
    std::array<char, 32> text{};
    return {text.data(), std::to_chars(text.data(), text.data() + text.size(),
                                       value.as_floating_point()->get())
                             .ptr};
  }
  if (!value.is_value()) {
    throw CLI::ConfigError(
        absl::StrCat("line ", value.source().begin.line,
                     " has a list or a table in a list, which no flag takes"));
  }
  std::ostringstream text;
  text << toml::node_view(value);
  return text.str();
}

CLI::ConfigItem ItemOf(std::vector<std::string> parents, std::string_view key,
                       const toml::node& value) {
  CLI::ConfigItem item{.parents = std::move(parents), .name = std::string(key)};
  if (value.is_table()) {
    throw CLI::ConfigError::Extras(item.fullname());
  }
  if (!value.is_array()) {
    item.inputs = {Spell(value)};
    return item;
  }
  for (const toml::node& element : *value.as_array()) {
    item.inputs.push_back(Spell(element));
  }
  return item;
}

// CLI11 would take an empty value as true for a switch, and an empty list as no
// file. Either may turn a guard off.
void RefuseNothing(const CLI::App& app, const CLI::ConfigItem& item) {
  const CLI::Option* flag = app.get_option_no_throw("--" + item.name);
  if (flag == nullptr) return;
  const bool is_switch = flag->get_expected_min() == 0;
  const bool is_one_file =
      flag->get_type_name() == "FILE" && flag->get_expected_max() == 1;
  if (item.inputs.empty() ? is_switch || is_one_file
                          : is_switch && item.inputs[0].empty()) {
    throw CLI::ValidationError(
        flag->get_name(),
        "the value is empty; give one, or leave the flag out");
  }
}

std::vector<ConfigTable> TablesOf(const toml::node& list) {
  std::vector<ConfigTable> tables;
  for (const toml::node& element : *list.as_array()) {
    ConfigTable& table = tables.emplace_back();
    table.line = element.source().begin.line;
    for (const auto& [key, value] : *element.as_table())
      table.items.push_back(ItemOf({}, key.str(), value));
  }
  return tables;
}

// From every section and table, whichever subcommand it is for.
void AppendValuesOf(const std::string& key, const toml::table& file,
                    std::vector<std::string>& values) {
  for (std::vector pending = {&file}; !pending.empty();) {
    const toml::table& table = *pending.back();
    pending.pop_back();
    for (const auto& [name, value] : table) {
      std::vector elements = {&value};
      if (const toml::array* list = value.as_array()) {
        for (const toml::node& element : *list) elements.push_back(&element);
      }
      for (const toml::node* element : elements) {
        if (element->is_table()) pending.push_back(element->as_table());
        if (element->is_string() && name.str() == key)
          values.push_back(Spell(*element));
      }
    }
  }
}

class SubcommandConfig final : public CLI::ConfigTOML {
 public:
  explicit SubcommandConfig(const CLI::App& app) : app_(&app) {}

  void AddTables(const CLI::App& command, const std::string& name,
                 std::vector<ConfigTable>& tables) {
    tables_[{&command, name}] = &tables;
  }

  std::vector<std::string> ValuesBeside(
      const std::string& flag, const std::vector<std::string>& others) const {
    std::vector<std::string> in_section;
    std::vector<std::string> outside;
    bool is_in_section = false;
    for (size_t i = 0; i < items_.size(); ++i) {
      const std::string name = "--" + items_[i].name;
      if (name == flag && i < items_in_sections_) is_in_section = true;
      if (std::ranges::count(others, name) == 0) continue;
      std::ranges::copy(
          items_[i].inputs,
          std::back_inserter(i < items_in_sections_ ? in_section : outside));
    }
    if (is_in_section && !in_section.empty()) return in_section;
    if (!outside.empty()) return outside;
    std::vector<std::string> anywhere;
    for (const std::string& other : others)
      AppendValuesOf(other.substr(2), file_, anywhere);
    return anywhere;
  }

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    const toml::table& file = file_ = Parse(input);
    const CLI::App* running = app_;
    std::vector<std::string> own;
    if (!app_->get_subcommands().empty()) {
      running = app_->get_subcommands().front();
      own = {running->get_name()};
    }
    items_.clear();
    // The first value of a key counts, and a section's should.
    for (const auto& [key, value] : file) {
      if (!value.is_table()) continue;
      const std::string section(key.str());
      if (tables_.contains({running, section}))
        Add(*running, {}, section, value);
      const CLI::App* command = app_->get_subcommand_no_throw(section);
      if (running != app_ && command != nullptr && command != running) continue;
      for (const auto& [inner_key, inner] : *value.as_table())
        Add(*running, {section}, inner_key.str(), inner);
    }
    items_in_sections_ = items_.size();
    for (const auto& [key, value] : file) {
      if (!value.is_table()) Add(*running, own, key.str(), value);
    }
    return items_;
  }

 private:
  void Add(const CLI::App& running, std::vector<std::string> parents,
           std::string_view key, const toml::node& value) const {
    const auto tables = tables_.find({&running, std::string(key)});
    const bool is_ours =
        parents.empty() || parents.front() == running.get_name();
    if (tables == tables_.end() || !is_ours) {
      if (value.is_array_of_tables())
        throw CLI::ConfigError(absl::StrCat("line ", value.source().begin.line,
                                            ": this command takes no [[", key,
                                            "]] tables"));
      items_.push_back(ItemOf(std::move(parents), key, value));
      RefuseNothing(running, items_.back());
    } else if (!value.is_array_of_tables()) {
      throw CLI::ConfigError(absl::StrCat(
          "line ", value.source().begin.line, ": each ", key,
          " needs a table that starts with [[", key, "]], in two brackets"));
    } else if (tables->second->empty()) {
      *tables->second = TablesOf(value);
    }
  }

  const CLI::App* app_;
  std::map<std::pair<const CLI::App*, std::string>, std::vector<ConfigTable>*>
      tables_;
  mutable toml::table file_;                    // The one last read.
  mutable std::vector<CLI::ConfigItem> items_;  // Of `file_`.
  mutable size_t items_in_sections_ = 0;        // They come first.
};

class TableConfig final : public CLI::ConfigTOML {
 public:
  explicit TableConfig(const ConfigTable& table) : items_(table.items) {}

  std::vector<CLI::ConfigItem> from_config(
      std::istream& /*input*/) const override {
    return items_;
  }

 private:
  std::vector<CLI::ConfigItem> items_;
};

}  // namespace

std::shared_ptr<CLI::Config> NewConfigReader(const CLI::App& app) {
  return std::make_shared<SubcommandConfig>(app);
}

void AddConfigTables(CLI::App& command, const std::string& name,
                     std::vector<ConfigTable>& tables) {
  // A subcommand shares its program's reader.
  auto* reader =
      dynamic_cast<SubcommandConfig*>(command.get_config_formatter().get());
  ABSL_CHECK(reader != nullptr);
  reader->AddTables(command, name, tables);
}

absl::Status ParseTable(const ConfigTable& table, CLI::App& app) {
  app.set_help_flag();
  for (const CLI::ConfigItem& item : table.items) {
    if (app.get_option_no_throw("--" + item.name) == nullptr)
      return Invalid("it takes no key named ", item.name);
  }
  app.config_formatter(std::make_shared<TableConfig>(table));
  try {
    for (const CLI::ConfigItem& item : table.items) RefuseNothing(app, item);
    std::istringstream unused;
    app.parse_from_stream(unused);
  } catch (const CLI::ParseError& error) {
    return Invalid(error.what());
  }
  return ClaimFilesOfFlags(app);
}

std::vector<std::string> ValuesBeside(const CLI::App& command,
                                      const std::string& flag,
                                      const std::vector<std::string>& others) {
  const auto* reader = dynamic_cast<const SubcommandConfig*>(
      command.get_config_formatter().get());
  if (reader == nullptr || IsTyped(command, flag)) return {};
  return reader->ValuesBeside(flag, others);
}

bool IsTyped(const CLI::App& command, const std::string& flag) {
  return std::ranges::count(command.parse_order(),
                            command.get_option_no_throw(flag)) > 0;
}

}  // namespace tokendrop
