#ifndef TOKENDROP_CLIENT_SYSTEMS_SECRETS_H_
#define TOKENDROP_CLIENT_SYSTEMS_SECRETS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/systems/open_system.h"

// Decides whose each key and token is. This is the only way for one to get into
// a SystemSpec, and a system is opened from its own spec alone.
namespace tokendrop {

// An engine takes a key, and a server a token.
enum class Secret : uint8_t { kKey, kToken };

struct GivenSecret {
  std::string file;

  // The system that was typed last before it, if both were typed.
  std::optional<size_t> follows;

  // If it is from a config file, the engines or servers that stand beside it
  // there. A section or the command line may have replaced them.
  std::vector<std::string> beside;
};

// The URL or target in a flag's value, without its label and its model.
std::string AddressIn(const std::string& value);

// A secret that follows a system of its kind is that system's. Any other must
// be the only one, with only one address that it could be for; else this fails.
// A server has one token, which so goes to all of its models.
absl::Status HandOut(Secret kind, const std::vector<GivenSecret>& given,
                     std::vector<SystemSpec>& specs);

}  // namespace tokendrop

#endif  // TOKENDROP_CLIENT_SYSTEMS_SECRETS_H_
