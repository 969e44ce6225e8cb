#include "proto/pem_files.h"

#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>

#include "base/os/small_file.h"
#include "base/status.h"

namespace tokendrop {
namespace {

absl::StatusOr<std::string> ReadPem(const std::string& path) {
  return ReadSmallFile(path, "a PEM file", 8192);
}

// Null if `pem` holds no T. Never prompts for a password.
template <typename T>
std::unique_ptr<T, void (*)(T*)> ParsePem(const std::string& pem,
                                          T* (*read)(BIO*, T**,
                                                     pem_password_cb*, void*),
                                          void (*release)(T*)) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  const auto no_password = [](char*, int, int, void*) { return -1; };
  return {read(input.get(), nullptr, no_password, nullptr), release};
}

}  // namespace

absl::StatusOr<std::string> ReadCertificate(const std::string& path) {
  TD_ASSIGN_OR_RETURN(std::string pem, ReadPem(path));
  if (!ParsePem(pem, PEM_read_bio_X509, X509_free)) {
    return Invalid(path, " is not a PEM certificate");
  }
  return pem;
}

absl::StatusOr<Identity> ReadIdentity(const std::string& certificate_path,
                                      const std::string& key_path) {
  Identity identity;
  TD_ASSIGN_OR_RETURN(identity.certificate, ReadCertificate(certificate_path));
  TD_ASSIGN_OR_RETURN(identity.key, ReadPem(key_path));
  const auto key =
      ParsePem(identity.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (!key) return Invalid(key_path, " is not an unencrypted PEM private key");
  const auto certificate =
      ParsePem(identity.certificate, PEM_read_bio_X509, X509_free);
  if (X509_check_private_key(certificate.get(), key.get()) != 1) {
    return Invalid(key_path, " is not the key of ", certificate_path);
  }
  return identity;
}

}  // namespace tokendrop
