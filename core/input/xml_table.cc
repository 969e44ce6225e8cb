#include "core/input/xml_table.h"

#include <algorithm>
#include <map>
#include <pugixml.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/json_fields.h"
#include "core/unicode.h"

namespace tokendrop {
namespace {

using Node = pugi::xml_node;

// Checked before the tree is built, which would take far more memory than the
// text.
absl::Status CheckMarkup(std::string_view text) {
  int depth = 0;
  for (size_t at = text.find('<'); at < text.size(); at = text.find('<', at)) {
    const std::string_view tag = text.substr(at);
    if (tag.starts_with("<!ENTITY")) {
      return Invalid(
          "it declares entities, which are never resolved; expand "
          "them first");
    }
    if (tag.starts_with("<!--") || tag.starts_with("<![CDATA[")) {
      at = text.find(tag[2] == '-' ? "-->" : "]]>", at);
      continue;
    }
    if (tag.starts_with("<!") || tag.starts_with("<?")) {
      ++at;
      continue;
    }
    at = text.find_first_of("\"'>", at);
    while (at < text.size() && text[at] != '>') {
      at = text.find(text[at], at + 1);
      if (at < text.size()) at = text.find_first_of("\"'>", at + 1);
    }
    if (tag.starts_with("</")) {
      --depth;
    } else if (at < text.size() && text[at - 1] != '/' &&
               ++depth > kMaxNesting) {
      return Invalid("XML is nested deeper than the limit of ", kMaxNesting,
                     " levels");
    }
  }
  return absl::OkStatus();
}

std::string TextOf(const Node segment, Columns& table) {
  std::string text;
  for (std::vector<Node> pending = {segment}; !pending.empty();) {
    const Node node = pending.back();
    pending.pop_back();
    const std::string_view name = node.name();
    // In TMX these hold the formatting codes of the original file.
    if (name == "bpt" || name == "ept" || name == "ph" || name == "it" ||
        name == "ut") {
      ++table.changes["formatting codes removed"];
      continue;
    }
    text += node.value();
    for (Node child = node.last_child(); !child.empty();
         child = child.previous_sibling()) {
      pending.push_back(child);
    }
  }
  return std::string(TrimBlank(text));
}

absl::StatusOr<Columns> ReadTmx(const Node root) {
  Columns table{.format = "TMX"};
  const std::string source =
      Lowercase(root.child("header").attribute("srclang").value());
  for (const Node unit : root.child("body").children("tu")) {
    ++table.rows;
    for (const Node variant : unit.children("tuv")) {
      // TMX 1.1 has "lang".
      const std::string language =
          Lowercase(variant.attribute("xml:lang")
                        .as_string(variant.attribute("lang").value()));
      TD_ASSIGN_OR_RETURN(
          const size_t column,
          table.Find(
              {.name = language,
               .language = language,
               .role = language == source ? Role::kSource : Role::kUnknown}));
      if (table.columns[column].cells.size() == table.rows) {
        ++table.changes["second translations of a unit ignored"];
        continue;
      }
      table.Set(column, TextOf(variant.child("seg"), table));
    }
  }
  return table;
}

absl::Status ReadWmtDocument(const Node document, Columns& table) {
  std::vector<std::string> ids;  // The source's, in order.
  std::map<std::string, std::vector<std::pair<size_t, std::string>>> cells;
  for (const Node side : document.children()) {
    const std::string kind = side.name();
    if (kind != "src" && kind != "ref") continue;
    const std::string language = side.attribute("lang").value();
    const std::string translator = side.attribute("translator").value();
    TD_ASSIGN_OR_RETURN(
        const size_t column,
        table.Find(
            {.name = absl::StrCat(kind, ".", language,
                                  translator.empty() ? "" : ".", translator),
             .language = language,
             .role = kind == "src" ? Role::kSource : Role::kTarget}));
    for (const pugi::xpath_node& found : side.select_nodes(".//seg")) {
      const std::string id = found.node().attribute("id").value();
      auto& row = cells[id];
      if (std::ranges::any_of(row,
                              [&](auto& c) { return c.first == column; })) {
        return Invalid("document '", document.attribute("id").value(),
                       "' has two segments with the id '", id, "'");
      }
      if (row.empty()) ids.push_back(id);
      row.emplace_back(column, TextOf(found.node(), table));
    }
  }
  for (const std::string& id : ids) {
    ++table.rows;
    for (const auto& [column, text] : cells[id]) table.Set(column, text);
  }
  return absl::OkStatus();
}

absl::StatusOr<Columns> ReadWmt(const Node root) {
  Columns table{.format = "WMT XML"};
  pugi::xpath_node_set documents = root.select_nodes(".//doc");
  documents.sort();
  for (const pugi::xpath_node& document : documents) {
    TD_RETURN_IF_ERROR(ReadWmtDocument(document.node(), table));
  }
  return table;
}

}  // namespace

absl::StatusOr<Columns> ParseXml(std::string_view text) {
  TD_RETURN_IF_ERROR(CheckMarkup(text));
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(
      text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata,
      pugi::encoding_utf8);
  if (result.status != pugi::status_ok) {
    return Invalid("line ",
                   1 + std::ranges::count(text.substr(0, result.offset), '\n'),
                   " is not well-formed XML: ", result.description());
  }
  const Node root = document.document_element();
  const std::string_view name = root.name();
  if (name != "tmx" && name != "dataset") {
    return Invalid("it is XML with the root <", name,
                   ">, not TMX's <tmx> or WMT's <dataset>");
  }
  TD_ASSIGN_OR_RETURN(Columns table,
                      name == "tmx" ? ReadTmx(root) : ReadWmt(root));
  for (const Column& column : table.columns) {
    if (!IsUtf8(column.name) || !std::ranges::all_of(column.cells, IsUtf8)) {
      return Invalid("a character reference names no Unicode character");
    }
  }
  return table;
}

}  // namespace tokendrop
