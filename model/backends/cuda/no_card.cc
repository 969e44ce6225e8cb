// card.h for a build without CUDA.

#include "model/backends/cuda/card.h"

namespace tokendrop::gpu {
namespace {

absl::Status NoCuda() {
  return absl::UnimplementedError("this build has no CUDA");
}

}  // namespace

absl::StatusOr<int> CountCards() { return NoCuda(); }

absl::StatusOr<CardFacts> DescribeCard(int /*card*/) { return NoCuda(); }

absl::Status CheckCard(int /*card*/) { return NoCuda(); }

absl::StatusOr<StreamFactory> StreamsOn(int /*card*/, NumberType /*type*/) {
  return NoCuda();
}

}  // namespace tokendrop::gpu
