#ifndef TOKENDROP_MODEL_VOCABULARY_PIECE_TABLE_H_
#define TOKENDROP_MODEL_VOCABULARY_PIECE_TABLE_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/token_id.h"

namespace tokendrop {

// The ids that a Marian model's vocab.json gives to pieces. They are not
// SentencePiece's, and one table may serve the SentencePiece models of both
// languages. Immutable.
class PieceTable {
 public:
  // `json` is an object from pieces to ids.
  static absl::StatusOr<std::shared_ptr<const PieceTable>> Parse(
      std::string json);

  // The file in which `pieces[i]` has id i. The pieces must differ.
  static std::string Format(const std::vector<std::string>& pieces);

  // Negative if there is no such piece.
  TokenId Find(std::string_view piece) const;

  // By id. An id that the file leaves out has an empty piece.
  const std::vector<std::string>& pieces() const { return pieces_; }

  const std::string& json() const { return json_; }

 private:
  std::string json_;
  std::vector<std::string> pieces_;
  std::vector<TokenId> sorted_;  // By their pieces.
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_VOCABULARY_PIECE_TABLE_H_
