#include "train/data/piece_splitter.h"

#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"

namespace tokendrop {

PieceSplitter::PieceSplitter(const Tokenizer& vocabulary, double rate)
    : rate_(rate) {
  if (rate == 0) return;
  absl::flat_hash_map<std::string, TokenId> ids;
  for (TokenId id = 0; id < vocabulary.size(); ++id)
    ids.emplace(vocabulary.Piece(id), id);
  const auto leave_out = [&](absl::Span<const TokenId> roles) {
    for (const TokenId id : roles) {
      if (id >= 0) ids.erase(vocabulary.Piece(id));
    }
  };
  leave_out({vocabulary.special().end});
  leave_out(vocabulary.special().Banned());
  leave_out(vocabulary.language_tags());
  leave_out(vocabulary.reserved());

  halves_.resize(vocabulary.size());
  for (const auto& [spelling, id] : ids) {
    const std::string_view piece = spelling;
    for (size_t cut = 1; cut < piece.size(); ++cut) {
      const auto left = ids.find(piece.substr(0, cut));
      const auto right = ids.find(piece.substr(cut));
      if (left != ids.end() && right != ids.end())
        halves_[id].emplace_back(left->second, right->second);
    }
  }
}

std::vector<TokenId> PieceSplitter::Apply(absl::Span<const TokenId> ids,
                                          int max_length,
                                          Random& random) const {
  if (rate_ > 0) {
    std::vector<TokenId> split;
    for (const TokenId id : ids) Append(id, random, split);
    if (std::ssize(split) <= max_length) return split;
  }
  return {ids.begin(), ids.end()};
}

void PieceSplitter::Append(TokenId id, Random& random,
                           std::vector<TokenId>& ids) const {
  const auto& halves = halves_[id];
  if (halves.empty() || random.Uniform() >= rate_) {
    ids.push_back(id);
    return;
  }
  const auto [left, right] = halves[random.Below(halves.size())];
  Append(left, random, ids);
  Append(right, random, ids);
}

}  // namespace tokendrop
