#include "flags/option_flags.h"

#include "absl/strings/str_replace.h"

namespace tokendrop {
namespace {

constexpr std::string_view kRaw = "--raw";

std::string Dashed(std::string_view start, std::string_view name) {
  return absl::StrCat(start, absl::StrReplaceAll(name, {{"_", "-"}}));
}

// The flag that takes a switch from its default.
std::string FlagOf(bool TextOptions::* member, const Field& field) {
  return Dashed(TextOptions().*member ? "--no-" : "--", field.noun);
}

}  // namespace

void AddSearchFlags(CLI::App& app, SearchOptions& search) {
  SearchOptions::ForEachField([&](auto member, const Field& field) {
    app.add_option(Dashed("--", field.name), search.*member,
                   std::string(field.help))
        ->group("Search");
  });
}

void AddTextSwitches(CLI::App& app) {
  const auto add = [&app](std::string_view flag, std::string_view help) {
    app.add_flag(std::string(flag))
        ->description(std::string(help))
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->group("Text");
  };
  TextOptions::ForEachSwitch([&](auto member, const Field& field) {
    add(FlagOf(member, field), field.help);
  });
  add(kRaw, "All of these; each holds for the system before it, or for all");
}

std::vector<std::string> TextSwitches() {
  std::vector<std::string> flags;
  TextOptions::ForEachSwitch([&](auto member, const Field& field) {
    flags.push_back(FlagOf(member, field));
  });
  flags.emplace_back(kRaw);
  return flags;
}

void ApplyTextSwitch(std::string_view flag, TextOptions& text) {
  if (flag == kRaw) text.MakeRaw();
  TextOptions::ForEachSwitch([&](auto member, const Field& field) {
    if (flag == FlagOf(member, field)) text.*member = !(TextOptions().*member);
  });
}

}  // namespace tokendrop
