#include "base/sha256.h"

#include <openssl/evp.h>

#include <array>

#include "absl/log/absl_check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace tokendrop {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), &EVP_MD_CTX_free) {
  ABSL_CHECK(EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr));
}

void Sha256::Add(std::string_view bytes) {
  ABSL_CHECK(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

void Sha256::AddField(std::string_view text) {
  Add(absl::StrCat(text.size(), ":"));
  Add(text);
}

std::string Sha256::Finish() {
  std::array<unsigned char, 32> digest{};
  ABSL_CHECK(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr));
  return absl::BytesToHexString(std::string(digest.begin(), digest.end()));
}

std::string Sha256Of(std::string_view bytes) {
  Sha256 hash;
  hash.Add(bytes);
  return hash.Finish();
}

}  // namespace tokendrop
