#ifndef TOKENDROP_SERVER_TRANSLATE_COST_H_
#define TOKENDROP_SERVER_TRANSLATE_COST_H_

#include <cstddef>

#include "absl/status/status.h"
#include "api/translator.h"
#include "engine/engine_options.h"
#include "server/work_budget.h"
#include "tokendrop/v1/translation.pb.h"

namespace tokendrop {

// A longer request needs a share of the budget and a thread of its own, even to
// be parsed.
inline constexpr size_t kMostQuickBytes = kMostSmallBytes;

// Whether a request of at most that size can be tokenized without them too. The
// engine then takes it for a small call.
bool IsQuickToStart(const v1::TranslateRequest& request);

// Sizes `share` for `request`, from its bytes and the sentences that it can
// have.
absl::Status ReserveFor(const v1::TranslateRequest& request,
                        const TranslateOptions& options,
                        WorkBudget::Share& share);

// The same estimate for one batch of texts.
int64_t BytesToTranslate(absl::Span<const std::string> texts,
                         const TranslateOptions& options);

}  // namespace tokendrop

#endif  // TOKENDROP_SERVER_TRANSLATE_COST_H_
