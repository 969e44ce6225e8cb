// SRT and WebVTT. What is translated at once is a sentence, which may run over
// lines and cues. A dash, a tag around a whole line and the like stay in place.
//
//   00:01 --> 00:03
//   - Is it yours?             one piece:   "Is it yours?"
//   - <i>I have never</i>      the next:    "I have never seen it."
//
//   00:03 --> 00:05
//   <i>seen it.</i>

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/language.h"
#include "base/segmentation.h"
#include "base/status.h"
#include "base/unicode.h"
#include "formats/documents/cue_lines.h"
#include "formats/documents/formats.h"
#include "text/entities.h"
#include "text/lines.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// Players differ on what a tag of SRT is. "{\an8}" places a cue.
constexpr std::string_view kCueTag =
    R"(</?[A-Za-z][^<>]*>|<\d[\d:.]*>|\{\\[^{}]*\})";

// No sentence runs on past a longer silence, or past a cue that makes it
// longer.
constexpr double kMostSilentSeconds = 3;
constexpr size_t kMostSentenceBytes = 400;

struct Cue {
  double start = 0;
  double end = 0;
  std::vector<std::string_view> lines;
};

double SecondsOf(std::string_view time) {
  double seconds = 0;
  for (const std::string_view field : absl::StrSplit(time, ':')) {
    std::string number(field);
    std::ranges::replace(number, ',', '.');
    double value = 0;
    if (absl::SimpleAtod(number, &value)) seconds = 60 * seconds + value;
  }
  return seconds;
}

// Reads the cues one by one. In WebVTT a cue ends at an empty line. SRT has
// nothing else between its cues, so there it ends only where the next starts.
class CueReader {
 public:
  CueReader(ParsedDocument& document, bool is_vtt)
      : document_(&document), rest_(document.text), is_vtt_(is_vtt) {}

  // False at the end.
  absl::StatusOr<bool> Next(Cue& cue) {
    static const RE2 kTime(R"(\d:\d\d)");
    std::optional<Cue> found = std::exchange(next_, std::nullopt);
    bool is_open = found.has_value();
    bool after_blank = false;
    bool last_is_id = false;
    while (!rest_.empty() && !next_) {
      const std::string_view line = TakeLine(rest_);
      if (absl::StrContains(line, "-->")) {
        if (std::optional<Cue> started = CueAt(line)) {
          (found ? next_ : found) = std::move(started);
          is_open = true;
          continue;
        }
        if (is_vtt_ || RE2::PartialMatch(line, kTime)) {
          return Invalid("line ", document_->LineOf(line),
                         " has '-->', but not the two times of a cue");
        }
      }
      if (is_vtt_ && line.empty()) is_open = last_is_id = false;
      const bool is_blank = IsBlank(line);
      if (is_open && !is_blank) {
        found->lines.push_back(line);
        last_is_id =
            std::ranges::all_of(TrimBlank(line), absl::ascii_isdigit) ||
            (is_vtt_ && after_blank && found->lines.size() > 1);
      }
      last_is_id = last_is_id && !is_blank;
      after_blank = is_blank;
    }
    if (!found) return false;
    if (next_ && last_is_id) found->lines.pop_back();
    cue = *std::move(found);
    return true;
  }

 private:
  static std::optional<Cue> CueAt(std::string_view line) {
    static const RE2 kTimes(
        R"(\s*((?:\d+:){1,2}\d+(?:[,.]\d+)?)\s*-->\s*((?:\d+:){1,2}\d+(?:[,.]\d+)?).*)");
    std::string_view start;
    std::string_view end;
    if (!RE2::FullMatch(line, kTimes, &start, &end)) return std::nullopt;
    return Cue{SecondsOf(start), SecondsOf(end)};
  }

  ParsedDocument* document_;
  std::string_view rest_;
  bool is_vtt_;
  std::optional<Cue> next_;  // The one whose times ended the last.
};

struct CueTag {
  std::string_view typed;
  Part::Kind kind = Part::kMark;
  int id = 0;
};

struct CueLine {
  int64_t cue = 0;           // From 1.
  std::string_view body;     // Without what stays in place at its ends.
  std::vector<CueTag> tags;  // Those of the whole line.
  std::string shown;         // The body without tags.
  std::string voice;         // The last tag that names a speaker or a colour.
  bool starts_turn = false;  // No sentence runs on into it.
  bool ends_in_music = false;
};

