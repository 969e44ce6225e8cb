#ifndef TOKENDROP_SERVER_TRANSLATE_COST_H_
#define TOKENDROP_SERVER_TRANSLATE_COST_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "api/translator.h"
#include "engine/engine_options.h"
#include "server/heap_meter.h"
#include "server/work_budget.h"
#include "tokendrop/v1/translation.pb.h"

namespace tokendrop {

// A longer request needs a share of the budget and a thread of its own, even to
// be parsed.
inline constexpr size_t kMostQuickBytes = kMostSmallBytes;

// Whether a request of at most that size can be tokenized without them too. The
// engine then takes it for a small call.
bool IsQuickToStart(const v1::TranslateRequest& request);

// Its stack, and what else a large call needs whatever its texts are.
inline constexpr int64_t kBytesOfAThread = 1 << 20;

// Sizes `share` for `request`, from its bytes and the sentences that it can
// have, and gives that size. It refuses most requests that are too large before
// they are parsed. A HeapMeter finds the rest.
absl::StatusOr<int64_t> ReserveFor(const v1::TranslateRequest& request,
                                   const TranslateOptions& options,
                                   WorkBudget::Share& share);

// The same estimate for one batch of texts.
int64_t BytesToTranslate(absl::Span<const std::string> texts,
                         const TranslateOptions& options);

HeapMeter::Growth GrowthInTranslation(const TranslateOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_TRANSLATE_COST_H_
