#include "api/errors.h"

#include <string>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace tokendrop {
namespace {

constexpr std::string_view kQueueFull = "tokendrop/queue-full";
constexpr std::string_view kTooMuchAtOnce = "tokendrop/too-much-at-once";
constexpr std::string_view kTextNumber = "tokendrop/text-number";

absl::Status With(absl::Status status, std::string_view type,
                  std::string_view value = "") {
  status.SetPayload(type, absl::Cord(value));
  return status;
}

}  // namespace

absl::Status QueueFull(std::string_view message) {
  return With(absl::ResourceExhaustedError(message), kQueueFull);
}

bool IsQueueFull(const absl::Status& status) {
  return status.GetPayload(kQueueFull).has_value();
}

absl::Status TooMuchAtOnce(std::string_view message) {
  return With(absl::InvalidArgumentError(message), kTooMuchAtOnce);
}

bool IsTooMuchAtOnce(const absl::Status& status) {
  return status.GetPayload(kTooMuchAtOnce).has_value();
}

absl::Status WithTextNumber(absl::Status status, int64_t number) {
  return With(std::move(status), kTextNumber, absl::StrCat(number));
}

std::optional<int64_t> TextNumberOf(const absl::Status& status) {
  const std::string digits(
      status.GetPayload(kTextNumber).value_or(absl::Cord()));
  int number = 0;
  if (!absl::SimpleAtoi(digits, &number)) return std::nullopt;
  return number;
}

absl::Status Renumber(const absl::Status& status, int64_t before,
                      std::string_view unit) {
  const std::optional<int64_t> number = TextNumberOf(status);
  if (!number) return status;
  const std::string_view rest =
      absl::StripPrefix(status.message(), absl::StrCat("text ", *number));
  return WithTextNumber(
      {status.code(), absl::StrCat(unit, " ", before + *number, rest)},
      before + *number);
}

}  // namespace tokendrop
