#ifndef TOKENDROP_TESTING_SUPPORT_TEMP_FOLDER_H_
#define TOKENDROP_TESTING_SUPPORT_TEMP_FOLDER_H_

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/os/files.h"
#include "testing/support/expect.h"

namespace tokendrop {

// A new folder, removed with its contents at the end of the scope.
class TempFolder {
 public:
  TempFolder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error(path_);
  }
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder() { std::filesystem::remove_all(path_); }

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const {
    return JoinPath(path_, name);
  }

  // Returns the file's path.
  std::string Write(std::string_view name, std::string_view bytes) const {
    Must(WriteFile(*this / name, bytes));
    return *this / name;
  }

 private:
  std::string path_ = JoinPath(::testing::TempDir(), "tokendrop-XXXXXX");
};

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_TEMP_FOLDER_H_
