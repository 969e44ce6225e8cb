#include "base/os/labelled_path.h"

#include <filesystem>
#include <system_error>

#include "base/os/files.h"

namespace tokendrop {

Labelled SplitLabel(const std::string& text) {
  const size_t end = text.find_first_of("=:/");
  if (end == std::string::npos || text[end] != '=' || PathExists(text)) {
    return {.value = text};
  }
  return {.label = text.substr(0, end), .value = text.substr(end + 1)};
}

std::string BaseName(const std::string& path) {
  std::error_code error;
  const std::filesystem::path full =
      std::filesystem::absolute(path, error).lexically_normal();
  return (full.has_filename() ? full : full.parent_path()).filename();
}

}  // namespace tokendrop
