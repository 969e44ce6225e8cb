#include "model/beam.h"

#include "testing/expect.h"

namespace tokendrop {
namespace {

TEST(BeamTest, NeitherNothingNorASpaceAloneIsATranslation) {
  Beam beam(1, 10, {.end = 0, .space = 4});
  const std::vector<std::vector<Candidate>> steps = {
      {{0, -0.1F}, {4, -3}}, {{0, -0.1F}, {5, -3}}, {{0, -0.1F}, {5, -3}}};
  for (const std::vector<Candidate>& candidates : steps) {
    ASSERT_EQ(beam.live(), 1);
    beam.Advance(candidates, 2);
  }
  EXPECT_EQ(beam.live(), 0);
  EXPECT_EQ(beam.best().ids, (std::vector<TokenId>{4, 5}));
  EXPECT_FLOAT_EQ(beam.best().score(), -6.1F / 3);
}

}  // namespace
}  // namespace tokendrop
