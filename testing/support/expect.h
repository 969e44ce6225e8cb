#ifndef TOKENDROP_TESTING_SUPPORT_EXPECT_H_
#define TOKENDROP_TESTING_SUPPORT_EXPECT_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace tokendrop {

// An error fails the test, which reports what is thrown.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

// "CODE: message", or "OK".
inline std::string Outcome(const absl::Status& status) {
  return status.ToString(absl::StatusToStringMode::kWithNoExtraData);
}

template <typename T>
std::string Outcome(const absl::StatusOr<T>& result) {
  return Outcome(result.status());
}

}  // namespace tokendrop

#define EXPECT_ERROR(result, words) \
  EXPECT_THAT(::tokendrop::Outcome(result), ::testing::HasSubstr(words))

#endif  // TOKENDROP_TESTING_SUPPORT_EXPECT_H_
