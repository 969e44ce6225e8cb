#include "server/grpc/translate.h"

#include <string>

#include "core/segmentation.h"
#include "proto/convert.h"

namespace tokendrop {

bool IsQuickToStart(const v1::TranslateRequest& request) {
  return request.texts_size() <= 64 && request.ByteSizeLong() <= 4096;
}

absl::Status Answer(const Scheduler::Result& result,
                    v1::TranslateResponse& response) {
  TD_RETURN_IF_ERROR(result.status());
  for (const Translation& translation : *result)
    *response.add_translations() = ToProto(translation);
  return absl::OkStatus();
}

absl::Status ReserveFor(const v1::TranslateRequest& request,
                        WorkBudget::Share& share) {
  const SearchOptions options = FromProto(request.options());
  TD_RETURN_IF_ERROR(Validate(options));
  // A text is held as it came, as a copy and as tokens. Each of its
  // translations is held in parts, whole, in the response and as that leaves.
  const int64_t for_a_byte = 6 + 6 * options.n_best;
  const int64_t for_a_sentence = 200 + 150 * options.n_best;
  constexpr int64_t kForAThread = 1 << 20;
  int64_t bytes =
      kForAThread + for_a_byte * static_cast<int64_t>(request.ByteSizeLong());
  TD_RETURN_IF_ERROR(share.Resize(bytes));
  for (const std::string& text : request.texts()) {
    bytes +=
        for_a_sentence *
        static_cast<int64_t>(options.split_sentences ? MostSentences(text) : 1);
  }
  return share.Resize(bytes);
}

}  // namespace tokendrop
