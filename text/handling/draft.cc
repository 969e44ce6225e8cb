#include "text/handling/draft.h"

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include "base/status.h"
#include "base/unicode.h"
#include "text/faults.h"
#include "text/handling/parts.h"
#include "text/handling/prose.h"
#include "text/handling/run_ons.h"
#include "text/handling/settle_codes.h"
#include "text/tokens.h"

namespace tokendrop {
namespace {

// One version of each sentence so far.
struct Combination {
  float score_sum = 0;
  size_t before = 0;  // Its place among the previous sentence's combinations.
  size_t choice = 0;  // Its place among this sentence's versions.
};

// The best `count` ways to follow one of `before` with a version of `sentence`.
std::vector<Combination> Combine(const std::vector<Combination>& before,
                                 const Sentence& sentence, size_t count) {
  std::vector<Combination> all;
  for (size_t b = 0; b < before.size(); ++b) {
    for (size_t v = 0; v < sentence.versions().size(); ++v)
      all.push_back({before[b].score_sum + sentence.versions()[v].score, b, v});
  }
  std::ranges::stable_sort(all, std::greater(), &Combination::score_sum);
  return {all.begin(),
          all.begin() + std::min<ptrdiff_t>(count, std::ssize(all))};
}

// The source's gap between two sentences stays, unless it is merely its
// script's habit, in which case the target's script decides.
void AddGap(const Outline& outline, size_t begin, size_t end, const Piece& next,
            Pieces& pieces) {
  const std::string_view gap = outline.Between(begin, end);
  if (pieces.list().empty() || (!gap.empty() && gap != " ") ||
      (pieces.list().back().text.empty() && next.text.empty())) {
    pieces.Copy(begin, end);
  } else if (!IsWrittenWithoutSpaces(
                 LastCharacter(pieces.list().back().text)) ||
             !IsWrittenWithoutSpaces(FirstCharacter(next.text))) {
    gap.empty() ? pieces.Write(" ") : pieces.Copy(begin, end);
  }
}

}  // namespace

absl::StatusOr<Draft> Draft::Create(Message message, const TextRules& rules,
                                    const Capacity& capacity,
                                    const CallContext& call) {
  Draft draft;
  TD_ASSIGN_OR_RETURN(
      draft.message_,
      OutlinedMessage::Create(std::move(message), rules.protection, call));
  size_t room = kMaxCodes;
  for (Outline& outline : draft.message_->outlines()) {
    TD_RETURN_IF_ERROR(draft.AddOutline(outline, room, rules, capacity, call));
    room -= outline.codes.size();
  }
  draft.sentences_.shrink_to_fit();
  return draft;
}

absl::Status Draft::AddOutline(Outline& outline, size_t most_codes,
                               const TextRules& rules, const Capacity& capacity,
                               const CallContext& call) {
  // First, as words in a script that the model lacks will become codes.
  ForeignParts foreign(outline, rules.can_steer ? rules.languages.source : "");
  TD_RETURN_IF_ERROR(SettleCodes(outline, rules, most_codes));
  bool is_foreign = false;
  for (const std::string_view part : SplitParts(outline, rules, call)) {
    TD_RETURN_IF_ERROR(call.Check());
    const size_t begin = OffsetOf(part, outline.text());
    const size_t end = begin + part.size();
    const bool follows_foreign =
        std::exchange(is_foreign, foreign.Has(begin, end));
    if (is_foreign && !follows_foreign)
      AddWarnings({{Fault::kLanguage, outline.Name(begin, end)}}, warnings_);
    // A model would answer it with a sentence that it has made up.
    if (!is_foreign || !rules.protect)
      AddPart(part, outline, rules, capacity, call);
  }
  return call.Check();
}

void Draft::AddPart(std::string_view part, const Outline& outline,
                    const TextRules& rules, const Capacity& capacity,
                    const CallContext& call) {
  struct Pending {
    std::string_view part;
    std::optional<Edges> edges;  // Once it has been cut.
  };
  for (std::vector<Pending> pending = {{part}};
       !pending.empty() && call.Check().ok();) {
    const std::string_view core = CoreOf(pending.back().part, outline, rules);
    const std::optional<Edges> edges = pending.back().edges;
    pending.pop_back();
    if (core.empty()) continue;
    if (const auto labels = SplitLabels(core, outline); !labels.empty()) {
      for (size_t i = labels.size(); i > 0; --i)
        pending.push_back({labels[i - 1], edges});
      continue;
    }
    if (!edges && rules.CutsClauses()) {
      const std::vector<Clause> clauses =
          SplitRunOn(core, outline, rules, call);
      for (const Clause& clause : std::views::reverse(clauses)) {
        pending.push_back({clause.text, clause.edges});
        was_cut_ = was_cut_ || clause.ends_anywhere;
      }
      if (!clauses.empty()) continue;
    }
    size_t bytes = core.size();
    for (const Code& code : outline.In(core)) bytes -= code.end - code.begin;
    std::optional<Reading> reading;
    if (bytes <= capacity.most_bytes)
      reading = ReadSentence(core, edges.value_or(Edges()), outline, rules);
    if (reading && capacity.fits(reading->text)) {
      sentences_.emplace_back(core, *std::move(reading), outline, rules);
    } else if (const size_t cut = CutPoint(core, outline); cut > 0) {
      constexpr Edges kNone{Edges::kOpen, Edges::kOpen};
      pending.push_back({core.substr(cut), kNone});
      pending.push_back({core.substr(0, cut), kNone});
      was_cut_ = true;
    }
  }
}

Message Draft::Join(const std::vector<size_t>& choices) const {
  std::vector<Pieces> translations;
  size_t s = 0;
  for (const Outline& outline : std::as_const(*message_).outlines()) {
    Pieces& pieces = translations.emplace_back();
    size_t at = 0;
    for (; s < sentences_.size() && &sentences_[s].outline() == &outline; ++s) {
      const std::string_view core = sentences_[s].core();
      const Pieces& chosen = sentences_[s].versions()[choices[s]].pieces;
      const size_t begin = OffsetOf(core, outline.text());
      AddGap(outline, at, begin, chosen.list().front(), pieces);
      pieces.Append(chosen);
      at = begin + core.size();
    }
    pieces.Copy(at, outline.text().size());
  }
  return message_->With(translations);
}

std::vector<Draft::Version> Draft::Best(size_t count) const {
  std::vector<std::vector<Combination>> best = {{Combination{}}};
  for (const Sentence& sentence : sentences_)
    best.push_back(Combine(best.back(), sentence, count));
  std::vector<Version> ranked;
  std::vector<size_t> choices(sentences_.size());
  for (size_t rank = 0; rank < best.back().size(); ++rank) {
    for (size_t s = choices.size(), at = rank; s > 0; at = best[s--][at].before)
      choices[s - 1] = best[s][at].choice;
    ranked.push_back({Join(choices), best.back()[rank].score_sum /
                                         static_cast<float>(std::max<size_t>(
                                             choices.size(), 1))});
  }
  return ranked;
}

std::vector<Warning> Draft::Warnings() const {
  std::vector<Warning> warnings = warnings_;
  for (const Sentence& sentence : sentences_)
    AddWarnings(sentence.warnings(), warnings);
  return warnings;
}

bool Draft::ended() const {
  return std::ranges::all_of(sentences_, &Sentence::ended);
}

}  // namespace tokendrop
