#include "flags/console/advice.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/advice.h"

namespace tokendrop {

std::string MessageWithAdvice(const absl::Status& status) {
  std::string message = absl::StrReplaceAll(
      status.message(),
      {
          {"`adapter`", "--adapter"},
          {"`backend`", "--backend"},
          {"`command`", "--command"},
          {"`device`", "--device"},
          {"`direction`", "direction, as in --glossary de=FILE"},
          {"`glossary`", "--glossary"},
          {"`max_queued`", "--max-queued"},
          {"`name`", "--model NAME=DIR"},
          {"`norm`", "--norm"},
          {"`output`", "--output"},
          {"`precision`", "--precision"},
          {"`seed`", "--seed"},
          {"`separate_vocabs`", "--separate-vocabs"},
          {"`source_language`", "--source-lang"},
          {"`target_language`", "--target-lang"},
      });
  if (const auto advice = status.GetPayload(kAdvicePayload))
    absl::StrAppend(&message, "; ", std::string(*advice));
  return message;
}

}  // namespace tokendrop
