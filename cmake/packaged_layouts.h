// Comes first in a build with ThreadSanitizer. Protobuf's headers would then
// give each message one more byte, and read it on every access. The messages of
// the packaged SentencePiece lack that byte, so the read would land in whatever
// follows them, and be reported if that had been freed.

#include "absl/base/config.h"

#undef ABSL_HAVE_THREAD_SANITIZER
