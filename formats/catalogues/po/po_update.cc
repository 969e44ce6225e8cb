// Brings a PO catalogue up to date with a template, much as msgmerge does:
//
//   template            catalogue            result
//                       # Checked.           # Checked.
//   #: main.c:20        #: main.c:12         #: main.c:20
//   msgid "Open"        msgid "Open"         msgid "Open"
//   msgstr ""           msgstr "Öffnen"      msgstr "Öffnen"
//
//   msgid "Save all"    msgid "Save"         msgid "Save all"
//   msgstr ""           msgstr "Sichern"     msgstr ""
//
//                                            #~ msgid "Save"
//                                            #~ msgstr "Sichern"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "formats/catalogues/po/po.h"
#include "formats/catalogues/po/po_entries.h"

namespace tokendrop {
namespace {

using Lines = std::vector<std::string>;

// As gettext joins them in a compiled catalogue.
std::string KeyOf(const PoMessage& message) {
  return message.context
             ? absl::StrCat(*message.context, "\x04", message.singular)
             : message.singular;
}

bool IsTranslated(const PoMessage& message) {
  return message.HasText() && !message.is_fuzzy;
}

// Appends the lines of one kind, without the mark of an obsolete entry.
void Take(const PoEntry& entry, PoLine::Kind kind, Lines& lines) {
  for (const PoLine& line : entry.lines) {
    if (line.kind != kind) continue;
    std::string_view text = absl::StripLeadingAsciiWhitespace(line.text);
    if (!absl::ConsumePrefix(&text, "#~")) {
      lines.emplace_back(line.text);
    } else if (text.starts_with('|')) {
      lines.push_back(absl::StrCat("#", text));
    } else {
      lines.emplace_back(absl::StripLeadingAsciiWhitespace(text));
    }
  }
}

Lines AsItIs(const std::vector<PoLine>& lines) {
  Lines result;
  for (const PoLine& line : lines) result.emplace_back(line.text);
  return result;
}

Lines AsObsolete(const PoEntry& entry) {
  if (entry.message.is_obsolete) return AsItIs(entry.lines);
  Lines lines;
  for (const auto& [kind, text] : entry.lines) {
    if (kind == PoLine::kPrevious) {
      lines.push_back(absl::StrCat("#~", text.substr(text.find('|'))));
    } else {
      lines.push_back(absl::StrCat(kind >= PoLine::kKey ? "#~ " : "", text));
    }
  }
  return lines;
}

// Appends those of `more` that `lines` lack.
void Join(const Lines& more, Lines& lines) {
  std::unordered_set<std::string> seen(lines.begin(), lines.end());
  for (const std::string& line : more) {
    if (seen.insert(line).second) lines.push_back(line);
  }
}

// The template says what the source is like. Other flags are the translator's.
void TakeFlags(const PoEntry& fresh, const PoEntry& old, bool is_fuzzy,
               Lines& lines) {
  const Lines before = old.Flags();
  Lines own = before;
  std::erase_if(own, [](const std::string& flag) {
    return flag.ends_with("-format") || flag.starts_with("range:");
  });
  Lines flags = fresh.Flags();
  Join(own, flags);
  std::erase(flags, "fuzzy");
  if (is_fuzzy) flags.insert(flags.begin(), "fuzzy");
  const auto sorted = [](Lines list) {
    std::ranges::sort(list);
    return list;
  };
  if (sorted(flags) == sorted(before)) {
    Take(old, PoLine::kFlags, lines);
  } else if (!flags.empty()) {
    lines.push_back("#, " + absl::StrJoin(flags, ", "));
  }
}

class PoUpdate {
 public:
  PoUpdate(const PoFile& fresh, const PoFile& old)
      : fresh_(&fresh), old_(&old) {
    for (const PoEntry& entry : old.entries)
      unused_[KeyOf(entry.message)] = &entry;
  }

  Updated Run() {
    if (const PoEntry* header =
            old_->Header() != nullptr ? old_->Header() : fresh_->Header())
      Write(AsItIs(header->lines));
    unused_.erase("");
    for (const PoEntry& entry : fresh_->entries) {
      if (entry.message.IsHeader() || entry.message.is_obsolete) continue;
      const auto old = unused_.extract(KeyOf(entry.message));
      Write(old.empty() ? AsItIs(entry.lines) : Merged(entry, *old.mapped()));
    }
    for (const PoEntry& entry : old_->entries) {
      if (!unused_.contains(KeyOf(entry.message))) continue;
      if (IsWorthKeeping(entry)) Write(AsObsolete(entry));
    }
    for (const PoEntry& entry : fresh_->entries) {
      if (entry.message.is_obsolete && !entry.message.IsHeader() &&
          !unused_.contains(KeyOf(entry.message)))
        Write(AsItIs(entry.lines));
    }
    Lines last = AsItIs(old_->last_comments);
    Join(AsItIs(fresh_->last_comments), last);
    Write(last);
    return std::move(result_);
  }

 private:
  static bool IsWorthKeeping(const PoEntry& entry) {
    return entry.message.HasText() || entry.message.is_obsolete ||
           std::ranges::count(entry.lines, PoLine::kComment, &PoLine::kind) > 0;
  }

  void Write(const Lines& lines) {
    if (lines.empty()) return;
    const std::string_view end = old_->line_end;
    absl::StrAppend(&result_.text, result_.text.empty() ? "" : end,
                    absl::StrJoin(lines, end), end);
  }

  Lines Merged(const PoEntry& fresh, const PoEntry& old) {
    const bool is_same = fresh.message.plural == old.message.plural;
    const bool old_stays =
        is_same && (IsTranslated(old.message) ||
                    (old.message.HasText() && !IsTranslated(fresh.message)));
    if (old_stays && IsTranslated(fresh.message) &&
        fresh.message.translations != old.message.translations)
      result_.conflicts.push_back(fresh.message.singular);
    Lines lines;
    Take(old, PoLine::kComment, lines);
    Lines comments;
    Take(fresh, PoLine::kComment, comments);
    for (const std::string& text : old.message.translations) {
      if (!old_stays && !text.empty())
        comments.push_back(EarlierTranslationComment(text));
    }
    Join(comments, lines);
    const PoEntry& chosen = old_stays ? old : fresh;
    Take(fresh, PoLine::kFromSource, lines);
    TakeFlags(fresh, old, chosen.message.is_fuzzy, lines);
    Take(chosen, PoLine::kPrevious, lines);
    Take(is_same ? old : fresh, PoLine::kKey, lines);
    Take(chosen, PoLine::kTranslation, lines);
    return lines;
  }

  const PoFile* fresh_;
  const PoFile* old_;
  std::unordered_map<std::string, const PoEntry*> unused_;  // Of `old_`.
  Updated result_;
};

bool HasDomains(const PoFile& file) {
  return std::ranges::any_of(file.entries, [](const PoEntry& entry) {
    return std::ranges::count(entry.lines, PoLine::kDomain, &PoLine::kind) > 0;
  });
}

}  // namespace

absl::StatusOr<Updated> UpdatePo(const std::string& fresh,
                                 const std::string& old) {
  TD_ASSIGN_OR_RETURN(const PoFile fresh_file, SplitPo(fresh));
  TD_ASSIGN_OR_RETURN(const PoFile old_file, SplitPo(old));
  if (HasDomains(fresh_file) || HasDomains(old_file)) {
    return Invalid(
        "a catalogue with 'domain' lines cannot be updated; give each domain "
        "a file");
  }
  return PoUpdate(fresh_file, old_file).Run();
}

}  // namespace tokendrop
