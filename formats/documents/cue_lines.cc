#include "formats/documents/cue_lines.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "absl/strings/str_replace.h"
#include "base/unicode.h"
#include "text/markup.h"

namespace tokendrop {
namespace {

// A translation as it is written, with the places where a line may end.
class CueWords {
 public:
  CueWords(const std::vector<Part>& parts, bool is_vtt) {
    for (const Part& part : parts) {
      if (part.kind == Part::kClose) closers_[part.id] = part.spelling;
      if (part.kind != Part::kText) {
        AddCode(part);
      } else if (!part.spelling.empty()) {
        AddCharacter(FirstCharacter(part.text), part.spelling);
      } else {
        AddText(
            absl::StrReplaceAll(part.text, {{"-->", is_vtt ? "-->" : "->"}}),
            is_vtt && part.is_new);
      }
    }
    words_.back().end = text_.size();
    words_.push_back({.width_before = width_});
  }

  size_t size() const { return words_.size() - 1; }

  // The first word of each of the shares that `widths` have in the words from
  // `first` to `last`, and then `last`. Only the last shares may be empty.
  std::vector<size_t> Divide(size_t first, size_t last,
                             const std::vector<size_t>& widths) const {
    const auto place = [this](size_t word) {
      return static_cast<double>(words_[word].width_before);
    };
    const double scale =
        (place(last) - place(first)) /
        static_cast<double>(std::reduce(widths.begin(), widths.end()));
    std::vector<size_t> starts = {first};
    double ideal = place(first);
    for (size_t share = 1; share < widths.size(); ++share) {
      ideal += scale * static_cast<double>(widths[share - 1]);
      const double bonus =
          scale *
          static_cast<double>(std::min(widths[share - 1], widths[share])) / 2;
      const auto cost = [&](size_t word) {
        return std::abs(place(word) - ideal) -
               (words_[word].follows_pause ? bonus : 0);
      };
      size_t best = std::min(starts.back() + 1, last);
      for (size_t word = best + 1; word + widths.size() - share <= last &&
                                   place(word - 1) < ideal + 2 * bonus;
           ++word) {
        if (cost(word) < cost(best)) best = word;
      }
      starts.push_back(best);
    }
    starts.push_back(last);
    return starts;
  }

  std::string_view Between(size_t first, size_t last) const {
    if (first == last) return {};
    return std::string_view(text_).substr(
        words_[first].begin, words_[last - 1].end - words_[first].begin);
  }

  // The tags that close the pairs which are open before `word`, and those that
  // open them again. `word` must not go back from one call to the next.
  std::pair<std::string, std::string> OpenBefore(size_t word) {
    for (; passed_ < halves_.size() &&
           (word == size() || halves_[passed_].first < words_[word].begin);
         ++passed_) {
      const Part& half = *halves_[passed_].second;
      if (half.kind == Part::kClose) open_.erase(half.id);
      if (half.kind == Part::kOpen && closers_.contains(half.id))
        open_[half.id] = half.spelling;
    }
    std::pair<std::string, std::string> tags;
    for (auto open = open_.rbegin(); open != open_.rend(); ++open)
      tags.first += closers_[open->first];
    for (const auto& [id, spelling] : open_) tags.second += spelling;
    return tags;
  }

 private:
  struct Word {
    size_t begin = 0;
    size_t end = 0;
    size_t width_before = 0;
    bool follows_pause = false;
  };

  void AddCode(const Part& code) {
    if (code.kind == Part::kOpen || code.kind == Part::kClose)
      halves_.emplace_back(text_.size(), &code);
    const bool touches = word_end_ == text_.size();
    text_ += code.spelling;
    if (touches && code.kind == Part::kClose) word_end_ = text_.size();
  }

  void AddText(std::string_view text, bool escapes) {
    while (!text.empty()) {
      const std::string_view before = text;
      const char32_t c = TakeCharacter(text);
      const std::string_view typed =
          before.substr(0, before.size() - text.size());
      if (c > ' ') {
        AddCharacter(c, escapes ? EscapeText(typed) : typed);
        continue;
      }
      if (!space_) space_ = text_.size();
      text_ += c == '\t' ? '\t' : ' ';
      ++width_;
    }
  }

  void AddCharacter(char32_t c, std::string_view typed) {
    constexpr std::u32string_view kPauses = U",;:.!?…，、；：。！？،؟।";
    constexpr std::u32string_view kNeverFirst = U"»”)";
    const bool is_pause = kPauses.find(c) != std::u32string_view::npos;
    const bool follows_pause = kPauses.find(last_) != std::u32string_view::npos;
    // French puts a space before some marks, and Chinese none between words.
    const bool may_start_line =
        space_ ? !is_pause && kNeverFirst.find(c) == std::u32string_view::npos
               : IsWrittenWithoutSpaces(c) && IsLetter(c) &&
                     (IsLetter(last_) || follows_pause);
    if (may_start_line && last_ != 0 && last_ != U'«') {
      words_.back().end = space_.value_or(word_end_);
      words_.push_back({.begin = space_ ? *space_ + 1 : word_end_,
                        .width_before = width_,
                        .follows_pause = follows_pause});
    }
    text_ += typed;
    word_end_ = text_.size();
    space_.reset();
    last_ = c;
    ++width_;
  }

  std::string text_;
  std::vector<Word> words_ = {{}};  // And one more for the end.
  size_t width_ = 0;
  size_t word_end_ = 0;          // With the tags that close after it.
  std::optional<size_t> space_;  // The first since the last character.
  char32_t last_ = 0;

  std::vector<std::pair<size_t, const Part*>> halves_;  // With their offsets.
  std::map<int, std::string> closers_;
  std::map<int, std::string> open_;
  size_t passed_ = 0;
};

}  // namespace

std::string ShareOut(const std::vector<Part>& translation,
                     const std::vector<LineShare>& lines, bool is_vtt) {
  std::vector<std::vector<size_t>> line_widths;
  std::vector<size_t> cue_widths;
  for (const LineShare& line : lines) {
    if (line.starts_cue || cue_widths.empty()) {
      line_widths.emplace_back();
      cue_widths.push_back(0);
    }
    line_widths.back().push_back(line.width);
    cue_widths.back() += line.width;
  }
  CueWords words(translation, is_vtt);
  const std::vector<size_t> cues = words.Divide(0, words.size(), cue_widths);
  std::string written;
  std::string shown;  // The last cue that has words of its own, in one line.
  auto line = lines.begin();
  for (size_t cue = 0; cue < cue_widths.size(); ++cue) {
    const std::vector<size_t> starts =
        words.Divide(cues[cue], cues[cue + 1], line_widths[cue]);
    const std::string opening = words.OpenBefore(cues[cue]).second;
    const std::string closing = words.OpenBefore(cues[cue + 1]).first;
    const bool has_words = cues[cue] < cues[cue + 1];
    if (has_words)
      shown = absl::StrCat(opening, words.Between(cues[cue], cues[cue + 1]),
                           closing);
    for (size_t i = 0; i + 1 < starts.size(); ++i, ++line) {
      const std::string_view own = words.Between(starts[i], starts[i + 1]);
      written +=
          i > 0 && own.empty()
              ? absl::StrReplaceAll(line->before, {{"\r", ""}, {"\n", ""}})
              : line->before;
      if (i == 0) written += has_words ? opening : shown;
      written += own;
    }
    written += closing;
  }
  return written;
}

}  // namespace tokendrop
