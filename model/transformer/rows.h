#ifndef TOKENDROP_MODEL_TRANSFORMER_ROWS_H_
#define TOKENDROP_MODEL_TRANSFORMER_ROWS_H_

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/types/span.h"
#include "base/token_id.h"

// The Transformer works on matrices with one row a token and no padding. These
// structs say what the rows are and which may look at which.
namespace tokendrop {

// In place of an id: a zero word embedding. Our decoders start from it, and
// Zero-Out drops tokens to it.
inline constexpr TokenId kZeroVector = -1;

// Sequences laid end to end.
struct Sequences {
  std::vector<TokenId> ids;
  std::vector<int32_t> offsets = {0};  // Sequence i is [offsets[i], [i + 1]).

  void Add(absl::Span<const TokenId> sequence) {
    ids.insert(ids.end(), sequence.begin(), sequence.end());
    offsets.push_back(static_cast<int32_t>(ids.size()));
  }

  int size() const { return static_cast<int>(offsets.size()) - 1; }

  absl::Span<const TokenId> operator[](size_t i) const {
    return absl::MakeConstSpan(ids).subspan(offsets[i],
                                            offsets[i + 1] - offsets[i]);
  }

  void Clear() {
    ids.clear();
    offsets.resize(1);
  }

  // Each token's position within its sequence.
  std::vector<int32_t> Positions() const {
    std::vector<int32_t> positions;
    positions.reserve(ids.size());
    for (int i = 0; i < size(); ++i) {
      for (int32_t p = 0; p < offsets[i + 1] - offsets[i]; ++p) {
        positions.push_back(p);
      }
    }
    return positions;
  }
};

// Groups of consecutive query rows, each with the list of key rows it sees.
// Keys are listed one by one, so a beam is reordered without moving any. For
// relative positions, the queries of a group stand where its last keys do.
struct AttentionPlan {
  std::vector<int32_t> query_offsets = {0};
  std::vector<int32_t> key_offsets = {0};  // Into `key_rows`.
  std::vector<int32_t> key_rows;

  // A group's query i sees only its first i + 1 keys.
  bool causal = false;

  // Adds a group of the next `queries` rows. `keys` must not be empty.
  void Add(int32_t queries, absl::Span<const int32_t> keys) {
    query_offsets.push_back(query_offsets.back() + queries);
    key_rows.insert(key_rows.end(), keys.begin(), keys.end());
    key_offsets.push_back(static_cast<int32_t>(key_rows.size()));
  }

  void Clear() {
    query_offsets.resize(1);
    key_offsets.resize(1);
    key_rows.clear();
  }

  int groups() const { return static_cast<int>(query_offsets.size()) - 1; }

  int32_t MostQueries() const { return Longest(query_offsets); }
  int32_t MostKeys() const { return Longest(key_offsets); }

  // Sequence i of `queries` sees sequence i of `keys`.
  static AttentionPlan Between(const Sequences& queries, const Sequences& keys,
                               bool causal) {
    AttentionPlan plan{.query_offsets = queries.offsets,
                       .key_offsets = keys.offsets,
                       .causal = causal};
    for (int32_t row = 0; row < keys.offsets.back(); ++row) {
      plan.key_rows.push_back(row);
    }
    return plan;
  }

 private:
  static int32_t Longest(const std::vector<int32_t>& offsets) {
    int32_t longest = 0;
    for (size_t i = 1; i < offsets.size(); ++i)
      longest = std::max(longest, offsets[i] - offsets[i - 1]);
    return longest;
  }
};

// The logarithm of a probability of 0.
inline constexpr float kNever = -std::numeric_limits<float>::infinity();

struct Candidate {
  TokenId id = 0;
  float log_probability = 0;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TRANSFORMER_ROWS_H_
