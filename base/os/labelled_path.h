#ifndef TOKENDROP_BASE_OS_LABELLED_PATH_H_
#define TOKENDROP_BASE_OS_LABELLED_PATH_H_

#include <string>

namespace tokendrop {

// A flag's value of the form [LABEL=]VALUE.
struct Labelled {
  std::string label;  // Empty if there is none.
  std::string value;
};

// What comes before "=" is no label if it holds ":" or "/", or if the whole
// text is a path that exists.
Labelled SplitLabel(const std::string& text);

// The last part of a path, also of "models/de/" and of ".".
std::string BaseName(const std::string& path);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_OS_LABELLED_PATH_H_
