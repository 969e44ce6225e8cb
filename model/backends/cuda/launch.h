#ifndef TOKENDROP_MODEL_BACKENDS_CUDA_LAUNCH_H_
#define TOKENDROP_MODEL_BACKENDS_CUDA_LAUNCH_H_

#include <cstddef>
#include <cstdint>
#include <variant>

// What the host asks of a card: one struct for each kernel. Every pointer is
// into the card's memory. `void` stands for the NumberType of the stream, and
// every width is a multiple of kPack.
namespace tokendrop::gpu {

enum class NumberType : uint8_t { kFloat, kHalf, kBFloat16 };

inline size_t SizeOf(NumberType type) {
  return type == NumberType::kFloat ? 4 : 2;
}

// The numbers that a thread loads at once.
inline constexpr int kPack = 8;

// A warp holds one row, or one head, in its registers.
inline constexpr int kMostWidth = 2048;
inline constexpr int kMostHeadWidth = 256;

// All that kernels know of one row. These lie in one buffer, followed by the
// lists that they point to, so a recorded launch serves any rows. The defaults
// make a row of padding.
struct Row {
  // In int32s from the start of the buffer.
  struct List {
    int32_t begin = 0;
    int32_t end = 0;
  };

  int32_t id = -1;  // A negative one has a zero embedding.
  int32_t position = 0;
  int32_t slot = -1;       // Where its keys and values go.
  int32_t candidates = 0;  // How many Choose gives; the same in all real rows.
  List own;                // The keys that it sees of its own sequence.
  List source;             // The keys that it sees of the source.
  List banned;             // Sorted ids.
  int32_t wanted = -1;     // An id for the last of its choices.
};

// As tokendrop::Candidate.
struct Choice {
  int32_t id;
  float log_probability;
};

// to = from, rounded.
struct Convert {
  const float* from;
  void* to;
  int64_t count;
};

// residual = out = table[id] * scale + positions[position].
struct Embed {
  const Row* rows;
  const void* table;
  const float* positions;
  float scale;
  float* residual;
  void* out;
  int count;
  int width;
};

// residual += addend, if there is one; then out = LayerNorm(residual).
struct AddAndNormalize {
  const void* addend;
  const float* weight;
  const float* bias;
  float epsilon;
  bool rms;        // The mean is not subtracted.
  bool post_norm;  // The residual takes the normalised values too.
  float* residual;
  void* out;
  int count;
  int width;
};

// In place. A matrix product does its own ReLU.
struct Activate {
  enum class Kind : uint8_t { kSwish, kGelu, kGeluTanh };

  void* values;
  Kind kind;
  int64_t count;
};

// out = x * gate.
struct Gate {
  const void* x;
  const void* gate;
  void* out;
  int64_t count;
};

// cache[slot] = keys, for each row.
struct Store {
  const Row* rows;
  const void* keys;
  void* cache;
  int count;
  int width;
};

// Attention of each row to the rows of `cache` that it lists, where they lie. A
// row of `cache` has the keys of all heads, and then their values.
struct Attend {
  const Row* rows;
  bool to_source;  // Which of its lists a row uses.
  const void* queries;

  // If given, each row's own keys and values, which are the last in its list.
  // They are read from here, and stored in the row's slot of `cache`.
  const void* fresh;
  void* cache;
  float scale;  // Of the scores.

  // T5's bias, if given: [heads, 2 * reach + 1], by a key's place in the list
  // less the row's position, clamped to within `reach`.
  const float* relative_bias;
  int reach;

  void* out;
  int count;
  int heads;
  int head_width;
};

// The likeliest ids of each row that are not banned, best first, with their
// log-softmax. It overwrites some of the logits.
struct Choose {
  const Row* rows;
  void* logits;
  Choice* out;
  int count;
  int width;
};

using Launch = std::variant<Convert, Embed, AddAndNormalize, Activate, Gate,
                            Store, Attend, Choose>;

// out = x W' + b, and then perhaps a ReLU.
struct Product {
  const void* x;       // [count, in]
  const void* weight;  // [width, in]
  const void* bias;
  bool relu;
  void* out;
  int count;
  int in;
  int width;
};

}  // namespace tokendrop::gpu

#endif  // TOKENDROP_MODEL_BACKENDS_CUDA_LAUNCH_H_
