#ifndef TOKENDROP_PROTO_PEM_FILES_H_
#define TOKENDROP_PROTO_PEM_FILES_H_

#include <string>

#include "absl/status/statusor.h"

// Reads and checks TLS files. gRPC would only fail later, without naming them.
namespace tokendrop {

absl::StatusOr<std::string> ReadCertificate(const std::string& path);

// Both in PEM.
struct Identity {
  std::string certificate;
  std::string key;
};

absl::StatusOr<Identity> ReadIdentity(const std::string& certificate_path,
                                      const std::string& key_path);

}  // namespace tokendrop

#endif  // TOKENDROP_PROTO_PEM_FILES_H_
