#ifndef TOKENDROP_MODEL_WEIGHTS_ZIP_INDEX_H_
#define TOKENDROP_MODEL_WEIGHTS_ZIP_INDEX_H_

#include <cstdint>
#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "model/weights/random_access_file.h"

namespace tokendrop {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size = 0;
};

// Where the contents of each member of a zip or zip64 archive lie. A compressed
// member is refused; PyTorch writes none.
absl::StatusOr<std::map<std::string, ByteRange>> IndexZip(
    const RandomAccessFile& file);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_WEIGHTS_ZIP_INDEX_H_
