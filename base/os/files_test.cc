#include "base/os/files.h"

#include "testing/support/temp_folder.h"

namespace tokendrop {
namespace {

int64_t FilesIn(const TempFolder& folder) {
  return std::ranges::distance(
      std::filesystem::directory_iterator(folder.path()));
}

TEST(FilesTest, OutputReplacesTheOldFileOnlyAtCommit) {
  const TempFolder folder;
  const std::string path = folder.Write("a", "old");
  {
    OutputFile abandoned = Must(OutputFile::Create(path));
    Must(abandoned.Write("half"));
  }
  EXPECT_EQ(Must(ReadFile(path)), "old");
  EXPECT_EQ(FilesIn(folder), 1);

  std::filesystem::create_symlink(path, folder / "link");
  Must(WriteFile(folder / "link", "new"));
  EXPECT_EQ(Must(ReadFile(path)), "new");
}

TEST(FilesTest, TwoWritersOfOnePathDoNotMix) {
  const TempFolder folder;
  const std::string path = folder / std::string(255, 'a');
  OutputFile first = Must(OutputFile::Create(path));
  Must(first.Write("the first"));
  OutputFile second = Must(OutputFile::Create(path));
  Must(second.Write("second"));
  Must(first.Commit());
  EXPECT_EQ(Must(ReadFile(path)), "the first");
  Must(second.Commit());
  EXPECT_EQ(Must(ReadFile(path)), "second");
  EXPECT_EQ(FilesIn(folder), 1);
  EXPECT_ERROR(OutputFile::Create(path + "a"), "File name too long");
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
