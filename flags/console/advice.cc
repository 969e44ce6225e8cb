#include "flags/console/advice.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/advice.h"

namespace tokendrop {

std::string WithFlags(std::string_view message) {
  return absl::StrReplaceAll(
      message, {
                   {"`adapter`", "--adapter"},
                   {"`backend`", "--backend"},
                   {"`command`", "--command"},
                   {"`device`", "--device"},
                   {"`direction`", "direction, as in --glossary de=FILE"},
                   {"`encoding`", "--encoding"},
                   {"`glossary`", "--glossary"},
                   {"`input_format`", "--input-format"},
                   {"`max_queued`", "--max-queued"},
                   {"`metric`", "--metric-command"},
                   {"`model`", "--model"},
                   {"`name`", "--model NAME=DIR"},
                   {"`norm`", "--norm"},
                   {"`output`", "--output"},
                   {"`precision`", "--precision"},
                   {"`raw`", "--raw"},
                   {"`seed`", "--seed"},
                   {"`separate_vocabs`", "--separate-vocabs"},
                   {"`server`", "--server"},
                   {"`shard`", "--shard"},
                   {"`source_language`", "--source-lang"},
                   {"`state_folder`", "--state"},
                   {"`target_language`", "--target-lang"},
                   {"`threads`", "--threads"},
                   {"`unit`", "--unit"},
                   {"`variants`", "--variants"},
               });
}

std::string MessageWithAdvice(const absl::Status& status) {
  std::string message = WithFlags(status.message());
  if (const auto advice = status.GetPayload(kAdvicePayload))
    absl::StrAppend(&message, "; ", std::string(*advice));
  return message;
}

}  // namespace tokendrop
