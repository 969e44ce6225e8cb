// Android's strings.xml, with its plurals and arrays.

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "formats/catalogues/android_text.h"
#include "formats/catalogues/keyed.h"
#include "formats/catalogues/xml_edits.h"
#include "formats/documents/formats.h"
#include "formats/xml_file.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr std::string_view kReviewComment = "<!-- Needs review: ";

KeyedNode NodeAt(const XmlFile& file, size_t element) {
  KeyedNode node{.whole = file.Whole(element), .value = file.Content(element)};
  if (element > 0 && file.Whole(element - 1).starts_with(kReviewComment) &&
      file.Whole(element - 1).end() == file.Indent(element).begin())
    node.whole = {file.Whole(element - 1).begin(), node.whole.end()};
  node.lead = LeadAtEnd({file.text().begin(), node.whole.begin()});
  return node;
}

// A missing string falls back on the source's, so an empty one is meant.
KeyedNode::Kind KindOfString(const XmlFile& file, size_t element) {
  if (file.Attribute(element, "translatable") == "false")
    return KeyedNode::kFixedText;
  const std::string_view text =
      absl::StripAsciiWhitespace(file.Content(element));
  const bool is_reference = (text.starts_with('@') || text.starts_with('?')) &&
                            text.find_first_of(" <") == std::string_view::npos;
  return text.empty() || is_reference ? KeyedNode::kResource : KeyedNode::kText;
}

void ReadItems(const XmlFile& file, size_t element, KeyedNode& node) {
  for (const size_t child : file.Children(element)) {
    if (file.Name(child) != "item") continue;
    KeyedNode item = NodeAt(file, child);
    item.kind = KindOfString(file, child);
    const std::string_view quantity = file.Attribute(child, "quantity");
    item.key = node.kind == KeyedNode::kList
                   ? absl::StrCat(node.children.size())
                   : std::string(quantity);
    if (node.kind == KeyedNode::kGroup && item.kind == KeyedNode::kText)
      item.category = quantity;
    node.children.push_back(std::move(item));
  }
}

KeyedNode ReadResource(const XmlFile& file, size_t element) {
  KeyedNode node = NodeAt(file, element);
  std::string_view type = file.Name(element);
  if (type == "item") type = file.Attribute(element, "type");
  const std::string_view product = file.Attribute(element, "product");
  // As the program names it. Each type has names of its own.
  node.key = absl::StrCat(
      type == "string" ? "" : type, type == "string" ? "" : "/",
      file.Attribute(element, "name"), product.empty() ? "" : "@", product);
  node.kind = KeyedNode::kResource;
  if (!IsListed(type, "string plurals string-array")) return node;
  if (type == "string" || file.Attribute(element, "translatable") == "false") {
    node.kind = KindOfString(file, element);
    return node;
  }
  node.kind = type == "plurals" ? KeyedNode::kGroup : KeyedNode::kList;
  ReadItems(file, element, node);
  return node;
}

absl::StatusOr<KeyedFile> ReadAndroid(std::string_view text) {
  TD_ASSIGN_OR_RETURN(const XmlFile file, XmlFile::Parse(text));
  TD_RETURN_IF_ERROR(file.CheckAmpersands());
  if (file.Name(file.root()) != "resources")
    return Invalid("it is not Android's strings, whose root is <resources>");
  KeyedFile result{.root = NodeAt(file, file.root()),
                   .language = file.Attribute(file.root(), "tools:locale")};
  result.root.kind = KeyedNode::kGroup;
  size_t entries = 0;
  for (const size_t element : file.Children(file.root())) {
    entries += 1 + file.Descendants(element, "item").size();
    if (entries > kMaxEntries) return TooManyEntries();
    result.root.children.push_back(ReadResource(file, element));
  }
  return result;
}

absl::Status AddAndroidString(ParsedDocument& document, const XmlFile& file,
                              size_t element, EntryText about,
                              const DocumentOptions& options) {
  const std::string_view content = file.Content(element);
  const std::string_view typed = absl::StripAsciiWhitespace(content);
  AndroidStyle style;
  absl::StatusOr<Message> message =
      ReadAndroidText(file, element, options.target_language, style);
  const bool is_read = message.ok();
  const std::string source = is_read ? WriteAndroidText(*message, style) : "";
  TD_ASSIGN_OR_RETURN(
      const size_t piece,
      AddEntryPiece(document, std::move(message), typed, std::move(about)));
  const std::string_view tag = file.OpeningTag(element);
  const std::string lead(LeadAtEnd({file.text().begin(), tag.begin()}));
  document.AddSlot(tag, [=, tag = std::string(tag)](Pieces all) {
    const std::string kinds = WarningKinds(all.subspan(piece, 1));
    const std::string text = WriteAndroidText(all[piece].message, style);
    // The compiler would take two percent signs for conversions.
    const bool needs_attribute =
        is_read && text != source && tag.starts_with("<string") &&
        !style.is_formatted && std::ranges::count(text, '%') > 1;
    return absl::StrCat(
        kinds.empty() ? "" : absl::StrCat(kReviewComment, kinds, " -->", lead),
        needs_attribute ? WithAttribute(tag, "formatted", "false") : tag);
  });
  document.AddSlot(typed, [=](Pieces all) -> std::optional<std::string> {
    std::string text = WriteAndroidText(all[piece].message, style);
    if (!is_read || text == source) return std::nullopt;
    return text;
  });
  return absl::OkStatus();
}

absl::Status AddAndroidSlots(ParsedDocument& document,
                             const DocumentText& input,
                             std::vector<KeyedTask> tasks,
                             const DocumentOptions& options) {
  TD_ASSIGN_OR_RETURN(const XmlFile source, XmlFile::Parse(input.text));
  TD_ASSIGN_OR_RETURN(const XmlFile file, XmlFile::Parse(document.text));
  if (Edit edit = NamespacesFor(source, file); !tasks.empty())
    document.Set(edit.part, std::move(edit.text));
  size_t element = 0;
  for (KeyedTask& task : tasks) {
    while (file.OpeningTag(element).end() != task.value.begin()) ++element;
    TD_RETURN_IF_ERROR(AddAndroidString(document, file, element,
                                        std::move(task.about), options));
  }
  return absl::OkStatus();
}

constexpr KeyedFormat kKeyedAndroid = {"", ReadAndroid, AddAndroidSlots};

}  // namespace

const CatalogueFormat kAndroidCatalogue = {.keyed = &kKeyedAndroid};

}  // namespace tokendrop
