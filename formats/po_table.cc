#include "formats/po_table.h"

#include <gettext-po.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/os/files.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/file_format.h"

namespace tokendrop {
namespace {

constexpr DocumentKind kPo = {.name = "PO", .max_bytes = 64 << 20};

// The library's handlers take no argument of ours.
std::string& FirstError() {
  thread_local std::string error;
  return error;
}

// The library fixes the parameters of both handlers.
// NOLINTBEGIN(readability-function-size)
void OnError(int severity, po_message_t /*message*/, const char* file,
             size_t line, size_t /*column*/, int /*multiline*/,
             const char* text) {
  // A fatal error's handler must not return.
  if (severity == PO_SEVERITY_FATAL_ERROR) throw std::runtime_error(text);
  if (severity == PO_SEVERITY_WARNING || !FirstError().empty()) return;
  const bool placed = file != nullptr && line != static_cast<size_t>(-1);
  FirstError() = absl::StrCat(placed ? absl::StrCat("line ", line) : "it",
                              " is not valid PO: ", Printable(text));
}

void OnErrorInTwo(int severity, po_message_t message, const char* file,
                  size_t line, size_t column, int multiline, const char* text,
                  po_message_t /*message*/, const char* /*file*/,
                  size_t /*line*/, size_t /*column*/, int /*multiline*/,
                  const char* /*text*/) {
  OnError(severity, message, file, line, column, multiline, text);
}
// NOLINTEND(readability-function-size)

using Catalogue = std::unique_ptr<po_file, decltype(&po_file_free)>;

// `text` is UTF-8, whatever its header says.
absl::StatusOr<Catalogue> Parse(std::string text) {
  if (const std::string_view charset = DeclaredEncoding(text);
      !charset.empty()) {
    text.replace(charset.data() - text.data(), charset.size(), "UTF-8");
  }
  if (text.find('\n') == std::string::npos) {
    std::ranges::replace(text, '\r', '\n');
  }
  // The library reads only from a path.
  const Descriptor memory(memfd_create("catalogue", MFD_CLOEXEC));
  const std::string path = absl::StrCat("/proc/self/fd/", memory.get());
  TD_RETURN_IF_ERROR(AppendToFile(path, text));
  constexpr po_xerror_handler kHandler = {OnError, OnErrorInTwo};
  FirstError().clear();
  Catalogue catalogue(po_file_read(path.c_str(), &kHandler), po_file_free);
  if (!FirstError().empty()) return Invalid(FirstError());
  if (catalogue == nullptr) return absl::InternalError("cannot parse it");
  return catalogue;
}

std::vector<po_message_t> MessagesOf(const Catalogue& catalogue) {
  std::vector<po_message_t> all;
  for (const char* const* domain = po_file_domains(catalogue.get());
       *domain != nullptr; ++domain) {
    const std::unique_ptr<struct po_message_iterator,
                          decltype(&po_message_iterator_free)>
        messages(po_message_iterator(catalogue.get(), *domain),
                 po_message_iterator_free);
    while (po_message_t message = po_next_message(messages.get()))
      all.push_back(message);
  }
  return all;
}

std::string LanguageOf(po_file_t catalogue) {
  const char* header = po_file_domain_header(catalogue, nullptr);
  if (header == nullptr) return "";
  const std::unique_ptr<char, decltype(&std::free)> value(
      po_header_field(header, "Language"), std::free);
  if (value == nullptr || !IsUtf8(value.get())) return "";
  return std::string(absl::StripAsciiWhitespace(value.get()));
}

absl::Status HasNoCharacter(std::string_view source) {
  return Invalid("the message '", Printable(source),
                 "' has an escape that is no Unicode character");
}

absl::Status AddRow(const char* source, const char* target, Columns& table) {
  if (!IsUtf8(source) || !IsUtf8(target)) return HasNoCharacter(source);
  ++table.rows;
  table.Set(0, TrimBlank(source));
  table.Set(1, TrimBlank(target));
  return absl::OkStatus();
}

absl::Status AddMessage(po_message_t message, Columns& table) {
  const char* singular = po_message_msgid(message);
  const bool is_header = *singular == '\0';
  if (is_header || po_message_is_obsolete(message) != 0) {
    return absl::OkStatus();
  }
  const bool fuzzy = po_message_is_fuzzy(message) != 0;
  if (fuzzy) ++table.changes["fuzzy translations ignored"];
  const char* first = fuzzy ? "" : po_message_msgstr(message);
  TD_RETURN_IF_ERROR(AddRow(singular, first, table));
  const char* plural = po_message_msgid_plural(message);
  if (plural == nullptr) return absl::OkStatus();
  // Some languages have one form for any number.
  const char* second = fuzzy ? "" : po_message_msgstr_plural(message, 1);
  return AddRow(plural, second == nullptr ? first : second, table);
}

absl::StatusOr<Columns> ToColumns(std::string text) {
  TD_ASSIGN_OR_RETURN(const Catalogue catalogue, Parse(std::move(text)));
  Columns table{.format = "PO",
                .columns = {{.name = "msgid", .role = Role::kSource},
                            {.name = "msgstr",
                             .language = LanguageOf(catalogue.get()),
                             .role = Role::kTarget}}};
  for (po_message_t message : MessagesOf(catalogue))
    TD_RETURN_IF_ERROR(AddMessage(message, table));
  // A template has only a source.
  if (std::ranges::all_of(table.columns[1].cells, &std::string::empty)) {
    table.columns.pop_back();
  }
  return table;
}

}  // namespace

absl::StatusOr<std::vector<PoMessage>> ReadPoMessages(std::string text) {
  TD_ASSIGN_OR_RETURN(const Catalogue catalogue, Parse(std::move(text)));
  std::vector<PoMessage> messages;
  for (po_message_t message : MessagesOf(catalogue)) {
    PoMessage& entry = messages.emplace_back(
        PoMessage{.singular = po_message_msgid(message),
                  .translations = {po_message_msgstr(message)},
                  .is_fuzzy = po_message_is_fuzzy(message) != 0,
                  .is_obsolete = po_message_is_obsolete(message) != 0});
    if (const char* context = po_message_msgctxt(message))
      entry.context = context;
    if (const char* plural = po_message_msgid_plural(message))
      entry.plural = plural;
    while (const char* form = po_message_msgstr_plural(
               message, static_cast<int>(entry.translations.size())))
      entry.translations.emplace_back(form);
    if (!IsUtf8(entry.singular) || !IsUtf8(entry.plural) ||
        !std::ranges::all_of(entry.translations, IsUtf8))
      return HasNoCharacter(entry.singular);
  }
  return messages;
}

absl::StatusOr<Columns> ReadPo(LineReader& reader) {
  TD_ASSIGN_OR_RETURN(std::string text, reader.Document(kPo));
  return About(reader.name(), ToColumns(std::move(text)));
}

}  // namespace tokendrop
