#ifndef TOKENDROP_MODEL_WEIGHTS_PICKLE_H_
#define TOKENDROP_MODEL_WEIGHTS_PICKLE_H_

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace tokendrop {

// A value of a Python pickle, as mere data: a call is recorded and never made.
struct PickleValue {
  enum class Kind : uint8_t {
    kOther,       // None or a float.
    kNumber,      // An integer or a bool.
    kText,        // Also an integer too large for `number`, as its bytes.
    kSequence,    // A tuple or a list.
    kDictionary,  // `items` are keys and values in turn. Also an OrderedDict.
    kName,        // `text` is one of the allowed names.
    kCall,  // `text` is an allowed name, and `items` has the arguments' tuple.
    kReference,  // A persistent id, which is the one value in `items`.
  };

  Kind kind = Kind::kOther;
  int64_t number = 0;
  std::string_view text;
  std::vector<const PickleValue*> items;  // May lead back to this value.
};

// Owns the values of the pickles that it reads.
class PickleReader {
 public:
  // `allowed` are the only names, as "module.name", that a pickle may mention,
  // besides collections.OrderedDict. Both arguments must outlive the values.
  PickleReader(std::string_view bytes,
               absl::Span<const std::string_view> allowed)
      : rest_(bytes), allowed_(allowed) {}

  // Reads the next pickle, of protocol 2 to 5.
  absl::StatusOr<const PickleValue*> Next();

  size_t bytes_left() const { return rest_.size(); }

 private:
  class Machine;

  std::string_view rest_;
  absl::Span<const std::string_view> allowed_;
  std::deque<PickleValue> values_;
};

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_WEIGHTS_PICKLE_H_
