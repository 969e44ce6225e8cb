#ifndef TOKENDROP_SERVER_DOCUMENT_COST_H_
#define TOKENDROP_SERVER_DOCUMENT_COST_H_

#include <cstdint>
#include <string_view>

#include "api/document.h"
#include "server/heap_meter.h"

// The memory that a document holds, besides its batches of texts.
// testing/end_to_end/work_budget_test.py compares this with what it does hold.
namespace tokendrop {

// For one of its files, from the start of the call.
int64_t BytesToDecode(std::string_view file);

// On top of that, from its parsing until its answer has left. Its text has so
// many `bytes`, as Document::admit is told. A HeapMeter finds the shapes that
// take more.
int64_t BytesToParse(const Document& document, int64_t bytes);

// It grows most where it has many spans, as each becomes a part at its end.
inline constexpr HeapMeter::Growth kGrowthOfADocument{.of_peak = 4};

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_DOCUMENT_COST_H_
