// A DOCX is a zip archive of XML files, which name each other in files of
// relationships. Only paragraphs with new text and the labels of the language
// are written anew; every other byte of every member stays.

#include <unicode/locid.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "base/language.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/documents/formats.h"
#include "formats/documents/word_paragraph.h"
#include "formats/documents/zip_archive.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

using DocumentPieces = absl::Span<ParsedDocument::Piece>;

// The language that Word checks the spelling by.
struct ProofingLanguage {
  std::string tag;  // With a region, as Word needs. Empty if unknown.
  std::string_view
      attribute;  // A run has one for each of three kinds of script.
};

ProofingLanguage ProofingLanguageOf(const std::string& target) {
  const std::string code = CommonCode(target);
  if (code.empty()) return {};
  UErrorCode error = U_ZERO_ERROR;
  icu::Locale locale = icu::Locale::forLanguageTag(code, error);
  locale.addLikelySubtags(error);
  const std::string_view language = locale.getLanguage();
  const std::string_view script = locale.getScript();
  const std::string_view region = locale.getCountry();
  return {
      absl::StrCat(
          language,
          IsListed(language, "az bs sr uz") ? "-" + std::string(script) : "",
          region.empty() ? "" : "-", region),
      IsListed(language, "ja ko zh") ? "eastAsia"
      : locale.isRightToLeft() || IsListed(script, "Beng Deva Taml Thai")
          ? "bidi"
          : "val"};
}

// One of the XML files, with what is to change in it.
class WordMember {
 public:
  WordMember(uint64_t index, std::string role, DocumentText text)
      : index_(index), role_(std::move(role)), text_(std::move(text)) {}

  uint64_t index() const { return index_; }

  absl::Status Parse(const ProofingLanguage& language, ParsedDocument& document,
                     size_t& look_bytes) {
    TD_ASSIGN_OR_RETURN(xml_.file, XmlFile::Parse(text_.text));
    const XmlFile& file = xml_.file;
    TD_RETURN_IF_ERROR(file.CheckAmpersands());
    const std::string_view root = file.FullName(file.root());
    xml_.prefix = root.substr(0, root.find(':') + 1);
    if (role_ == "officeDocument" && xml_.Name(file.root()) != "document")
      return Invalid("it is not a text of Word, but a ", Printable(root));
    if (role_ == "styles" && !language.tag.empty())
      AddDefaultLanguage(language);
    for (size_t tag = 0, number = 0; tag < file.tags().size(); ++tag) {
      const std::string_view name = xml_.Name(tag);
      if (name == "p")
        TD_RETURN_IF_ERROR(AddParagraph(tag, ++number, document, look_bytes));
      if (name != "lang" || language.tag.empty()) continue;
      const std::string_view label = xml_.Attribute(tag, language.attribute);
      if (!label.empty() && !IsListed(label, "x-none zxx"))
        changes_.push_back({label, language.tag});
    }
    std::ranges::stable_sort(changes_, {}, &Change::begin);
    return absl::OkStatus();
  }

  // Null if nothing has changed.
  std::optional<std::string> Write(DocumentPieces pieces) const {
    const std::string written = Copy(text_.text, pieces);
    if (written == text_.text) return std::nullopt;
    return text_.has_mark ? "\ufeff" + written : written;
  }

 private:
  struct Change {
    std::string_view part;
    std::string text;  // Unless it is a paragraph.
    std::optional<WordParagraph> paragraph;
    size_t piece = 0;

    const char* begin() const { return part.data(); }
  };

  absl::Status AddParagraph(size_t element, size_t number,
                            ParsedDocument& document, size_t& look_bytes) {
    constexpr size_t kMostLookBytes = 512 << 20;
    constexpr size_t kEnoughOfItsStart = 40;
    Message message;
    TD_ASSIGN_OR_RETURN(WordParagraph paragraph,
                        WordParagraph::Read(xml_, element, message));
    if (!HasWords(message.parts)) return absl::OkStatus();
    look_bytes += paragraph.longest_look() * message.parts.size();
    if (look_bytes > kMostLookBytes) {
      return Invalid("the formatting of its runs could grow past the limit of ",
                     kMostLookBytes >> 20, " MiB");
    }
    std::string start;
    for (const Part& part : message.parts) {
      if (start.size() <= kEnoughOfItsStart) start += part.text;
    }
    if (start.size() > kEnoughOfItsStart)
      start = start.substr(0, StartOfCharacter(start, kEnoughOfItsStart)) + "…";
    TD_ASSIGN_OR_RETURN(
        const size_t piece,
        document.AddPiece({.message = std::move(message),
                           .entry = absl::StrCat(
                               role_ == "officeDocument" ? "" : role_ + ", ",
                               "paragraph ", number, ": ", TrimBlank(start))}));
    const std::string_view content = paragraph.content();
    changes_.push_back({content, "", std::move(paragraph), piece});
    return absl::OkStatus();
  }

