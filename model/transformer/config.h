#ifndef TOKENDROP_MODEL_TRANSFORMER_CONFIG_H_
#define TOKENDROP_MODEL_TRANSFORMER_CONFIG_H_

#include <cmath>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>

#include "absl/status/statusor.h"
#include "base/names.h"

namespace tokendrop {

enum class Activation : uint8_t { kNone, kRelu, kSwish, kGelu, kGeluTanh };
inline constexpr EnumNames<Activation, 5> kActivationNames{
    "activation", {"none", "relu", "swish", "gelu", "gelu-tanh"}};

// Whether layer normalisation comes before each sublayer, with one more at the
// end of each stack, or after each residual sum, as in the paper.
enum class NormPlacement : uint8_t { kPre, kPost };
inline constexpr EnumNames<NormPlacement, 2> kNormPlacementNames{
    "norm placement", {"pre", "post"}};

inline constexpr float kNormEpsilon = 1e-5F;

// All that decides the Transformer's tensors and arithmetic.
struct ModelConfig {
  int width = 128;
  int feed_forward_width = 512;
  int heads = 4;
  int encoder_layers = 3;
  int decoder_layers = 2;
  NormPlacement norm = NormPlacement::kPre;
  Activation activation = Activation::kRelu;

  // Multiplies embeddings by the square root of the width.
  bool scale_embeddings = true;

  // The target token that the decoder starts from, or -1 for a zero vector.
  int start_token = -1;

  // One set of ids and one embedding matrix for both languages.
  bool joint_vocabulary = true;
  int source_vocabulary_size = 4000;
  int target_vocabulary_size = 4000;

  // The most pieces in a source, its end token included. A longer sentence is
  // translated in parts.
  int max_source_length = 256;

  // The most pieces in any sequence.
  int max_positions = 1024;

  // The rest are for published models. At its default, each is left out of
  // files and hashes.

  int head_width = 0;  // 0 is width / heads.

  // Rows of the embeddings, after the vocabulary's, that stand for no piece.
  int spare_rows = 0;

  // If not 0, no positions are added to the embeddings. Self-attention has a
  // learned bias for so many buckets of distances, up to `relative_distance`.
  int relative_buckets = 0;
  int relative_distance = 0;

  // Positions count from 2, and the lowest frequency is exactly 1/10000.
  bool fairseq_positions = false;

  bool biases = true;     // In linear layers and norms.
  bool rms_norm = false;  // Norms do not subtract the mean.
  float norm_epsilon = kNormEpsilon;
  bool scale_attention = true;  // By the head width's inverse square root.
  bool scale_output = false;    // By the width's, before the output layer.
  bool tied_output = true;      // The output layer is the target's embeddings.
  bool output_bias = true;  // If not, it is stored as zeros and never trained.

  // The feed-forward layer's activations are multiplied by a second product.
  bool gated = false;

  bool fits_fp16 = true;  // False if its values are known to overflow there.

  int HeadWidth() const { return head_width > 0 ? head_width : width / heads; }
  int AttentionWidth() const { return heads * HeadWidth(); }

  float AttentionScale() const {
    return scale_attention ? 1 / std::sqrt(static_cast<float>(HeadWidth())) : 1;
  }

  double EmbeddingScale() const {
    return scale_embeddings ? std::sqrt(width) : 1;
  }

  bool operator==(const ModelConfig&) const = default;
};

absl::Status Validate(const ModelConfig& config);

nlohmann::ordered_json ToJson(const ModelConfig& config);
absl::StatusOr<ModelConfig> ModelConfigFromJson(
    const nlohmann::ordered_json& json);

}  // namespace tokendrop

#endif  // TOKENDROP_MODEL_TRANSFORMER_CONFIG_H_
