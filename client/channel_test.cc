#include "client/channel.h"

#include "testing/support/expect.h"
#include "testing/support/temp_folder.h"

namespace tokendrop {
namespace {

// A channel connects at its first call, so nothing is sent here.
TEST(ChannelTest, ATokenLeavesTheMachineOnlyUnderTlsOrByConsent) {
  const TempFolder folder;
  const std::string token = folder.Write("token", "secret\n");
  for (const char* target :
       {"127.0.0.1:1", "localhost:1", "[::1]:1", "dns:///localhost:1",
        "ipv4:127.0.0.1:1,127.0.0.2:1", "unix:/nowhere"}) {
    EXPECT_TRUE(Channel::Create(target, {.token_file = token}).ok()) << target;
  }
  for (const char* target :
       {"192.0.2.1:1", "ipv4:127.0.0.1:1,192.0.2.1:1", "localhost.invalid:1",
        "127.0.0.1.invalid:1", "dns://192.0.2.1/localhost:1"}) {
    SCOPED_TRACE(target);
    EXPECT_ERROR(Channel::Create(target, {.token_file = token}),
                 "in the clear");
    for (const ConnectionOptions& options : {
             ConnectionOptions{},
             {.tls = true, .token_file = token},
             {.token_file = token, .allow_plaintext = true},
         }) {
      EXPECT_TRUE(Channel::Create(target, options).ok());
    }
  }
}

}  // namespace
}  // namespace tokendrop
