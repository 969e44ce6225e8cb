#include <re2/re2.h>

#include "absl/strings/str_replace.h"
#include "client/documents/formats.h"
#include "core/input/po_table.h"
#include "core/text/tokens.h"

namespace tokendrop {
namespace {

std::string Quoted(const std::string& text) {
  return absl::StrCat("\"",
                      absl::StrReplaceAll(text, {{"\\", "\\\\"},
                                                 {"\"", "\\\""},
                                                 {"\n", "\\n"},
                                                 {"\t", "\\t"},
                                                 {"\r", "\\r"}}),
                      "\"");
}

}  // namespace

// Gettext's library reads the catalogue, but would write it with other line
// breaks. So each msgstr is replaced where it stands.
absl::Status FindPoSlots(Document& document, const DocumentOptions& options) {
  static const RE2 kTranslation(
      R"re((?m)^[ \t]*msgstr(?:\[(\d+)\])?[ \t]*((?:\s*"(?:[^"\\\n]|\\.)*")+))re");
  TD_ASSIGN_OR_RETURN(const std::vector<PoMessage> messages,
                      ReadPoMessages(document.text));
  std::string_view rest = document.text;
  std::string_view form;
  std::string_view strings;
  for (const PoMessage& message : messages) {
    for (int i = 0; i < message.forms; ++i) {
      if (!RE2::FindAndConsume(&rest, kTranslation, &form, &strings))
        return Invalid(
            "each msgstr must start a line; write it anew with msgcat");
      if (message.singular.empty() ||
          (message.is_translated && options.keep_translated))
        continue;
      if (message.is_translated && i == 0) ++document.replaced;
      const bool is_singular =
          message.plural.empty() || (i == 0 && message.forms > 1);
      const size_t begin = OffsetOf(strings, document.text);
      document.slots.push_back({begin, begin + strings.size(),
                                is_singular ? message.singular : message.plural,
                                Quoted});
    }
  }
  return absl::OkStatus();
}

}  // namespace tokendrop
