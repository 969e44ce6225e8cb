// Fills the entries of a PO file that are empty or fuzzy:
//
//   #, fuzzy, c-format            # Earlier translation: "%d Datei"
//   msgid "%d folder"             # Translated by a machine.
//   msgid_plural "%d folders"     #, c-format
//   msgstr[0] "%d Datei"          msgid "%d folder"
//                                 msgid_plural "%d folders"
//                                 msgstr[0] "%d Ordner"
//                                 msgstr[1] "%d Ordner"

#include "formats/catalogues/po/po.h"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "base/language.h"
#include "base/status.h"
#include "formats/catalogues/catalogue_language.h"
#include "formats/catalogues/entries.h"
#include "formats/catalogues/po/plural_rule.h"
#include "formats/catalogues/po/po_header.h"
#include "formats/documents/formats.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

constexpr std::string_view kByMachine = "# Translated by a machine.";

// Such as "c-format".
std::vector<std::string> FormatsOf(const PoEntry& entry) {
  std::vector<std::string> formats;
  for (const std::string& flag : entry.Flags()) {
    if (flag.ends_with("-format") && !flag.starts_with("no-") &&
        !flag.starts_with("impossible-"))
      formats.emplace_back(absl::StripPrefix(flag, "possible-"));
  }
  return formats;
}

// The placeholders of any other format are found as in plain text.
std::vector<Syntax> SyntaxesOf(const std::vector<std::string>& formats) {
  constexpr std::pair<Syntax, std::string_view> kByFormat[] = {
      {Syntax::kPrintf,
       "c objc php java-printf javascript perl awk tcl ruby elisp sh-printf"},
      {Syntax::kPrintfInOrder, "python lua go gcc-internal"},
      {Syntax::kBraces, "python-brace csharp c++ rust"},
      {Syntax::kIcu, "java"}};
  std::vector<Syntax> syntaxes = {Syntax::kMaybeIcu, Syntax::kMaybeHtml,
                                  Syntax::kLines, Syntax::kAccessKeys};
  for (const auto& [syntax, names] : kByFormat) {
    if (std::ranges::any_of(formats, [&](const std::string& format) {
          return IsListed(absl::StripSuffix(format, "-format"), names);
        }))
      syntaxes.push_back(syntax);
  }
  return syntaxes;
}

// Writes an entry anew, from its first comment to its last msgstr.
struct PoEntryWriter {
  struct Form {
    std::string text;    // What stays, or else the source of the piece.
    bool is_new = true;  // Whether it has a piece.
  };

  std::string operator()(Pieces all) const {
    const Pieces own = all.subspan(
        first_piece, std::ranges::count(forms, true, &Form::is_new));
    std::vector<std::string> texts;
    texts.reserve(forms.size());
    auto* piece = own.begin();
    for (const Form& form : forms)
      texts.push_back(form.is_new ? Checked(form.text, *piece++) : form.text);
    std::vector<std::string> result = Head(texts, WarningKinds(own));
    for (size_t i = 0; i < texts.size(); ++i) {
      result.push_back(
          absl::StrCat("msgstr", is_plural ? absl::StrCat("[", i, "] ") : " ",
                       Quoted(texts[i])));
    }
    return absl::StrJoin(result, line_end);
  }

  // Gettext knows more formats than our parsers do, so it has the last word.
  std::string Checked(const std::string& source,
                      ParsedDocument::Piece& piece) const {
    std::string text = WriteMessage(piece.message);
    if (text == source || PassesPoChecks(source, text, formats)) return text;
    piece.remarks.emplace_back(
        "it stays untranslated, as gettext would refuse the translation");
    return source;
  }

  // A person may have written a draft, so it stays as a comment.
  std::vector<std::string> NewComments(const std::vector<std::string>& texts,
                                       const std::string& kinds) const {
    std::vector<std::string> comments;
    for (const std::string& draft : drafts) {
      std::string comment = EarlierTranslationComment(draft);
      if (std::ranges::count(texts, draft) == 0 &&
          std::ranges::count(comments, comment) == 0 &&
          std::ranges::count(lines, comment, &Line::second) == 0)
        comments.push_back(std::move(comment));
    }
    if (!kinds.empty()) {
      comments.push_back(absl::StrCat(kByMachine, " Check: ", kinds, "."));
    } else if (was_marked) {
      comments.emplace_back(kByMachine);
    }
    return comments;
  }

  // All that goes before the first msgstr.
  std::vector<std::string> Head(const std::vector<std::string>& texts,
                                const std::string& kinds) const {
    const bool is_fuzzy = !kinds.empty();
    std::vector<std::string> comments = NewComments(texts, kinds);
    std::vector<std::string> new_flags = flags;
    std::erase(new_flags, "fuzzy");
    const bool keeps_flags = is_fuzzy == (new_flags.size() < flags.size());
    if (is_fuzzy) new_flags.insert(new_flags.begin(), "fuzzy");
    if (keeps_flags) new_flags.clear();
    std::vector<std::string> head;
    for (const auto& [kind, text] : lines) {
      if (kind >= PoLine::kFromSource) {
        head.insert(head.end(), comments.begin(), comments.end());
        comments.clear();
      }
      if (kind >= PoLine::kFlags && !new_flags.empty())
        head.push_back("#, " +
                       absl::StrJoin(std::exchange(new_flags, {}), ", "));
      // "#|" has the source of the draft, and is only read beside "fuzzy".
      const bool goes = text.starts_with(kByMachine) ||
                        (kind == PoLine::kFlags && !keeps_flags) ||
                        (kind == PoLine::kPrevious && !is_fuzzy);
      if (!goes) head.push_back(text);
    }
    return head;
  }

  using Line = std::pair<PoLine::Kind, std::string>;

