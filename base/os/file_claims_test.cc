#include "base/os/file_claims.h"

#include <cstdlib>

#include "base/os/files.h"
#include "base/os/output_folder.h"
#include "testing/support/temp_folder.h"

namespace tokendrop {
namespace {

// Claims hold for the whole process, so each test has a process of its own.
template <typename Body>
void WithClaims(const Body& body) {
  const auto run = [&body] {
    BeginClaims();
    body();
    std::_Exit(testing::Test::HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST(FileClaimsDeathTest, AnOutputThatWasForgottenCannotBeWritten) {
  const TempFolder folder;
  WithClaims([&] {
    Must(ClaimOutput({"--output", folder / "a"}));
    Must(ClaimOutputFolder({"--state", folder / "state"}));
    Must(WriteFile(folder / "a", ""));
    Must(MakeFolder(folder / "state/inner"));
    EXPECT_ERROR(WriteFile(folder / "ab", ""), "did not claim");
    EXPECT_ERROR(AppendToFile(folder / "state/../b", ""), "did not claim");
    EXPECT_ERROR(MakeFolder(folder / "states"), "did not claim");
    EXPECT_ERROR(OutputFolder::Create(folder / "b"), "did not claim");
    EXPECT_ERROR(Erase(folder.path()), "did not claim");
  });
}

TEST(FileClaimsDeathTest, AnInputThatWasForgottenCannotBeAnOutput) {
  const TempFolder folder;
  const std::string path = folder.Write("a", "mine");
  std::filesystem::create_hard_link(path, folder / "link");
  WithClaims([&] {
    Must(ClaimOutput({"--output", path}));
    EXPECT_ERROR(ReadFile(folder / "link"), "--output would replace the input");
  });
}

TEST(OutputFolderTest, TheNextWriterCompletesTheMovesThatAKillCutShort) {
  const TempFolder folder;
  folder.Write("weights", "moved");
  Must(MakeFolder(folder / ".complete-files"));
  folder.Write(".complete-files/config.json", "left");
  Must(OutputFolder::Create(folder.path()));
  EXPECT_THAT(NamesIn(folder.path()),
              testing::ElementsAre("config.json", "weights"));
}

TEST(OutputFolderTest, HasOneWriterAtATime) {
  const TempFolder folder;
  OutputFolder first = Must(OutputFolder::Create(folder / "out"));
  Must(WriteFile(JoinPath(first.draft(), "a"), "first"));
  EXPECT_ERROR(OutputFolder::Create(folder / "out/"), "another run is using");
  Must(first.Commit());
  EXPECT_EQ(Must(ReadFile(folder / "out/a")), "first");
}

}  // namespace
}  // namespace tokendrop
