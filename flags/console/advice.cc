#include "flags/console/advice.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/advice.h"

namespace tokendrop {

namespace {

constexpr std::pair<std::string_view, std::string_view> kFlags[] = {
    {"`adapter`", "--adapter"},
    {"`backend`", "--backend"},
    {"`baseline`", "--baseline"},
    {"`command`", "--command"},
    {"`data`", "--data"},
    {"`device`", "--device"},
    {"`direction`", "direction, as in --glossary de=FILE"},
    {"`encoding`", "--encoding"},
    {"`glossary`", "--glossary"},
    {"`input_format`", "--input-format"},
    {"`max_errors`", "--max-errors"},
    {"`max_metric_regression`", "--max-metric-regression"},
    {"`max_queued`", "--max-queued"},
    {"`max_regression`", "--max-regression"},
    {"`max_wait`", "--max-wait"},
    {"`metric`", "--metric-command"},
    {"`min_bleu`", "--min-bleu"},
    {"`min_consistency`", "--min-consistency"},
    {"`min_gain`", "--min-gain"},
    {"`min_robust`", "--min-robust"},
    {"`model`", "--model"},
    {"`name`", "--model NAME=DIR"},
    {"`norm`", "--norm"},
    {"`precision`", "--precision"},
    {"`raw`", "--raw"},
    {"`seed`", "--seed"},
    {"`separate_vocabs`", "--separate-vocabs"},
    {"`shard`", "--shard"},
    {"`source_language`", "--source-lang"},
    {"`state_folder`", "--state"},
    {"`system_version`", "--system-version"},
    {"`target_language`", "--target-lang"},
    {"`threads`", "--threads"},
    {"`unit`", "--unit"},
    {"`variants`", "--variants"},
};

}  // namespace

// Only whole words count, so a user's text that a message quotes stays as it
// is.
std::string WithFlags(std::string_view message) {
  std::vector<std::string> words = absl::StrSplit(message, ' ');
  for (std::string& word : words) {
    const std::string name = word.substr(0, word.find_last_not_of(",:;") + 1);
    for (const auto& [option, flag] : kFlags) {
      if (name == option) word.replace(0, name.size(), flag);
    }
  }
  return absl::StrJoin(words, " ");
}

std::string MessageWithAdvice(const absl::Status& status) {
  std::string message = WithFlags(status.message());
  if (const auto advice = status.GetPayload(kAdvicePayload))
    absl::StrAppend(&message, "; ", std::string(*advice));
  return message;
}

}  // namespace tokendrop