  std::vector<Line> lines;  // Before the first msgstr.
  std::vector<std::string> flags;
  std::vector<std::string> formats;
  std::vector<Form> forms;
  std::vector<std::string> drafts;
  size_t first_piece = 0;
  bool is_plural = false;
  bool was_marked = false;  // As a draft, or as a machine's.
  std::string_view line_end;
};

class PoSlotFinder {
 public:
  PoSlotFinder(ParsedDocument& document, const DocumentOptions& options,
               const PoFile& file)
      : document_(&document), options_(&options), file_(&file) {}

  absl::Status Run() {
    HeaderFields fields;
    TD_RETURN_IF_ERROR(ReadRule(fields));
    for (const PoEntry& entry : file_->entries) {
      if (IsLive(entry)) TD_RETURN_IF_ERROR(AddEntry(entry));
    }
    if (fields.empty() && document_->to_do == 0) return absl::OkStatus();
    for (Edit& edit : SetHeaderFields(*file_, std::move(fields)))
      document_->Set(edit.part, std::move(edit.text));
    return absl::OkStatus();
  }

 private:
  static bool IsLive(const PoEntry& entry) {
    return !entry.message.singular.empty() && !entry.message.is_obsolete;
  }

  // Leaves a rule in `fields` if the header needs one.
  absl::Status ReadRule(HeaderFields& fields) {
    static const RE2 kWritten(R"(nplurals\s*=\s*\d)");
    const std::optional<std::string> typed = HeaderField(*file_, kPluralField);
    std::optional<PluralRule> rule = PluralRule::Parse(typed.value_or(""));
    const bool is_needed =
        std::ranges::any_of(file_->entries, [](const PoEntry& entry) {
          return IsLive(entry) && !entry.message.plural.empty();
        });
    if (!rule) {
      const bool is_broken = typed && RE2::PartialMatch(*typed, kWritten);
      const bool is_unknown = CommonCode(options_->target_language).empty();
      if (!is_needed && (!typed || is_broken || is_unknown))
        return absl::OkStatus();
      if (is_broken) {
        return Invalid("its Plural-Forms is malformed, or has more than ",
                       PluralRule::kMaxForms, " forms; mend or remove it");
      }
      if (is_unknown) return LacksTargetLanguage();
      rule = PluralRule::Of(options_->target_language);
      fields.emplace_back(kPluralField, rule->text);
    }
    for (int form = 0; form < rule->forms; ++form)
      forms_.push_back(
          FormThat([&](int n) { return rule->form_of[n] == form; }));
    return absl::OkStatus();
  }

  CountedSource SourceOf(const PoMessage& message, size_t form) const {
    if (message.plural.empty()) return {message.singular};
    if (!forms_[form]) return {message.plural};  // As for millions in French.
    if (forms_.size() == 1) return {message.plural, forms_[0]->other_example};
    return SourceFor(*forms_[form], message.singular, message.plural);
  }

  PoEntryWriter WriterFor(const PoEntry& entry) const {
    PoEntryWriter writer{
        .flags = entry.Flags(),
        .formats = FormatsOf(entry),
        .first_piece = document_->pieces.size(),
        .is_plural = !entry.message.plural.empty(),
        .was_marked = entry.message.is_fuzzy && entry.message.HasText(),
        .line_end = file_->line_end};
    for (const auto& [kind, text] : entry.lines) {
      if (kind != PoLine::kTranslation) writer.lines.emplace_back(kind, text);
      if (text.starts_with(kByMachine)) writer.was_marked = true;
    }
    return writer;
  }

  absl::Status AddEntry(const PoEntry& entry) {
    const PoMessage& message = entry.message;
    const std::vector<std::string>& old = message.translations;
    const size_t count = message.plural.empty() ? 1 : forms_.size();
    const bool replaces = options_->replace_translated;
    const auto stays = [&](size_t i) {
      return !replaces && !message.is_fuzzy &&
             i < std::min(count, old.size()) && !old[i].empty();
    };
    if (std::ranges::all_of(std::views::iota(size_t{0}, count), stays)) {
      ++document_->kept;
      return absl::OkStatus();
    }
    ++document_->to_do;
    PoEntryWriter writer = WriterFor(entry);
    for (size_t i = 0; i < old.size() && !replaces; ++i) {
      if (!stays(i) && !old[i].empty()) writer.drafts.push_back(old[i]);
    }
    const ParseOptions syntax{SyntaxesOf(writer.formats),
                              options_->target_language};
    for (size_t i = 0; i < count; ++i) {
      if (stays(i)) {
        writer.forms.push_back({old[i], /*is_new=*/false});
        continue;
      }
      CountedSource source = SourceOf(message, i);
      TD_RETURN_IF_ERROR(
          AddEntryPiece(*document_, ParseMessage(source.text, syntax),
                        source.text,
                        {.name = entry.Name(), .count = source.count})
              .status());
      writer.forms.push_back({std::move(source.text)});
    }
    document_->AddSlot(
        {entry.lines[0].text.begin(), entry.Translations().end()},
        std::move(writer));
    return absl::OkStatus();
  }

  ParsedDocument* document_;
  const DocumentOptions* options_;
  const PoFile* file_;
  std::vector<std::optional<PluralForm>> forms_;
};

absl::Status FindPoSlots(ParsedDocument& document,
                         const DocumentOptions& options) {
  document.has_mark = false;  // Gettext refuses one.
  TD_ASSIGN_OR_RETURN(const PoFile file, SplitPo(document.text));
  return PoSlotFinder(document, options, file).Run();
}

}  // namespace

const CatalogueFormat kPoCatalogue = {.before_region = '_',
                                      .parts = PoParts,
                                      .update = UpdatePo,
                                      .find_slots = FindPoSlots};

}  // namespace tokendrop
