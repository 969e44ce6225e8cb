#ifndef TOKENDROP_TESTING_SUPPORT_INSTRUCTION_SETS_H_
#define TOKENDROP_TESTING_SUPPORT_INSTRUCTION_SETS_H_

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>

namespace tokendrop {

// Runs with the instruction set that is its parameter. Instantiate it with
// hwy::SupportedAndGeneratedTargets().
class InstructionSetTest : public ::testing::TestWithParam<int64_t> {
 protected:
  // A set that simd/targets.h leaves out falls back to a worse one.
  InstructionSetTest() {
    UseInstructions(hwy::SupportedTargets() & ~(GetParam() - 1));
  }
  ~InstructionSetTest() override { UseInstructions(0); }

  // 0 is all that this CPU has.
  static void UseInstructions(int64_t targets) {
    hwy::SetSupportedTargetsForTest(targets);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  }
};

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_INSTRUCTION_SETS_H_
