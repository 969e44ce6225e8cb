#include "text/entities.h"

#include <libxml/HTMLparser.h>

#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"

namespace tokendrop {

std::string DecodeEntity(std::string_view entity) {
  for (const auto& [name, text] : {std::pair("&amp;", "&"),
                                   {"&lt;", "<"},
                                   {"&gt;", ">"},
                                   {"&quot;", "\""},
                                   {"&apos;", "'"}}) {
    if (entity == name) return text;
  }
  // The bars keep a space from being trimmed.
  const std::string html = absl::StrCat("<p>|", entity, "|");
  const std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)> document(
      htmlReadMemory(
          html.data(), static_cast<int>(html.size()), nullptr, "UTF-8",
          HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING),
      xmlFreeDoc);
  const std::unique_ptr<xmlChar, xmlFreeFunc> content(
      xmlNodeGetContent(xmlDocGetRootElement(document.get())), xmlFree);
  if (content == nullptr) return "";
  const std::string_view barred(reinterpret_cast<const char*>(content.get()));
  const std::string_view text = barred.substr(1, barred.size() - 2);
  return text.size() > 1 && text.ends_with(';') ? "" : std::string(text);
}

}  // namespace tokendrop
