#include "client/systems/secrets.h"

#include <algorithm>
#include <set>

#include "base/os/labelled_path.h"
#include "base/status.h"

namespace tokendrop {
namespace {

bool Takes(const SystemSpec& spec, Secret kind) {
  return kind == Secret::kKey ? spec.IsBehindHttp()
                              : spec.kind == SystemSpec::Kind::kServer;
}

std::string& FileOf(SystemSpec& spec, Secret kind) {
  return kind == Secret::kKey ? spec.http.api_key_file
                              : spec.connection.token_file;
}

// It shows no address, as a URL may hold a password.
absl::Status Doubt(Secret kind, const GivenSecret& secret) {
  const bool is_key = kind == Secret::kKey;
  return Invalid(
      "it is not clear which ", is_key ? "engine" : "server",
      is_key ? " --api-key-file " : " --token-file ", secret.file,
      " is for; write each ",
      is_key ? "key after its own engine" : "token after its own --server",
      ", or give each a [[system]] table in the --config file");
}

void GiveToAllAt(const std::string& address, Secret kind,
                 const std::string& file, std::vector<SystemSpec>& specs) {
  for (SystemSpec& spec : specs) {
    if (Takes(spec, kind) && FileOf(spec, kind).empty() &&
        AddressIn(spec.text) == address) {
      FileOf(spec, kind) = file;
    }
  }
}

// For a secret that follows no system of its kind.
absl::Status GiveToTheOnlyAddress(Secret kind, const GivenSecret& secret,
                                  std::vector<SystemSpec>& specs) {
  std::set<std::string> addresses;
  for (const std::string& value : secret.beside)
    addresses.insert(AddressIn(value));
  for (SystemSpec& spec : specs) {
    if (!secret.beside.empty() || !Takes(spec, kind)) continue;
    if (!FileOf(spec, kind).empty()) return Doubt(kind, secret);
    addresses.insert(AddressIn(spec.text));
  }
  if (addresses.size() != 1) return Doubt(kind, secret);
  GiveToAllAt(*addresses.begin(), kind, secret.file, specs);
  return absl::OkStatus();
}

}  // namespace

std::string AddressIn(const std::string& value) {
  std::string address = SplitLabel(value).value;
  address = address.substr(0, address.find('#'));
  while (address.ends_with('/')) address.pop_back();
  return address;
}

absl::Status HandOut(Secret kind, const std::vector<GivenSecret>& given,
                     std::vector<SystemSpec>& specs) {
  if (std::ranges::none_of(
          specs, [kind](const SystemSpec& spec) { return Takes(spec, kind); }))
    return absl::OkStatus();
  std::vector<size_t> owners;
  for (const GivenSecret& secret : given) {
    if (!secret.follows || !Takes(specs[*secret.follows], kind)) {
      return given.size() == 1 ? GiveToTheOnlyAddress(kind, secret, specs)
                               : Doubt(kind, secret);
    }
    std::string& file = FileOf(specs[*secret.follows], kind);
    if (!file.empty()) return Doubt(kind, secret);
    file = secret.file;
    owners.push_back(*secret.follows);
  }
  if (kind == Secret::kKey) return absl::OkStatus();
  for (const size_t i : owners)
    GiveToAllAt(AddressIn(specs[i].text), kind, FileOf(specs[i], kind), specs);
  return absl::OkStatus();
}

}  // namespace tokendrop
