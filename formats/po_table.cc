#include "formats/po_table.h"

#include <gettext-po.h>
#include <re2/re2.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/os/files.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/file_format.h"
#include "formats/po_syntax.h"

namespace tokendrop {
namespace {

constexpr DocumentKind kPo = {.name = "PO", .max_bytes = 64 << 20};

// The library keeps its handlers, and its count of errors, in globals.
std::mutex& GettextMutex() {
  static std::mutex mutex;
  return mutex;
}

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

constexpr po_xerror_handler kHandler = {OnError, OnErrorInTwo};

// The library compares each reference, form or domain with all before it. So
// the references, which we do not need, become plain comments, and the others
// have limits.
absl::Status BoundWork(std::string& text, size_t most_messages) {
  constexpr int kMaxForms = 100;
  constexpr int kMaxDomains = 100;
  static const RE2 kToken(
      R"re(("(?:[^"\\\n]|\\(?s:.))*"?|#~\|?|#\||#[^\n]*|msgstr|msgid\b|domain))re");
  int forms = 0;
  int domains = 0;
  size_t messages = 0;
  std::string_view rest = text;
  for (std::string_view token; RE2::FindAndConsume(&rest, kToken, &token);) {
    // "# File: a, line: 1" is a reference too.
    if (token.starts_with("#:") || absl::StartsWithIgnoreCase(token, "# file"))
      text[token.data() + 1 - text.data()] = '.';
    if (token == "msgid") forms = 0;
    if (token == "msgstr" && forms == 0 && ++messages > most_messages) {
      return Invalid("it has more than the limit of ", most_messages,
                     " entries; split it");
    }
    if (token == "msgstr" && ++forms > kMaxForms)
      return Invalid("a message has more than the limit of ", kMaxForms,
                     " forms");
    if (token == "domain" && ++domains > kMaxDomains)
      return Invalid("it has more than the limit of ", kMaxDomains, " domains");
  }
  return absl::OkStatus();
}

std::vector<po_message_t> MessagesOf(po_file_t catalogue) {
  std::vector<po_message_t> all;
  for (const char* const* domain = po_file_domains(catalogue);
       *domain != nullptr; ++domain) {
    const std::unique_ptr<struct po_message_iterator,
                          decltype(&po_message_iterator_free)>
        messages(po_message_iterator(catalogue, *domain),
                 po_message_iterator_free);
    while (po_message_t message = po_next_message(messages.get()))
      all.push_back(message);
  }
  return all;
}

// The library's own function forgets the contexts.
void FreeCatalogue(po_file_t catalogue) {
  for (po_message_t message : MessagesOf(catalogue))
    po_message_set_msgctxt(message, nullptr);
  po_file_free(catalogue);
}

using Catalogue = std::unique_ptr<po_file, decltype(&FreeCatalogue)>;

// `text` is UTF-8, whatever its header says.
absl::StatusOr<Catalogue> Parse(std::string text, size_t most_messages) {
  if (const std::string_view charset = DeclaredEncoding(text);
      !charset.empty()) {
    text.replace(charset.data() - text.data(), charset.size(), "UTF-8");
  }
  if (text.find('\n') == std::string::npos) {
    std::ranges::replace(text, '\r', '\n');
  }
  TD_RETURN_IF_ERROR(CheckPoSyntax(text));
  TD_RETURN_IF_ERROR(BoundWork(text, most_messages));
  // The library reads only from a path.
  const Descriptor memory(memfd_create("catalogue", MFD_CLOEXEC));
  const std::string path = absl::StrCat("/proc/self/fd/", memory.get());
  TD_RETURN_IF_ERROR(AppendToFile(path, text));
  FirstError().clear();
  Catalogue catalogue(nullptr, FreeCatalogue);
  try {
    const std::scoped_lock lock(GettextMutex());
    catalogue.reset(po_file_read(path.c_str(), &kHandler));
  } catch (const std::runtime_error& error) {
    return Invalid("it is not valid PO: ", Printable(error.what()));
  }
  if (!FirstError().empty()) return Invalid(FirstError());
  if (catalogue == nullptr) return absl::InternalError("cannot parse it");
  return catalogue;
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
  TD_ASSIGN_OR_RETURN(const Catalogue catalogue,
                      Parse(std::move(text), SIZE_MAX));
  Columns table{.format = "PO",
                .columns = {{.name = "msgid", .role = Role::kSource},
                            {.name = "msgstr",
                             .language = LanguageOf(catalogue.get()),
                             .role = Role::kTarget}}};
  for (po_message_t message : MessagesOf(catalogue.get()))
    TD_RETURN_IF_ERROR(AddMessage(message, table));
  // A template has only a source.
  if (std::ranges::all_of(table.columns[1].cells, &std::string::empty)) {
    table.columns.pop_back();
  }
  return table;
}

}  // namespace

absl::StatusOr<std::vector<PoMessage>> ReadPoMessages(std::string text,
                                                      size_t most) {
  TD_ASSIGN_OR_RETURN(const Catalogue catalogue, Parse(std::move(text), most));
  std::vector<PoMessage> messages;
  for (po_message_t message : MessagesOf(catalogue.get())) {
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
        !IsUtf8(entry.context.value_or("")) ||
        !std::ranges::all_of(entry.translations, IsUtf8))
      return HasNoCharacter(entry.singular);
  }
  return messages;
}

bool PassesPoChecks(const std::string& source, const std::string& translation,
                    const std::vector<std::string>& formats) {
  if (translation.empty() || absl::StrContains(translation, '\0') ||
      source.starts_with('\n') != translation.starts_with('\n') ||
      source.ends_with('\n') != translation.ends_with('\n'))
    return false;
  if (formats.empty()) return true;
  const std::scoped_lock lock(GettextMutex());
  // Only its file frees a message.
  const Catalogue owner(po_file_create(), FreeCatalogue);
  po_message_t message = po_message_create();
  po_message_set_msgid(message, source.c_str());
  po_message_set_msgstr(message, translation.c_str());
  for (const std::string& format : formats)
    po_message_set_format(message, format.c_str(), 1);
  po_message_iterator_t end = po_message_iterator(owner.get(), nullptr);
  po_message_insert(end, message);
  po_message_iterator_free(end);
  FirstError().clear();
  po_message_check_format(message, &kHandler);
  return FirstError().empty();
}

absl::StatusOr<Columns> ReadPo(LineReader& reader) {
  TD_ASSIGN_OR_RETURN(std::string text, reader.Document(kPo));
  return About(reader.name(), ToColumns(std::move(text)));
}

}  // namespace tokendrop
