#ifndef TOKENDROP_CORE_LANGUAGE_H_
#define TOKENDROP_CORE_LANGUAGE_H_

#include <string>
#include <string_view>

namespace tokendrop {

// The shortest lower-case code of the language that `name` stands for: "de" for
// "de-AT", "DE", "deu", "German" and "Deutsch". Empty if it is no language.
std::string PrimaryLanguage(std::string_view name);

// "Portuguese (Brazil)" for "pt-BR". What is no code stays as it is.
std::string EnglishName(const std::string& code);

}  // namespace tokendrop

#endif  // TOKENDROP_CORE_LANGUAGE_H_
