#include "model/vocabulary/piece_table.h"

#include <algorithm>
#include <utility>

#include "base/json_fields.h"

namespace tokendrop {

absl::StatusOr<std::shared_ptr<const PieceTable>> PieceTable::Parse(
    std::string json) {
  // Unlike Json, this kind of object is sorted, and takes any number of keys.
  const auto object =
      nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object())
    return Invalid("damaged, or not a JSON object from pieces to ids");
  auto table = std::make_shared<PieceTable>();
  std::vector<bool> taken;
  for (const auto& [piece, value] : object.items()) {
    if (!value.is_number_unsigned() || value.get<uint64_t>() >= 1 << 22) {
      return Invalid("piece '", piece.substr(0, 40), "' has no valid id");
    }
    const auto id = value.get<TokenId>();
    taken.resize(std::max<size_t>(taken.size(), id + 1));
    if (taken[id]) return Invalid("two pieces have id ", id);
    taken[id] = true;
    table->pieces_.resize(taken.size());
    table->pieces_[id] = piece;
    table->sorted_.push_back(id);
  }
  table->json_ = std::move(json);
  return table;
}

std::string PieceTable::Format(const std::vector<std::string>& pieces) {
  std::string json;
  for (size_t id = 0; id < pieces.size(); ++id) {
    absl::StrAppend(&json, id == 0 ? "{\n  " : ",\n  ", DumpJson(pieces[id]),
                    ": ", id);
  }
  return json + "\n}\n";
}

TokenId PieceTable::Find(std::string_view piece) const {
  const auto found = std::ranges::lower_bound(
      sorted_, piece, {},
      [this](TokenId id) { return std::string_view(pieces_[id]); });
  return found != sorted_.end() && pieces_[*found] == piece ? *found : -1;
}

}  // namespace tokendrop