std::string_view LeadOf(std::string_view line) {
  static const RE2 kLead(absl::StrCat(
      "((?:", kCueTag,
      R"(|[\s\p{Zs}\p{Cf}\p{Pd}−♪♫]|>>|&gt;&gt;|&(?:nbsp|lrm|rlm);|\.\.\.|…)*))"));
  std::string_view rest = line;
  RE2::Consume(&rest, kLead);
  std::string_view lead = line.substr(0, line.size() - rest.size());
  // A minus sign.
  if (!rest.empty() && absl::ascii_isdigit(rest[0]) &&
      !absl::ConsumeSuffix(&lead, "-"))
    absl::ConsumeSuffix(&lead, "−");
  return lead;
}

std::string_view TrailOf(std::string_view line) {
  static const RE2 kTrail(absl::StrCat("(?:", kCueTag, R"(|[\s♪♫])*$)"));
  std::string_view trail = line.substr(line.size());
  kTrail.Match(line, 0, line.size(), RE2::UNANCHORED, &trail, 1);
  return trail;
}

std::string WithoutCueTags(std::string_view text) {
  static const RE2 kTag{std::string(kCueTag)};
  std::string shown(text);
  RE2::GlobalReplace(&shown, kTag, "");
  return shown;
}

// Finds the tags of a cue's `typed` lines, and pairs those that have partners.
std::vector<CueLine> TagLines(const std::vector<std::string_view>& typed,
                              int& next_id) {
  static const RE2 kTag(absl::StrCat("(", kCueTag, ")"));
  std::vector<CueLine> lines(typed.size());
  std::map<std::string, std::vector<std::pair<size_t, size_t>>> open;
  for (size_t i = 0; i < typed.size(); ++i) {
    std::string_view rest = typed[i];
    for (std::string_view tag; RE2::FindAndConsume(&rest, kTag, &tag);) {
      CueTag& found = lines[i].tags.emplace_back(tag, Part::kMark, next_id++);
      const bool closes = tag[1] == '/';
      const std::string_view inside = tag.substr(closes ? 2 : 1);
      const std::string name = absl::AsciiStrToLower(
          inside.substr(0, inside.find_first_of(" \t.>")));
      if (name == "v") found.kind = Part::kBreak;
      if (name == "v" || !absl::ascii_isalpha(inside[0])) continue;
      auto& waiting = open[name];
      if (!closes) waiting.emplace_back(i, lines[i].tags.size() - 1);
      if (!closes || waiting.empty()) continue;
      CueTag& partner = lines[waiting.back().first].tags[waiting.back().second];
      waiting.pop_back();
      partner.kind = Part::kOpen;
      found = {tag, Part::kClose, partner.id};
    }
  }
  return lines;
}

bool IsInside(std::string_view part, std::string_view text) {
  return part.begin() >= text.begin() && part.end() <= text.end();
}

// A tag at the end of a line belongs to the text if its partner does.
void WidenBodies(std::vector<CueLine>& lines) {
  std::set<int> inside;
  for (const CueLine& line : lines) {
    for (const CueTag& tag : line.tags) {
      if (IsInside(tag.typed, line.body)) inside.insert(tag.id);
    }
  }
  for (CueLine& line : lines) {
    for (const CueTag& tag : line.tags) {
      if (!inside.contains(tag.id)) continue;
      line.body = {std::min(line.body.begin(), tag.typed.begin()),
                   std::max(line.body.end(), tag.typed.end())};
    }
  }
}

std::vector<CueLine> LinesOfCue(const Cue& cue, int64_t number, int& next_id) {
  static const RE2 kTurn(R"([\p{Pd}−♪♫]|>>|&gt;)");
  static const RE2 kSoundOrName(R"(^(?:[(\[]|\p{Lu}[\p{Lu}\d .'#-]{0,24}:\s))");
  static const RE2 kVoice(R"((?i)<(?:v[ .]|c\.|font\s[^>]*color))");
  std::vector<CueLine> lines = TagLines(cue.lines, next_id);
  std::string voice;
  for (size_t i = 0; i < lines.size(); ++i) {
    CueLine& line = lines[i];
    const std::string_view lead = LeadOf(cue.lines[i]);
    const std::string_view rest = cue.lines[i].substr(lead.size());
    const std::string_view trail = TrailOf(rest);
    line.cue = number;
    line.body = rest.substr(0, rest.size() - trail.size());
    line.shown = WithoutCueTags(line.body);
    line.starts_turn = RE2::PartialMatch(WithoutCueTags(lead), kTurn) ||
                       RE2::PartialMatch(line.shown, kSoundOrName);
    line.ends_in_music = !IsBlank(WithoutCueTags(trail));
    for (const CueTag& tag : line.tags) {
      if (IsInside(tag.typed, lead) && RE2::PartialMatch(tag.typed, kVoice))
        voice = tag.typed;
    }
    line.voice = voice;
  }
  WidenBodies(lines);
  return lines;
}

