#ifndef TOKENDROP_TESTING_SUPPORT_PORTABLE_CHECK_H_
#define TOKENDROP_TESTING_SUPPORT_PORTABLE_CHECK_H_

#include "model/backends/cpu/simd/targets.h"
// After the above, which says which instruction sets there are.
#include <hwy/targets.h>

#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <iostream>
#include <source_location>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "base/random.h"

// For tests of vector code that are plain programs, and so need no library but
// those of the kernels. `./run arm-check` cross-compiles them.
namespace tokendrop::portable {

inline int failures = 0;

inline void Check(bool holds, std::string_view what,
                  std::source_location at = std::source_location::current()) {
  if (holds) return;
  ++failures;
  std::cout << at.file_name() << ":" << at.line() << ": " << what << "\n";
}

// A NaN is near nothing.
inline void CheckNear(
    absl::Span<const float> found, absl::Span<const float> expected,
    double tolerance, std::string_view what,
    std::source_location at = std::source_location::current()) {
  if (found.empty() || found.size() != expected.size())
    return Check(false, absl::StrCat(what, ": the size is wrong"), at);
  for (size_t i = 0; i < found.size(); ++i) {
    if (std::abs(found[i] - expected[i]) <= tolerance) continue;
    return Check(false,
                 absl::StrCat(what, ": value ", i, " is ", found[i],
                              ", and should be ", expected[i]),
                 at);
  }
}

// Uniform from -`bound` to `bound`.
inline std::vector<float> Draw(Random& random, size_t count, double bound = 1) {
  std::vector<float> values(count);
  for (float& x : values)
    x = static_cast<float>(bound * (2 * random.Uniform() - 1));
  return values;
}

// Runs each test with each instruction set that this processor has, or with all
// that were compiled if TOKENDROP_TEST_EVERY_TARGET is set. The result is
// main's.
inline int RunOnEachTarget(std::initializer_list<void (*)()> tests) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment.
  if (std::getenv("TOKENDROP_TEST_EVERY_TARGET") != nullptr)
    hwy::SetSupportedTargetsForTest(HWY_TARGETS);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    std::cout << hwy::TargetName(target) << "\n" << std::flush;
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    for (const auto test : tests) test();
  }
  return failures == 0 ? 0 : 1;
}

}  // namespace tokendrop::portable

#endif  // TOKENDROP_TESTING_SUPPORT_PORTABLE_CHECK_H_
