// Catalogues in JSON: nested or flat, i18next's, and Flutter's ARB.

#include <re2/re2.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/json_fields.h"
#include "base/unicode.h"
#include "formats/catalogues/keyed.h"
#include "formats/documents/formats.h"
#include "formats/documents/structured.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// An attribute in the metadata of an ARB message.
constexpr std::string_view kReviewKey = "x-needs-review";

std::string Unquoted(std::string_view string) {
  if (absl::StrContains(string, '\\'))
    return Json::parse(string).get<std::string>();
  return std::string(string.substr(1, string.size() - 2));
}

// Unlike ParseJson, this takes any number of keys.
absl::Status CheckIsJson(std::string_view text) {
  try {
    if (!Json::accept(text)) std::ignore = nlohmann::json::parse(text);
    return absl::OkStatus();
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    return Invalid("not valid JSON: ",
                   Printable(what.substr(what.find(' ') + 1, 200)));
  }
}

// Finds the places of the values in valid JSON, which its library does not
// tell.
class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text) : text_(text), rest_(text) {}

  absl::Status Read(KeyedNode& node, bool has_key, int depth) {
    if (++nodes_ > kMaxEntries) return TooManyEntries();
    if (depth > kMaxNesting) {
      return Invalid("JSON is nested deeper than the limit of ", kMaxNesting,
                     " levels");
    }
    Skip("");
    const char* begin = rest_.begin();
    node.lead = LeadAtEnd({text_.begin(), begin});
    if (has_key) {
      node.key = Unquoted(TakeString());
      Skip(":");
    }
    if (rest_[0] == '{' || rest_[0] == '[') {
      TD_RETURN_IF_ERROR(ReadChildren(node, depth));
    } else {
      const bool is_string = rest_[0] == '"';
      node.value =
          is_string ? TakeString() : Take(rest_.find_first_of(",]} \t\r\n"));
      node.is_gap = node.value == R"("")" || node.value == "null";
      if (is_string && !node.is_gap) node.kind = KeyedNode::kText;
    }
    node.whole = {begin, rest_.begin()};
    return absl::OkStatus();
  }

 private:
  void Skip(std::string_view sign) {
    rest_ = absl::StripLeadingAsciiWhitespace(
        absl::StripPrefix(absl::StripLeadingAsciiWhitespace(rest_), sign));
  }

  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view TakeString() {
    size_t end = 1;
    while (rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    return Take(end + 1);
  }

  absl::Status ReadChildren(KeyedNode& node, int depth) {
    const bool is_object = Take(1) == "{";
    node.kind = is_object ? KeyedNode::kGroup : KeyedNode::kList;
    const char* begin = rest_.begin();
    for (Skip(""); rest_[0] != '}' && rest_[0] != ']'; Skip(",")) {
      KeyedNode& child = node.children.emplace_back();
      if (!is_object) child.key = absl::StrCat(node.children.size() - 1);
      TD_RETURN_IF_ERROR(Read(child, is_object, depth + 1));
    }
    node.value = {begin, Take(1).begin()};
    return absl::OkStatus();
  }

  std::string_view text_;
  std::string_view rest_;
  size_t nodes_ = 0;
};

absl::StatusOr<KeyedNode> ScanJson(std::string_view text) {
  if (!absl::StripLeadingAsciiWhitespace(text).starts_with('{')) {
    return Invalid(
        "it is no catalogue, which in JSON is one object with a key for each "
        "message; take the texts of a list of records with `data`");
  }
  KeyedNode root;
  TD_RETURN_IF_ERROR(JsonScanner(text).Read(root, /*has_key=*/false, 1));
  return root;
}

const KeyedNode* Member(const KeyedNode& object, std::string_view key) {
  const auto found = std::ranges::find(object.children, key, &KeyedNode::key);
  return found == object.children.end() ? nullptr : &*found;
}

void MakeData(KeyedNode& node) {
  node.kind = KeyedNode::kData;
  node.children.clear();
}