  // Without one, Word would check the text in the language of its own menus.
  void AddDefaultLanguage(const ProofingLanguage& language) {
    const XmlFile& file = xml_.file;
    const std::vector<std::string_view> path = {"docDefaults", "rPrDefault",
                                                "rPr", "lang"};
    size_t parent = file.root();
    size_t depth = 0;
    for (; depth < path.size() &&
           file.Child(parent, path[depth]) != XmlFile::kNone;
         ++depth)
      parent = file.Child(parent, path[depth]);
    const std::string& w = xml_.prefix;
    std::string added =
        absl::StrCat(" ", w, language.attribute, "=\"", language.tag, "\"");
    const std::string_view tag = file.OpeningTag(parent);
    if (depth == path.size()) {
      if (xml_.Attribute(parent, language.attribute).data() == nullptr)
        changes_.push_back(
            {tag.substr(1 + file.FullName(parent).size(), 0), added});
      return;
    }
    added = absl::StrCat("<", w, "lang", added, "/>");
    for (size_t i = path.size() - 1; i-- > depth;)
      added = absl::StrCat("<", w, path[i], ">", added, "</", w, path[i], ">");
    const std::string_view content = file.Content(parent);
    if (file.Last(parent) == parent) {
      changes_.push_back(
          {tag.substr(tag.size() - 2),
           absl::StrCat(">", added, "</", file.FullName(parent), ">")});
    } else {
      // By the schema, the language comes last, and each of the others first.
      const bool is_last = depth == path.size() - 1;
      changes_.push_back(
          {content.substr(is_last ? content.size() : 0, 0), added});
    }
  }

  // `part` of the text, with the changes that lie in it.
  std::string Copy(std::string_view part, DocumentPieces pieces) const {
    std::string written;
    const char* at = part.data();
    auto change =
        std::ranges::lower_bound(changes_, at + 1, {}, &Change::begin);
    while (change != changes_.end() && change->begin() < part.end()) {
      std::optional<std::string> text = change->text;
      if (change->paragraph) text = WriteParagraph(*change, pieces);
      if (text) {
        written.append(at, change->begin()).append(*text);
        at = change->part.end();
      }
      change = std::ranges::lower_bound(change + 1, changes_.end(), at, {},
                                        &Change::begin);
    }
    return written.append(at, part.end());
  }

  std::optional<std::string> WriteParagraph(const Change& change,
                                            DocumentPieces pieces) const {
    ParsedDocument::Piece& piece = pieces[change.piece];
    if (!HasNewText(piece.message.parts)) return std::nullopt;
    std::optional<std::string> written = change.paragraph->Write(
        piece.message,
        [&](std::string_view part) { return Copy(part, pieces); });
    if (!written)
      piece.remarks.emplace_back("it was left as it is, to keep its links");
    return written;
  }

  uint64_t index_;
  std::string role_;  // The last word of its relationship's type.
  DocumentText text_;
  WordXml xml_;
  std::vector<Change> changes_;
};

class WordFile {
 public:
  explicit WordFile(std::unique_ptr<ZipArchive> archive)
      : archive_(std::move(archive)) {}

  absl::Status Parse(ParsedDocument& document, const DocumentOptions& options) {
    TD_ASSIGN_OR_RETURN(const std::vector<Related> parts, FindParts(document));
    uint64_t bytes = 0;
    for (const Related& part : parts) bytes += part.member.size;
    if (bytes > kMaxDocumentTextBytes) {
      return Invalid("its text unpacks to more than the limit of ",
                     kMaxDocumentTextBytes >> 20, " MiB of XML; split it");
    }
    if (options.admit)
      TD_RETURN_IF_ERROR(options.admit(static_cast<int64_t>(bytes)));
    const ProofingLanguage language =
        ProofingLanguageOf(options.target_language);
    size_t look_bytes = 0;
    for (const Related& part : parts) {
      TD_ASSIGN_OR_RETURN(DocumentText text, ReadXml(part.name, part.member));
      WordMember& member =
          members_.emplace_back(part.member.index, part.role, std::move(text));
      TD_RETURN_IF_ERROR(About(Printable(part.name),
                               member.Parse(language, document, look_bytes)));
    }
    // Formatting that is only written takes far less than XML that is parsed.
    bytes += look_bytes / 16;
    return options.admit ? options.admit(static_cast<int64_t>(bytes))
                         : absl::OkStatus();
  }

