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
#include "formats/xliff_file.h"
#include "formats/xml_file.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// Whether a formatting code stands between words, as a line break or a tab
// does. Its type may say so, or else the original code that it holds.
bool SeparatesWords(const XmlFile& file, size_t code) {
  for (const char* name : {"type", "ctype", "subType"}) {
    std::string type = absl::AsciiStrToLower(file.Attribute(code, name));
    type.erase(0, type.find_last_of("-:") + 1);  // As in "x-html-br".
    if (IsListed(type, "lb pb cb br tab p li")) return true;
  }
  std::string original;
  if (file.Last(code) > code) file.AppendTextUpTo(code + 1, original);
  if (original.empty())
    original = XmlUnescaped(file.Attribute(code, "equiv-text"));
  absl::AsciiStrToLower(&original);
  if (!original.empty() && IsBlank(original)) return true;
  const std::string_view name =
      std::string_view(original).substr(0, original.find_first_of(" />;", 2));
  return IsListed(name,
                  "<br <hr <p </p <li </li <div </div <td </td &nbsp \\n "
                  "\\r\\n \\t \\line \\par \\tab");
}

// `segment` may be kNone.
std::string TextOf(const XmlFile& file, size_t segment, Columns& table) {
  std::string text;
  if (segment == XmlFile::kNone) return text;
  for (size_t i = segment + 1; i <= file.Last(segment); ++i) {
    file.AppendTextUpTo(i, text);
    // In TMX and XLIFF these stand for the formatting of the original file.
    if (!IsListed(file.Name(i), "bpt ept ph it ut x bx ex sc ec")) continue;
    ++table.changes["formatting codes removed"];
    if (SeparatesWords(file, i)) text += '\n';
    i = file.Last(i);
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

absl::StatusOr<Columns> ReadTmx(const XmlFile& file) {
  Columns table{.format = "TMX", .tagged = true};
  const size_t header = file.Child(file.root(), "header");
  const std::string source = header == XmlFile::kNone
                                 ? ""
                                 : Lowercase(file.Attribute(header, "srclang"));
  const bool each_unit_says = source.empty() || source == "*all*";
  std::set<std::string> sources;
  for (const size_t unit : file.Descendants(file.root(), "tu")) {
    ++table.rows;
    sources.insert(each_unit_says ? Lowercase(file.Attribute(unit, "srclang"))
                                  : source);
    for (const size_t variant : file.Descendants(unit, "tuv")) {
      // TMX 1.1 has "lang".
      const std::string_view tag = file.Attribute(variant, "xml:lang");
      const std::string language =
          Lowercase(tag.empty() ? file.Attribute(variant, "lang") : tag);
      TD_ASSIGN_OR_RETURN(
          const size_t column,
          table.FindOrAdd({.name = language, .language = language}));
      if (table.columns[column].cells.size() == table.rows) {
        ++table.changes["second translations of a unit ignored"];
        continue;
      }
      table.Set(column, TextOf(file, file.Child(variant, "seg"), table));
    }
  }
  MarkSources(sources, table);
  return table;
}

void AddXliffPair(const XliffFile& file, const XliffFile::Pair& pair,
                  size_t source, size_t target, Columns& table) {
  if (pair.is_fixed) {
    ++table.changes["parts marked translate=\"no\" skipped"];
    return;
  }
  ++table.rows;
  table.Set(source, TextOf(file, file.Child(pair.element, "source"), table));
  // Tools fill such a target with a copy of the source.
  if (file.IsMarkedAsNew(pair.element)) {
    ++table.changes["targets marked as not translated ignored"];
    return;
  }
  table.Set(target, TextOf(file, file.Child(pair.element, "target"), table));
}

absl::StatusOr<Columns> ReadXliff(XmlFile xml) {
  TD_ASSIGN_OR_RETURN(const XliffFile xliff, XliffFile::Of(std::move(xml)));
  Columns table{.format = "XLIFF", .tagged = true};
  const auto column = [&](Role role, std::string_view tag) {
    const std::string language = absl::AsciiStrToLower(tag);
    const char* side = role == Role::kSource ? "source" : "target";
    return table.FindOrAdd(
        {.name = absl::StrCat(side, language.empty() ? "" : ".", language),
         .language = language,
         .role = role});
  };
  for (const size_t file : xliff.Files()) {
    TD_ASSIGN_OR_RETURN(const size_t source,
                        column(Role::kSource, xliff.SourceLanguage(file)));
    TD_ASSIGN_OR_RETURN(const size_t target,
                        column(Role::kTarget, xliff.TargetLanguage(file)));
    for (const XliffFile::Pair& pair : xliff.PairsIn(file))
      AddXliffPair(xliff, pair, source, target, table);
  }
  // A file that is yet to be translated has only a source.
  std::erase_if(table.columns, [](const Column& c) {
    return c.role == Role::kTarget &&
           std::ranges::all_of(c.cells, &std::string::empty);
  });
  return table;
}

absl::Status ReadWmtDocument(const XmlFile& file, size_t document,
                             Columns& table) {
  std::vector<std::string> ids;  // The source's, in order.
  std::map<std::string, std::vector<std::pair<size_t, std::string>>> cells;
  for (const size_t side : file.Children(document)) {
    const std::string kind(file.Name(side));
    if (kind != "src" && kind != "ref") continue;
    const std::string language(file.Attribute(side, "lang"));
    const std::string translator =
        XmlUnescaped(file.Attribute(side, "translator"));
    TD_ASSIGN_OR_RETURN(
        const size_t column,
        table.FindOrAdd(
            {.name = absl::StrCat(kind, ".", language,
                                  translator.empty() ? "" : ".", translator),
             .language = language,
             .role = kind == "src" ? Role::kSource : Role::kTarget}));
    for (const size_t segment : file.Descendants(side, "seg")) {
      const std::string id(file.Attribute(segment, "id"));
      auto& row = cells[id];
      if (std::ranges::any_of(row,
                              [&](auto& c) { return c.first == column; })) {
        return Invalid("document '", file.Attribute(document, "id"),
                       "' has two segments with the id '", id, "'");
      }
      if (row.empty()) ids.push_back(id);
      row.emplace_back(column, TextOf(file, segment, table));
    }
  }
  for (const std::string& id : ids) {
    ++table.rows;
    for (const auto& [column, text] : cells[id]) table.Set(column, text);
  }
  return absl::OkStatus();
}

absl::StatusOr<Columns> ReadWmt(const XmlFile& file) {
  Columns table{.format = "WMT XML"};
  for (const size_t document : file.Descendants(file.root(), "doc"))
    TD_RETURN_IF_ERROR(ReadWmtDocument(file, document, table));
  return table;
}

absl::StatusOr<Columns> XmlToColumns(std::string_view text) {
  TD_ASSIGN_OR_RETURN(XmlFile file, XmlFile::Parse(text));
  const std::string_view name = file.Name(file.root());
  if (name == "tmx") return ReadTmx(file);
  if (name == "xliff") return ReadXliff(std::move(file));
  if (name == "dataset") return ReadWmt(file);
  return Invalid("it is XML with the root <", name,
                 ">, not TMX's <tmx>, XLIFF's <xliff> or WMT's <dataset>");
}

}  // namespace

absl::StatusOr<Columns> ReadXml(LineReader& reader) {
  constexpr DocumentKind kXml = {.name = "XML", .max_bytes = 256 << 20};
  TD_ASSIGN_OR_RETURN(const std::string text, reader.Document(kXml));
  return About(reader.name(), XmlToColumns(text));
}

}  // namespace tokendrop
