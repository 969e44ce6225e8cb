#include "train/ranks/own_cards.h"

#include <utility>
#include <vector>

#include "testing/support/expect.h"

namespace tokendrop {
namespace {

// The last rank, after ranks that have the cards `others`.
class LastRank final : public Ranks {
 public:
  explicit LastRank(std::vector<gpu::CardId> others)
      : others_(std::move(others)) {}

  int rank() const override { return size() - 1; }
  int size() const override { return static_cast<int>(others_.size()) + 1; }

  absl::Status Sum(float* values, size_t /*count*/,
                   Device /*device*/) override {
    for (const gpu::CardId& id : others_) {
      for (const uint8_t byte : id) *values++ += static_cast<float>(byte);
    }
    return absl::OkStatus();
  }

 private:
  std::vector<gpu::CardId> others_;
};

TEST(OwnCardsTest, ARankMayNotShareItsGpu) {
  LastRank ranks({{255, 1}, {255, 2}});
  EXPECT_EQ(Outcome(CheckOwnCards({255, 3}, ranks)), "OK");
  EXPECT_ERROR(CheckOwnCards({255, 1}, ranks), "rank 0 has the same GPU");
  EXPECT_ERROR(CheckOwnCards({255, 2}, ranks), "rank 1 has the same GPU");
}

}  // namespace
}  // namespace tokendrop
