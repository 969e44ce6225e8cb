#include "formats/xliff_file.h"

#include "base/status.h"
#include "base/unicode.h"
#include "text/tokens.h"

namespace tokendrop {

XliffFile::XliffFile(XmlFile xml)
    : XmlFile(std::move(xml)),
      is_version_2_(Attribute(root(), "version").starts_with('2')),
      of_root_(Inside({}, root())),
      source_language_(Attribute(root(), "srcLang")),
      target_language_(Attribute(root(), "trgLang")) {}

absl::StatusOr<XliffFile> XliffFile::Of(XmlFile xml) {
  if (xml.Name(xml.root()) != "xliff")
    return Invalid("it is not XLIFF, whose root is <xliff>");
  return XliffFile(std::move(xml));
}

absl::StatusOr<XliffFile> XliffFile::Parse(std::string_view text) {
  TD_ASSIGN_OR_RETURN(XmlFile xml, XmlFile::Parse(text));
  TD_RETURN_IF_ERROR(xml.CheckAmpersands());
  return Of(std::move(xml));
}

std::vector<size_t> XliffFile::Files() const {
  std::vector<size_t> files = Children(root());
  std::erase_if(files, [this](size_t i) { return Name(i) != "file"; });
  return files;
}

std::string_view XliffFile::SourceLanguage(size_t file) const {
  const std::string_view own = Attribute(file, "source-language");
  return own.empty() ? source_language_ : own;
}

std::string_view XliffFile::TargetLanguage(size_t file) const {
  const std::string_view own = Attribute(file, "target-language");
  return own.empty() ? target_language_ : own;
}

XliffFile::Pair XliffFile::Inside(Pair outer, size_t element) const {
  outer.element = element;
  if (Name(element) != "segment") outer.unit = element;
  if (const std::string_view value = Attribute(element, "translate");
      !value.empty())
    outer.is_fixed = value == "no";
  if (const std::string_view value = Attribute(element, "xml:space");
      !value.empty())
    outer.keeps_spaces = value == "preserve";
  return outer;
}

void XliffFile::AddPairs(const Pair& outer, std::vector<Pair>& pairs) const {
  for (const size_t child : Children(outer.element)) {
    if (IsListed(Name(child), "trans-unit segment")) {
      pairs.push_back(Inside(outer, child));
    } else if (IsListed(Name(child), "body group unit bin-unit")) {
      AddPairs(Inside(outer, child), pairs);
    }
  }
}

std::vector<XliffFile::Pair> XliffFile::PairsIn(size_t file) const {
  std::vector<Pair> pairs;
  AddPairs(Inside(of_root_, file), pairs);
  return pairs;
}

// Version 2 has "initial" as the default state, but most tools that write a
// translation write no state with it. With our own subState, it marks a draft.
bool XliffFile::IsMarkedAsNew(size_t pair) const {
  if (is_version_2_) {
    return Attribute(pair, "state") == "initial" &&
           !Attribute(pair, "subState").starts_with("tokendrop:");
  }
  const size_t target = Child(pair, "target");
  return target != kNone && Attribute(pair, "approved") != "yes" &&
         IsListed(Attribute(target, "state"), "new needs-translation");
}

bool XliffFile::IsTranslated(size_t pair) const {
  const size_t target = Child(pair, "target");
  return target != kNone && !IsBlank(Content(target)) &&
         Content(target) != "<![CDATA[]]>" && !IsMarkedAsNew(pair);
}

}  // namespace tokendrop
