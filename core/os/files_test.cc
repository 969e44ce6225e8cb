#include "core/os/files.h"

#include "testing/support/temp_folder.h"

namespace tokendrop {
namespace {

TEST(FilesTest, OutputReplacesTheOldFileOnlyAtCommit) {
  const TempFolder folder;
  const std::string path = folder.Write("a", "old");
  {
    OutputFile abandoned = Must(OutputFile::Create(path));
    Must(abandoned.Write("half"));
  }
  EXPECT_EQ(Must(ReadFile(path)), "old");
  EXPECT_FALSE(PathExists(path + ".partial"));

  std::filesystem::create_symlink(path, folder / "link");
  Must(WriteFile(folder / "link", "new"));
  EXPECT_EQ(Must(ReadFile(path)), "new");
}

TEST(FilesTest, WriteErrorsNameThePath) {
  const TempFolder folder;
  EXPECT_ERROR(OutputFile::Create(folder / "no/a"), "no/a: No such file");
  EXPECT_ERROR(OutputFile::Create(folder.path()), "Is a directory");
  EXPECT_ERROR(WriteFile("/dev/full", "a"), "INTERNAL: cannot write /dev/full");
}

TEST(FilesTest, AFolderHasOneUserAtATime) {
  const TempFolder folder;
  {
    const Descriptor lock = Must(LockFolder(folder.path()));
    EXPECT_ERROR(LockFolder(folder.path()), "another run is using");
  }
  EXPECT_TRUE(LockFolder(folder.path()).ok());
}

}  // namespace
}  // namespace tokendrop
