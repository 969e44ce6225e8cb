#ifndef TOKENDROP_FORMATS_CATALOGUES_ANDROID_TEXT_H_
#define TOKENDROP_FORMATS_CATALOGUES_ANDROID_TEXT_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "formats/xml_file.h"
#include "text/message/message.h"

// The content of an Android <string> or <item>. Inside XML it has backslashes
// and quotes of its own, and inside those perhaps printf and HTML.
namespace tokendrop {

// How the content was typed, which its translation follows.
struct AndroidStyle {
  bool is_cdata = false;  // Whether it is one section.

  // Whether it has a conversion. Only then will it be formatted, so that a
  // percent sign must be doubled.
  bool is_formatted = false;
};

absl::StatusOr<Message> ReadAndroidText(const XmlFile& file, size_t element,
                                        const std::string& target_language,
                                        AndroidStyle& style);

// Without the blanks that Android drops at either end.
std::string WriteAndroidText(const Message& message, AndroidStyle style);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_ANDROID_TEXT_H_
