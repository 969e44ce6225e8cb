#include "base/json_fields.h"

namespace tokendrop {
namespace {

// Copying, comparing and printing a value all recurse, and an ordered object
// takes quadratic time to build, so both limits are checked on the text.
absl::Status CheckLimits(std::string_view text) {
  std::vector<int> keys = {0};  // For each open object or array.
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      if (std::ssize(keys) > kMaxNesting) {
        return Invalid("JSON is nested deeper than the limit of ", kMaxNesting,
                       " levels");
      }
      keys.push_back(0);
    } else if ((c == ']' || c == '}') && keys.size() > 1) {
      keys.pop_back();
    } else if (c == ':' && ++keys.back() > kMaxKeys) {
      return Invalid("a JSON object has more than the limit of ", kMaxKeys,
                     " keys");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Json> ParseJson(std::string_view text) {
  TD_RETURN_IF_ERROR(CheckLimits(text));
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    // The message starts with the library's own "[json.exception.…] ".
    const std::string_view what = error.what();
    return Invalid("not valid JSON: ", what.substr(what.find(' ') + 1, 200));
  }
}

std::string DumpJson(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

absl::Status CheckFormatVersion(const Json& json, int newest) {
  JsonFields fields(json);
  int version = 0;
  fields.Read("format_version", version);
  TD_RETURN_IF_ERROR(fields.status());
  if (version > newest) {
    return Invalid("format_version ", version, " is newer than this program's ",
                   newest, "; upgrade tokendrop");
  }
  return CheckRange("format_version", version, 1, newest);
}

const Json& JsonFields::Get(const std::string& key) {
  static const auto* const kNull = new Json();
  const auto found = object_->find(key);
  if (found != object_->end()) return *found;
  status_.Update(Invalid("'", key, "' is missing"));
  return *kNull;
}

}  // namespace tokendrop
