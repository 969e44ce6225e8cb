#ifndef TOKENDROP_TEXT_TEXT_VERSION_H_
#define TOKENDROP_TEXT_TEXT_VERSION_H_

namespace tokendrop {

// Raise this when a release splits, repairs or protects the same text in
// another way. Reports record it, and saved counts of another version are not
// resumed from. Text that is sent raw does not depend on it.
inline constexpr int kTextVersion = 2;

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_TEXT_VERSION_H_
