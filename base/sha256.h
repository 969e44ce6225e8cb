#ifndef TOKENDROP_BASE_SHA256_H_
#define TOKENDROP_BASE_SHA256_H_

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace tokendrop {

class Sha256 {
 public:
  Sha256();

  void Add(std::string_view bytes);

  // Adds `text` with its length, so that ("ab", "c") differs from ("a", "bc").
  void AddField(std::string_view text);

  // The digest in lower-case hexadecimal. Call it once.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string Sha256Of(std::string_view bytes);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_SHA256_H_