// "step_one" is only a form if there is a "step_other", and "kind_other" only
// if it has a count or there is a "kind_one".
void FindPlurals(KeyedNode& group) {
  static const RE2 kForm(
      R"re("((?:[^"\\]*_)?)(zero|one|two|few|many|other)")re");
  std::unordered_map<std::string, const KeyedNode*> texts;
  for (const KeyedNode& node : group.children) {
    if (node.kind == KeyedNode::kText) texts[node.key] = &node;
  }
  for (KeyedNode& node : group.children) {
    std::string_view typed = node.whole;
    std::string stem;
    std::string_view category;
    if (node.kind != KeyedNode::kText ||
        !RE2::Consume(&typed, kForm, &stem, &category))
      continue;
    const auto other = texts.find(stem + "other");
    if (other != texts.end() && (texts.contains(stem + "one") ||
                                 (!stem.empty() && category == "other" &&
                                  absl::StrContains(node.value, "{{count"))))
      node.category = category;
  }
}

// Takes out what only describes messages: "@" keys, as in ARB and MediaWiki,
// and the placeholders and descriptions of browser extensions and FormatJS.
void Classify(KeyedNode& group) {
  const bool is_message = Member(group, "defaultMessage") != nullptr ||
                          (Member(group, "message") != nullptr &&
                           Member(group, "placeholders") != nullptr);
  std::unordered_set<std::string> not_texts;
  for (KeyedNode& node : group.children) {
    if (!node.key.starts_with('@') || node.kind != KeyedNode::kGroup) continue;
    node.describes = node.key.substr(1);
    const KeyedNode* type = Member(node, "type");
    if (type != nullptr && IsListed(type->value, R"("image" "css")"))
      not_texts.insert(node.describes);
  }
  for (KeyedNode& node : group.children) {
    if ((node.key.starts_with('@') && node.kind == KeyedNode::kGroup) ||
        node.key.starts_with("@@") || node.key == "$schema" ||
        not_texts.contains(node.key) ||
        (is_message && !IsListed(node.key, "message defaultMessage")))
      MakeData(node);
    if (!node.children.empty()) Classify(node);
  }
  if (group.kind == KeyedNode::kGroup) FindPlurals(group);
}

absl::StatusOr<KeyedFile> ReadJson(std::string_view text) {
  TD_RETURN_IF_ERROR(CheckIsJson(text));
  KeyedFile file;
  TD_ASSIGN_OR_RETURN(file.root, ScanJson(text));
  if (const KeyedNode* locale = Member(file.root, "@@locale");
      locale != nullptr && locale->kind == KeyedNode::kText)
    file.language = locale->value.substr(1, locale->value.size() - 2);
  Classify(file.root);
  return file;
}

// Flutter shows a placeholder between apostrophes, and ICU takes it for quoted
// text, so it must stay whole. In vue-i18n a bar parts the forms of a plural.
absl::StatusOr<Message> ParseJsonMessage(std::string_view text, bool is_arb,
                                         const DocumentOptions& options) {
  static const RE2 kQuoted(R"(('\{\w+\}'))");
  static const RE2 kBar(R"(( \| ))");
  Message message;
  std::string_view rest = text;
  const char* at = text.begin();
  const auto add_text_up_to = [&](const char* end) {
    if (at != end) message.parts.push_back({.text = std::string(at, end)});
  };
  for (std::string_view code;
       message.parts.size() < kMaxCodes &&
       RE2::FindAndConsume(&rest, is_arb ? kQuoted : kBar, &code);
       at = code.end()) {
    add_text_up_to(code.begin());
    message.parts.push_back({.kind = is_arb ? Part::kWord : Part::kBreak,
                             .text = std::string(code),
                             .spelling = std::string(code),
                             .id = static_cast<int>(message.parts.size())});
  }
  add_text_up_to(text.end());
  return ParseInside(std::move(message),
                     {{is_arb ? Syntax::kIcu : Syntax::kMaybeIcu,
                       Syntax::kMaybeHtml, Syntax::kLines},
                      options.target_language});
}

// Beside a brace ICU needs an apostrophe doubled, and Flutter would show both.
void CurlOuterApostrophes(std::vector<Part>& parts) {
  for (Part& part : parts) {
    for (Branch& branch : part.branches) CurlOuterApostrophes(branch.parts);
    std::string& text = part.text;
    if (!part.is_new) continue;
    if (text.ends_with('\'')) text.replace(text.size() - 1, 1, "’");
    if (text.starts_with('\'')) text.replace(0, 1, "’");
  }
}

// Sets or removes the attribute in an ARB message's `metadata`, which is made
// if it is null.
void AddReviewMark(ParsedDocument& document, size_t piece,
                   const KeyedNode& message, const KeyedNode* metadata) {
  std::string_view place = message.whole.substr(message.whole.size());
  std::string before =
      absl::StrCat(",", message.lead, DumpJson(Json("@" + message.key)), ": {");
  std::string after = "}";
  if (metadata != nullptr) {
    const std::vector<KeyedNode>& members = metadata->children;
    place = metadata->value.substr(0, 0);
    before = members.empty() ? "" : members[0].lead;
    after = members.empty() ? "" : ",";
    if (const KeyedNode* old = Member(*metadata, kReviewKey)) {
      const bool is_last = old == &members.back();
      const char* begin =
          old == members.data() ? place.begin() : (old - 1)->whole.end();
      const bool takes_comma = old == members.data() && !is_last;
      place = {begin, takes_comma ? (old + 1)->lead.begin() : old->whole.end()};
      before = {begin, old->whole.begin()};
      after = {old->whole.end(), place.end()};
    }
  }
  document.AddSlot(place, [=](Pieces all) -> std::string {
    const std::string kinds = WarningKinds(all.subspan(piece, 1));
    if (kinds.empty()) return "";
    return absl::StrCat(before, "\"", kReviewKey, "\": \"", kinds, "\"", after);
  });
}

absl::Status AddJsonSlots(ParsedDocument& document, const DocumentText& input,
                          std::vector<KeyedTask> tasks,
                          const DocumentOptions& options) {
  document.has_mark = false;  // JSON forbids one.
  TD_ASSIGN_OR_RETURN(const KeyedNode root, ScanJson(document.text));
  const bool is_arb =
      ExtensionOf(input.name) == ".arb" ||
      Member(root, "@@locale") != nullptr ||
      std::ranges::any_of(root.children, [](const KeyedNode& node) {
        return node.key.starts_with('@') &&
               Member(node, "placeholders") != nullptr;
      });
  std::unordered_map<const char*, const KeyedNode*> messages;
  std::unordered_map<std::string, const KeyedNode*> metadata;
  for (const KeyedNode& node : root.children) {
    if (is_arb) messages[node.value.data()] = &node;
    if (node.key.starts_with('@') && node.kind == KeyedNode::kGroup)
      metadata[node.key.substr(1)] = &node;
  }
  for (KeyedTask& task : tasks) {
    std::string source = Unquoted(task.value);
    TD_ASSIGN_OR_RETURN(
        const size_t piece,
        AddEntryPiece(document, ParseJsonMessage(source, is_arb, options),
                      source, std::move(task.about)));
    document.AddSlot(task.value, [=](Pieces all) -> std::optional<std::string> {
      if (is_arb) CurlOuterApostrophes(all[piece].message.parts);
      const std::string text = WriteMessage(all[piece].message);
      if (text == source) return std::nullopt;
      return DumpJson(Json(text));
    });
    const auto message = messages.find(task.value.data());
    if (message == messages.end()) continue;
    const auto own = metadata.extract(message->second->key);
    AddReviewMark(document, piece, *message->second,
                  own.empty() ? nullptr : own.mapped());
  }
  return absl::OkStatus();
}

constexpr KeyedFormat kKeyedJson = {",", ReadJson, AddJsonSlots};

}  // namespace

const CatalogueFormat kJsonCatalogue = {.before_region = '_',
                                        .keyed = &kKeyedJson};

}  // namespace tokendrop
