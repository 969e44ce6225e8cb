#ifndef TOKENDROP_BASE_JSON_FIELDS_H_
#define TOKENDROP_BASE_JSON_FIELDS_H_

#include <cstddef>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/names.h"
#include "base/status.h"

namespace tokendrop {

// Keeps keys in the order written, for files that people read.
using Json = nlohmann::ordered_json;

inline constexpr int kMaxNesting = 64;
inline constexpr int kMaxKeys = 20000;

// Parses JSON from outside, within the two limits above.
absl::StatusOr<Json> ParseJson(std::string_view text);

// Serialises with `indent` spaces, or on one line if it is negative. Bytes that
// are not UTF-8, as a file name may hold, become U+FFFD.
std::string DumpJson(const Json& json, int indent = -1);

// Refuses a "format_version" that is missing or above `newest`.
absl::Status CheckFormatVersion(const Json& json, int newest);

// Reads the fields of an object with their types checked. Keeps the first
// error, so a run of reads needs one check of `status()`.
class JsonFields {
 public:
  explicit JsonFields(const Json& object) : object_(&object) {}

  // T is bool, a number, std::string, or a std::vector of those.
  template <typename T>
  void Read(const std::string& key, T& value) {
    const Json& field = Get(key);
    if (status_.ok() && !Convert(field, value)) {
      status_ = Invalid("'", key, "' has the wrong type or is out of range");
    }
  }

  template <typename Enum, size_t N>
  void Read(const std::string& key, const EnumNames<Enum, N>& names,
            Enum& value) {
    std::string name;
    Read(key, name);
    const absl::StatusOr<Enum> parsed = names.Parse(name);
    status_.Update(parsed.status());
    if (parsed.ok()) value = *parsed;
  }

  // Gives `usual` for a field that is missing or null.
  template <typename T>
  T ReadOr(const std::string& key, T usual) {
    if (object_->contains(key) && !(*object_)[key].is_null()) Read(key, usual);
    return usual;
  }

  // The field, or null and an error if it is missing.
  const Json& Get(const std::string& key);

  const absl::Status& status() const { return status_; }

 private:
  template <typename T>
  static bool Convert(const Json& field, T& value) {
    bool fits = false;
    if constexpr (std::is_same_v<T, bool>) {
      fits = field.is_boolean();
    } else if constexpr (std::is_integral_v<T>) {
      fits = field.is_number_unsigned()
                 ? std::in_range<T>(field.get<uint64_t>())
                 : field.is_number_integer() &&
                       std::in_range<T>(field.get<int64_t>());
    } else if constexpr (std::is_floating_point_v<T>) {
      fits = field.is_number();
    } else {
      fits = field.is_string();
    }
    if (fits) field.get_to(value);
    return fits;
  }

  template <typename T>
  static bool Convert(const Json& field, std::vector<T>& values) {
    if (!field.is_array()) return false;
    values.clear();
    for (const Json& element : field) {
      if (!Convert(element, values.emplace_back())) return false;
    }
    return true;
  }

  const Json* object_;
  absl::Status status_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_JSON_FIELDS_H_
