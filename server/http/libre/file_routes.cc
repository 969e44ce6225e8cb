// LibreTranslate's protocol for files: an upload is answered with an address,
// from which the client then fetches the translation.

#include <re2/re2.h>

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/json_fields.h"
#include "base/unicode.h"
#include "formats/documents/document.h"
#include "server/http/api_call.h"
#include "server/http/libre/downloads.h"
#include "server/http/libre/protocol.h"
#include "server/http/routes.h"

namespace tokendrop::http {
namespace {

constexpr std::string_view kDownloadPath = "/download_file/";

std::string FieldOf(const Body& body, const char* name) {
  const auto found = body.fields.find(name);
  // Any bytes may arrive, and a message takes only UTF-8.
  return found == body.fields.end() ? "" : ToUtf8(ToUtf32(found->second));
}

// Without the folders that some clients send, and without what a file system,
// a terminal or a header would take for more than a name.
std::string SafeName(std::string_view name) {
  constexpr size_t kMostBytes = 200;
  name.remove_prefix(name.find_last_of("/\\") + 1);
  std::string safe = ToUtf8(ToUtf32(name));
  RE2::GlobalReplace(&safe, R"([^\pL\pM\pN ._()+-]|^\.)", "_");
  if (safe.size() <= kMostBytes) return safe;
  return safe.substr(StartOfCharacter(safe, safe.size() - kMostBytes));
}

// "a_de.po" for "a.pot.gz" and "de".
std::string TranslatedName(std::string name, const std::string& target) {
  RE2::Replace(&name, R"((?i)\.gz$)", "");
  RE2::Replace(&name, R"((?i)\.pot$)", ".po");
  return name.insert(std::min(name.rfind('.'), name.size()),
                     "_" + SafeName(target));
}

// Some clients name the file that they save after its address.
std::string ExtensionForAddress(const std::string& name) {
  std::string extension;
  RE2::PartialMatch(name, R"((\.[[:alnum:]]+)$)", &extension);
  return extension;
}

// By RFC 6266: one name in ASCII, and the real one for those who read it.
std::string Attachment(const std::string& name) {
  std::string plain = name;
  RE2::GlobalReplace(&plain, "[^ -~]", "_");
  std::string encoded;
  for (const unsigned char c : name) {
    const bool is_plain = absl::ascii_isalnum(c) || c == '.' || c == '_';
    encoded += is_plain ? std::string(1, static_cast<char>(c))
                        : absl::StrFormat("%%%02X", c);
  }
  return absl::StrCat("attachment; filename=\"", plain, "\"; filename*=UTF-8''",
                      encoded);
}

// Takes the upload out of `body`.
absl::StatusOr<v1::TranslateDocumentRequest> RequestOfUpload(Body& body) {
  if (!body.upload)
    return Invalid("the body must be a multipart form with a file in 'file'");
  for (const char* name : {"source", "target"}) {
    if (FieldOf(body, name).empty()) return Invalid("'", name, "' is missing");
  }
  v1::TranslateDocumentRequest request;
  request.set_name(SafeName(body.upload->name));
  request.set_content(std::move(body.upload->bytes));
  request.set_encoding(FieldOf(body, "encoding"));
  // Some clients send the `format` of /translate with every file.
  if (DocumentFormat::OfPath(request.name()).IsPlainText())
    request.set_format(FieldOf(body, "format"));
  v1::TranslateOptions& options = *request.mutable_options();
  options.set_source_language(FieldOf(body, "source"));
  options.set_target_language(FieldOf(body, "target"));
  return request;
}

absl::StatusOr<std::string> TranslateUpload(Downloads& downloads, ApiCall& call,
                                            Request& request) {
  TD_ASSIGN_OR_RETURN(Body body, call.ReadWithKey(request));
  TD_ASSIGN_OR_RETURN(v1::TranslateDocumentRequest message,
                      RequestOfUpload(body));
  TD_RETURN_IF_ERROR(downloads.MakeRoom(message.content().size()));
  const std::string name =
      TranslatedName(message.name(), message.options().target_language());
  TD_ASSIGN_OR_RETURN(v1::TranslateDocumentResponse response,
                      call.TranslateDocument(std::move(message)));
  Json warnings = Json::array();
  for (const v1::DocumentWarning& warning : response.warnings()) {
    warnings.push_back({{"kind", warning.kind()},
                        {"text", warning.text()},
                        {"line", warning.line()},
                        {"entry", warning.entry()},
                        {"message", warning.message()}});
  }
  TD_ASSIGN_OR_RETURN(
      const std::string key,
      downloads.Add({name, std::move(*response.mutable_content())}));
  return DumpJson(
      {{"translatedFileUrl", absl::StrCat(request.ServerUrl(), kDownloadPath,
                                          key, ExtensionForAddress(name))},
       {"warnings", std::move(warnings)}});
}

Response TranslateFile(Api& api, const std::shared_ptr<Downloads>& downloads,
                       Request& request) {
  ApiCall call("TranslateDocument", api, request);
  absl::StatusOr<std::string> json = TranslateUpload(*downloads, call, request);
  const absl::Status status = json.status();
  return ConcludeWithKey(call, status, std::move(json).value_or(""));
}

// These clients send no token here, so the address is the secret.
Response DownloadFile(Api& api, const std::shared_ptr<Downloads>& downloads,
                      Request& request) {
  ApiCall call("DownloadFile", api, request);
  const std::string last = request.path().substr(kDownloadPath.size());
  const auto file = downloads->Fetch(last.substr(0, last.find('.')));
  Response response = call.Conclude(
      file != nullptr
          ? absl::OkStatus()
          : absl::NotFoundError("this server has no such file; it may have "
                                "expired, or be on another replica"),
      "");
  if (file == nullptr) return response;
  // An uploaded page must never run as one of ours, which may know the token.
  return {.type = "application/octet-stream",
          .shared_body = {file, &file->bytes},
          .headers = {{"Content-Disposition", Attachment(file->name)},
                      {"Content-Security-Policy", "sandbox"},
                      {"Cache-Control", "no-store"}}};
}

}  // namespace

std::vector<Route> LibreFileRoutes(Api& api) {
  const auto downloads = std::make_shared<Downloads>(
      api.options().limits.download_mib, api.options().download_timeout);
  return {{"POST", "/translate_file",
           std::bind_front(TranslateFile, std::ref(api), downloads)},
          {"GET", absl::StrCat(kDownloadPath, ":key"),
           std::bind_front(DownloadFile, std::ref(api), downloads)}};
}

}  // namespace tokendrop::http