  absl::StatusOr<std::string> Write(DocumentPieces pieces) {
    std::map<uint64_t, std::string> contents;
    for (const WordMember& member : members_) {
      if (std::optional<std::string> written = member.Write(pieces))
        contents[member.index()] = *std::move(written);
    }
    return archive_->Finish(contents);
  }

 private:
  struct Related {
    std::string role;
    std::string name;
    ZipArchive::Member member;
  };

  absl::StatusOr<DocumentText> ReadXml(const std::string& name,
                                       const ZipArchive::Member& member) const {
    TD_ASSIGN_OR_RETURN(const std::string bytes, archive_->Read(member));
    // DecodeDocument would unpack that too.
    if (bytes.starts_with('\x1f'))
      return Invalid(Printable(name), " is not XML");
    return DecodeDocument(Printable(name), bytes, "",
                          {.bytes = DocumentFormat::kDeclared});
  }

  // The members with one of `roles` for the member `owner`, or for the file.
  absl::StatusOr<std::vector<Related>> RelatedTo(
      const std::filesystem::path& owner, std::string_view roles) const {
    constexpr size_t kMostBytes = 8 << 20;
    const std::string name =
        owner.parent_path() / "_rels" / (owner.filename().string() + ".rels");
    std::vector<Related> found;
    const std::optional<ZipArchive::Member> list = archive_->Find(name);
    if (!list) return found;
    if (list->size > kMostBytes) {
      return Invalid("its relationships unpack to more than the limit of ",
                     kMostBytes >> 20, " MiB");
    }
    TD_ASSIGN_OR_RETURN(const DocumentText text, ReadXml(name, *list));
    TD_ASSIGN_OR_RETURN(const XmlFile file,
                        About(text.name, XmlFile::Parse(text.text)));
    std::set<uint64_t> seen;
    size_t asked = 0;
    for (const size_t entry : file.Children(file.root())) {
      const std::string_view type = file.Attribute(entry, "Type");
      const std::string_view role = type.substr(type.rfind('/') + 1);
      if (!IsListed(role, roles) || ++asked > kMaxZipMembers) continue;
      const std::string target =
          (owner.parent_path() / XmlUnescaped(file.Attribute(entry, "Target")))
              .lexically_normal()
              .relative_path();
      const std::optional<ZipArchive::Member> member = archive_->Find(target);
      if (member && seen.insert(member->index).second)
        found.push_back({std::string(role), target, *member});
    }
    return found;
  }

  absl::StatusOr<std::vector<Related>> FindParts(
      ParsedDocument& document) const {
    TD_ASSIGN_OR_RETURN(std::vector<Related> parts,
                        RelatedTo("", "officeDocument"));
    if (parts.empty()) return Invalid("it is a zip archive, but no DOCX");
    parts.resize(1);
    TD_ASSIGN_OR_RETURN(
        std::vector<Related> more,
        RelatedTo(
            parts[0].name,
            "aFChunk chart comments diagramData endnotes footer footnotes "
            "header styles"));
    int left = 0;
    for (Related& part : more) {
      if (IsListed(part.role, "aFChunk chart diagramData")) {
        ++left;
      } else if (part.member.index != parts[0].member.index) {
        parts.push_back(std::move(part));
      }
    }
    if (left > 0) {
      document.warnings.push_back(
          {.kind = kFaultNames.Name(Fault::kStructure),
           .message = absl::StrCat(
               "charts, diagrams and inserted files that are not translated: ",
               left)});
    }
    return parts;
  }

  std::unique_ptr<ZipArchive> archive_;
  std::deque<WordMember> members_;  // Each has views into itself.
};

}  // namespace

absl::Status FindDocxSlots(ParsedDocument& document,
                           const DocumentOptions& options) {
  if (document.text.starts_with("\xd0\xcf\x11\xe0")) {
    return Invalid(
        "it has a password, or is of Word's old format; save it as a DOCX "
        "with no password");
  }
  if (!document.text.starts_with("PK"))
    return Invalid("it is not a DOCX, which is a zip archive");
  TD_ASSIGN_OR_RETURN(std::unique_ptr<ZipArchive> archive,
                      ZipArchive::Open(std::exchange(document.text, {})));
  const auto file = std::make_shared<WordFile>(std::move(archive));
  document.write_file = [file](DocumentPieces pieces) {
    return file->Write(pieces);
  };
  return file->Parse(document, options);
}

}  // namespace tokendrop