std::string_view EllipsisAtEnd(std::string_view text) {
  const bool has_one = text.ends_with("...") || text.ends_with("…");
  return text.substr(text.size() - (has_one ? 3 : 0));  // Both have 3 bytes.
}

std::string_view LastWordOf(std::string_view text) {
  return text.substr(text.rfind(' ') + 1);
}

bool EndsSentence(const CueLine& line) {
  static const RE2 kStop(
      R"((?:[.!?…。！？؟।]["'\p{Pf}\p{Pi}\p{Pe}]*|\]|^\(.*\))$)");
  std::string_view word = LastWordOf(line.shown);
  if (absl::ConsumeSuffix(&word, ".") &&
      ShortFormOf(Lowercase(word)) == ShortForm::kTitle)
    return false;
  return line.ends_in_music || RE2::PartialMatch(line.shown, kStop);
}

enum class RunsOn : uint8_t { kNo, kIfItEndsSoon, kYes };

RunsOn RunsOnInto(const CueLine& line, const CueLine& next) {
  if (next.starts_turn || line.voice != next.voice ||
      line.shown == next.shown || !HasLetter(line.shown) ||
      !HasLetter(next.shown))
    return RunsOn::kNo;
  const bool goes_on = IsLower(FirstCharacter(next.shown));
  if (goes_on && !EllipsisAtEnd(line.body).empty()) return RunsOn::kYes;
  if (EndsSentence(line)) return RunsOn::kNo;
  if (goes_on || line.cue == next.cue || line.shown.ends_with(',') ||
      line.shown.ends_with('.'))
    return RunsOn::kYes;
  // "I went to" runs on into "London.", but "Chapter One" is a title.
  const std::string_view word = LastWordOf(line.shown);
  const bool is_title =
      IsUpper(FirstCharacter(word)) && Uppercase(word) != word;
  const bool changes_case = Uppercase(line.shown) == line.shown &&
                            Uppercase(next.shown) != next.shown;
  return is_title || changes_case ? RunsOn::kNo : RunsOn::kIfItEndsSoon;
}

class SentenceFinder {
 public:
  SentenceFinder(ParsedDocument& document, bool is_vtt)
      : document_(&document), is_vtt_(is_vtt) {}

  absl::Status Run() {
    CueReader reader(*document_, is_vtt_);
    double last_end = 0;
    size_t all_lines = 0;
    Cue cue;
    for (int64_t number = 1;; ++number) {
      TD_ASSIGN_OR_RETURN(const bool more, reader.Next(cue));
      if (!more) break;
      all_lines += cue.lines.size();
      TD_RETURN_IF_ERROR(CheckSize(cue, all_lines));
      if (cue.start - last_end > kMostSilentSeconds)
        TD_RETURN_IF_ERROR(Flush());
      last_end = cue.end;
      for (CueLine& line : LinesOfCue(cue, number, next_id_)) {
        if (!lines_.empty() && RunsOnInto(lines_.back(), line) == RunsOn::kNo)
          TD_RETURN_IF_ERROR(Flush());
        lines_.push_back(std::move(line));
      }
    }
    return all_lines == 0 ? Invalid("it has no cue with text") : Flush();
  }

 private:
  absl::Status CheckSize(const Cue& cue, size_t all_lines) const {
    constexpr size_t kMostCueBytes = 1 << 16;
    if (all_lines > kMaxDocumentPieces) {
      return Invalid("it has more than the limit of ", kMaxDocumentPieces,
                     " lines of text; split it");
    }
    if (!cue.lines.empty() &&
        OffsetOf(cue.lines.back(), cue.lines[0]) + cue.lines.back().size() >
            kMostCueBytes) {
      return Invalid("the cue in line ", document_->LineOf(cue.lines[0]),
                     " is longer than the limit of ", kMostCueBytes >> 10,
                     " KiB");
    }
    return document_->call.Check();
  }

  // Each of the lines so far may run on into the next.
  absl::Status Flush() {
    constexpr size_t kSoon = 4;  // Lines.
    const bool has_end = !lines_.empty() && EndsSentence(lines_.back());
    size_t first = 0;
    size_t bytes = 0;
    for (size_t next = 1; next <= lines_.size(); ++next) {
      const CueLine& line = lines_[next - 1];
      bytes += line.body.size();
      if (next < lines_.size() &&
          (line.cue == lines_[next].cue ||
           (bytes < kMostSentenceBytes &&
            (RunsOnInto(line, lines_[next]) == RunsOn::kYes ||
             (has_end && lines_.size() - next <= kSoon)))))
        continue;
      TD_RETURN_IF_ERROR(
          AddSentence(absl::MakeSpan(lines_).subspan(first, next - first)));
      first = next;
      bytes = 0;
    }
    lines_.clear();
    return absl::OkStatus();
  }

  void AddText(std::string_view text, std::vector<Part>& parts) const {
    static const RE2 kEntity(R"((&#?\w{1,32};))");
    std::string_view rest = text;
    for (std::string_view entity;
         is_vtt_ && RE2::FindAndConsume(&rest, kEntity, &entity);) {
      std::string meant = DecodeEntity(entity);
      if (meant.empty()) continue;
      if (entity.data() > text.data())
        parts.push_back({.text = {text.begin(), entity.begin()}});
      parts.push_back(
          {.text = std::move(meant), .spelling = std::string(entity)});
      text = rest;
    }
    if (!text.empty()) parts.push_back({.text = std::string(text)});
  }

  absl::Status AddSentence(absl::Span<CueLine> lines) {
    Message message{.flows = true};
    std::vector<LineShare> shares;
    const CueLine* before = nullptr;
    for (CueLine& line : lines) {
      LineShare& share = shares.emplace_back(ToUtf32(line.shown).size() + 1);
      if (before != nullptr) {
        share.before.assign(before->body.end(), line.body.begin());
        share.starts_cue = before->cue != line.cue;
        if (!IsWrittenWithoutSpaces(FirstCharacter(line.shown)))
          message.parts.push_back({.text = " "});
      }
      before = &line;
      if (&line != &lines.back())
        line.body.remove_suffix(EllipsisAtEnd(line.body).size());
      const char* at = line.body.data();
      for (const auto& [typed, kind, id] : line.tags) {
        if (!IsInside(typed, line.body)) continue;
        AddText({at, typed.begin()}, message.parts);
        message.parts.push_back(
            {kind, std::string(typed), std::string(typed), id});
        at = typed.end();
      }
      AddText({at, line.body.end()}, message.parts);
    }
    if (!HasWords(message.parts)) return absl::OkStatus();
    TD_RETURN_IF_ERROR(document_->Add(
        {lines.front().body.begin(), lines.back().body.end()},
        std::move(message),
        [shares = std::move(shares), is_vtt = is_vtt_](const Message& result) {
          return ShareOut(result.parts, shares, is_vtt);
        }));
    document_->pieces.back().entry = absl::StrCat("cue ", lines.front().cue);
    return absl::OkStatus();
  }

  ParsedDocument* document_;
  bool is_vtt_;
  std::vector<CueLine> lines_;
  int next_id_ = 0;
};

}  // namespace

absl::Status FindSrtSlots(ParsedDocument& document,
                          const DocumentOptions& /*options*/) {
  return SentenceFinder(document, /*is_vtt=*/false).Run();
}

absl::Status FindVttSlots(ParsedDocument& document,
                          const DocumentOptions& options) {
  static const RE2 kLanguage(
      R"(^WEBVTT[^\r\n]*(?:(?:\r\n?|\n)\w+:[^\r\n>]*)*?)"
      R"((?:\r\n?|\n)Language: *([\w-]+) *(?:[\r\n]|$))");
  const std::string_view text = TrimBlank(document.text);
  if (!text.starts_with("WEBVTT"))
    return Invalid("it is not WebVTT, which starts with WEBVTT");
  const std::string target = CommonCode(options.target_language);
  if (std::string_view label;
      !target.empty() && RE2::PartialMatch(text, kLanguage, &label))
    document.Set(label, target);
  return SentenceFinder(document, /*is_vtt=*/true).Run();
}

}  // namespace tokendrop
