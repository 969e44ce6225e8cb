#include "client/retries.h"

#include "api/errors.h"
#include "api/retry_delay.h"
#include "base/json_fields.h"
#include "base/os/files.h"
#include "testing/support/expect.h"

namespace tokendrop {
namespace {

absl::Status ErrorOf(const Json& attempt) {
  const std::string message = attempt.value("message", "");
  if (attempt.contains("delay")) {
    return WithRetryDelay(QueueFull(message),
                          absl::Seconds(attempt["delay"].get<double>()));
  }
  auto code = absl::StatusCode::kCancelled;
  while (code < absl::StatusCode::kUnauthenticated &&
         attempt["code"] != absl::StatusCodeToString(code))
    code = static_cast<absl::StatusCode>(static_cast<int>(code) + 1);
  return {code, message};
}

TEST(RetriesTest, KeepsToTheCasesThatItSharesWithPython) {
  const Json cases = Must(ParseJson(Must(
      ReadFile(TOKENDROP_SOURCE_DIR "/testing/support/client_cases.json"))));
  ASSERT_FALSE(cases["retries"].empty());
  for (const auto& [name, c] : cases["retries"].items()) {
    SCOPED_TRACE(name);
    absl::Time now = absl::UnixEpoch();
    Retries retries(now + absl::Seconds(c.value("timeout", 1e9)),
                    absl::Seconds(c.value("retry_for", 30.0)));
    for (const Json& attempt : c["attempts"]) {
      now += absl::Seconds(attempt.value("takes", 0.0));
      const std::optional<absl::Duration> pause =
          retries.PauseAfter(ErrorOf(attempt), c.value("has_answered", true),
                             now, c.value("chance", 0.0));
      ASSERT_EQ(pause.has_value(), !attempt["pause"].is_null());
      if (!pause) break;
      EXPECT_NEAR(absl::ToDoubleSeconds(*pause), attempt["pause"].get<double>(),
                  1e-6);
      now += *pause;
    }
  }
}

}  // namespace
}  // namespace tokendrop
