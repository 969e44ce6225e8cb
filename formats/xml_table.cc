#include "formats/xml_table.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/xml_document.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using Node = pugi::xml_node;

// Whether a formatting code stands between words, as a line break or a tab
// does. Its type may say so, or else the original code that it holds.
bool SeparatesWords(const Node code) {
  for (const char* name : {"type", "ctype", "subType"}) {
    std::string type = absl::AsciiStrToLower(code.attribute(name).value());
    type.erase(0, type.find_last_of("-:") + 1);  // As in "x-html-br".
    if (IsListed(type, "lb pb cb br tab p li")) return true;
  }
  const std::string original = absl::AsciiStrToLower(
      code.text().as_string(code.attribute("equiv-text").value()));
  if (!original.empty() && IsBlank(original)) return true;
  const std::string_view name =
      std::string_view(original).substr(0, original.find_first_of(" />;", 2));
  return IsListed(name,
                  "<br <hr <p </p <li </li <div </div <td </td &nbsp \\n "
                  "\\r\\n \\t \\line \\par \\tab");
}

std::string TextOf(const Node segment, Columns& table) {
  std::string text;
  for (std::vector<Node> pending = {segment}; !pending.empty();) {
    const Node node = pending.back();
    pending.pop_back();
    // In TMX and XLIFF these stand for the formatting of the original file.
    if (IsListed(node.name(), "bpt ept ph it ut x bx ex sc ec")) {
      ++table.changes["formatting codes removed"];
      if (SeparatesWords(node)) text += '\n';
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

// Marks the columns with one of the `tags` or, failing that, of their
// languages.
void MarkSources(const std::set<std::string>& tags, Columns& table) {
  std::set<std::string> languages;
  for (const std::string& tag : tags) languages.insert(PrimaryLanguage(tag));
  languages.erase("");
  const bool exact = std::ranges::any_of(table.columns, [&](const Column& c) {
    return tags.contains(c.language);
  });
  for (Column& column : table.columns) {
    if (exact ? tags.contains(column.language)
              : languages.contains(PrimaryLanguage(column.language))) {
      column.role = Role::kSource;
    }
  }
}

absl::StatusOr<Columns> ReadTmx(const Node root) {
  Columns table{.format = "TMX", .tagged = true};
  const std::string source =
      Lowercase(root.child("header").attribute("srclang").value());
  const bool each_unit_says = source.empty() || source == "*all*";
  std::set<std::string> sources;
  for (const Node unit : root.child("body").children("tu")) {
    ++table.rows;
    sources.insert(each_unit_says ? Lowercase(unit.attribute("srclang").value())
                                  : source);
    for (const Node variant : unit.children("tuv")) {
      // TMX 1.1 has "lang".
      const std::string language =
          Lowercase(variant.attribute("xml:lang")
                        .as_string(variant.attribute("lang").value()));
      TD_ASSIGN_OR_RETURN(
          const size_t column,
          table.FindOrAdd({.name = language, .language = language}));
      if (table.columns[column].cells.size() == table.rows) {
        ++table.changes["second translations of a unit ignored"];
        continue;
      }
      table.Set(column, TextOf(variant.child("seg"), table));
    }
  }
  MarkSources(sources, table);
  return table;
}

// Adds a <trans-unit> of XLIFF 1 or a <segment> of XLIFF 2.
void AddXliffUnit(const Node unit, size_t source, size_t target,
                  Columns& table) {
  ++table.rows;
  table.Set(source, TextOf(unit.child("source"), table));
  const Node translation = unit.child("target");
  // Tools fill such a target with a copy of the source.
  if (IsListed(translation.attribute("state").value(),
               "new needs-translation")) {
    ++table.changes["targets marked as not translated ignored"];
    return;
  }
  table.Set(target, TextOf(translation, table));
}

// Adds the units of `parent`, in groups at any depth.
void AddXliffUnits(const Node parent, size_t source, size_t target,
                   Columns& table) {
  for (std::vector<Node> pending = {parent}; !pending.empty();) {
    const Node node = pending.back();
    pending.pop_back();
    if (std::string_view(node.attribute("translate").value()) == "no") {
      ++table.changes["parts marked translate=\"no\" skipped"];
    } else if (IsListed(node.name(), "trans-unit segment")) {
      AddXliffUnit(node, source, target, table);
    } else if (IsListed(node.name(), "file body group unit")) {
      for (Node child = node.last_child(); !child.empty();
           child = child.previous_sibling()) {
        pending.push_back(child);
      }
    }
  }
}

absl::StatusOr<Columns> ReadXliff(const Node root) {
  Columns table{.format = "XLIFF", .tagged = true};
  // XLIFF 2 names the languages once, and XLIFF 1 for each file.
  const char* source_language = root.attribute("srcLang").value();
  const char* target_language = root.attribute("trgLang").value();
  const auto column = [&](Role role, std::string_view tag) {
    const std::string language = absl::AsciiStrToLower(tag);
    const char* side = role == Role::kSource ? "source" : "target";
    return table.FindOrAdd(
        {.name = absl::StrCat(side, language.empty() ? "" : ".", language),
         .language = language,
         .role = role});
  };
  for (const Node file : root.children("file")) {
    TD_ASSIGN_OR_RETURN(
        const size_t source,
        column(Role::kSource,
               file.attribute("source-language").as_string(source_language)));
    TD_ASSIGN_OR_RETURN(
        const size_t target,
        column(Role::kTarget,
               file.attribute("target-language").as_string(target_language)));
    AddXliffUnits(file, source, target, table);
  }
  // A file that is yet to be translated has only a source.
  std::erase_if(table.columns, [](const Column& c) {
    return c.role == Role::kTarget &&
           std::ranges::all_of(c.cells, &std::string::empty);
  });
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
        table.FindOrAdd(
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

absl::StatusOr<Columns> XmlToColumns(std::string text) {
  pugi::xml_document document;
  TD_RETURN_IF_ERROR(ParseXml(std::move(text), document));
  const Node root = document.document_element();
  const std::string_view name = root.name();
  if (name == "tmx") return ReadTmx(root);
  if (name == "xliff") return ReadXliff(root);
  if (name == "dataset") return ReadWmt(root);
  return Invalid("it is XML with the root <", name,
                 ">, not TMX's <tmx>, XLIFF's <xliff> or WMT's <dataset>");
}

}  // namespace

absl::StatusOr<Columns> ReadXml(LineReader& reader) {
  constexpr DocumentKind kXml = {.name = "XML", .max_bytes = 256 << 20};
  TD_ASSIGN_OR_RETURN(std::string text, reader.Document(kXml));
  return About(reader.name(), XmlToColumns(std::move(text)));
}

}  // namespace tokendrop
