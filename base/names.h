#ifndef TOKENDROP_BASE_NAMES_H_
#define TOKENDROP_BASE_NAMES_H_

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"

namespace tokendrop {

template <typename Names>
absl::Status UnknownName(std::string_view noun, std::string_view name,
                         const Names& known) {
  return Invalid("unknown ", noun, " '", name, "'; choose from ",
                 absl::StrJoin(known, ", "));
}

// How users and files spell the values of an enum that counts from zero.
template <typename Enum, size_t N>
struct EnumNames {
  std::string_view noun;  // For errors.
  std::array<std::string_view, N> names;

  std::string Name(Enum value) const {
    return std::string(names[static_cast<size_t>(value)]);
  }

  absl::StatusOr<Enum> Parse(std::string_view name) const {
    for (size_t i = 0; i < N; ++i) {
      if (names[i] == name) return static_cast<Enum>(i);
    }
    return UnknownName(noun, name, names);
  }
};

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_NAMES_H_
