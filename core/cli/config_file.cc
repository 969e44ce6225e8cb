#include "core/cli/config_file.h"

#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tokendrop {
namespace {

constexpr std::streamsize kMaxBytes = 1 << 20;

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

std::vector<CLI::ConfigItem> ItemsOf(const toml::table& file) {
  std::vector<CLI::ConfigItem> items;
  for (const auto& [key, value] : file) {
    if (!value.is_table()) {
      items.push_back(ItemOf({}, key.str(), value));
      continue;
    }
    for (const auto& [inner_key, inner] : *value.as_table()) {
      items.push_back(ItemOf({std::string(key.str())}, inner_key.str(), inner));
    }
  }
  return items;
}

class SubcommandConfig final : public CLI::ConfigTOML {
 public:
  explicit SubcommandConfig(const CLI::App& app) : app_(&app) {}

  std::vector<CLI::ConfigItem> from_config(std::istream& input) const override {
    std::vector<CLI::ConfigItem> items = ItemsOf(Parse(input));
    if (app_->get_subcommands().empty()) return items;
    const std::string& running = app_->get_subcommands().front()->get_name();
    // The first value of a key counts, and a section's should.
    std::ranges::stable_partition(items, [](const CLI::ConfigItem& item) {
      return !item.parents.empty();
    });
    for (CLI::ConfigItem& item : items) {
      if (item.parents.empty()) item.parents = {running};
    }
    std::erase_if(items, [&](const CLI::ConfigItem& item) {
      return item.parents[0] != running &&
             app_->get_subcommand_no_throw(item.parents[0]) != nullptr;
    });
    return items;
  }

 private:
  const CLI::App* app_;
};

}  // namespace

std::shared_ptr<CLI::Config> NewConfigReader(const CLI::App& app) {
  return std::make_shared<SubcommandConfig>(app);
}

}  // namespace tokendrop
