#ifndef TOKENDROP_BASE_LANGUAGE_GROUPS_H_
#define TOKENDROP_BASE_LANGUAGE_GROUPS_H_

#include <string>
#include <string_view>
#include <vector>

namespace tokendrop {

// The group that any language may be in. Its members are those of all others.
inline constexpr std::string_view kEveryLanguage = "mul";

// The codes of the languages that OPUS-MT means by `name`, which may be
//
//   a family               roa, ROMANCE
//   a macrolanguage        zho, whose first member is itself
//   a list                 fr+es, en_el_es_fi
//   a model's own name     tc-big-en, whose one member is en
//
// Empty if it is none of these.
std::vector<std::string> GroupMembers(std::string_view name);

}  // namespace tokendrop

#endif  // TOKENDROP_BASE_LANGUAGE_GROUPS_H_
