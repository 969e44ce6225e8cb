#include "testing/support/emulated_card.h"

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>

#include <cstring>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "model/backends/cuda/kernels/dispatch.h"
#include "testing/support/emulated_block.h"

namespace tokendrop::gpu {
namespace {

template <typename T>
void MultiplyIn(const Product& product) {
  const auto* x = static_cast<const T*>(product.x);
  auto* out = static_cast<T*>(product.out);
  for (int r = 0; r < product.count; ++r, x += product.in) {
    const auto* weight = static_cast<const T*>(product.weight);
    for (int c = 0; c < product.width; ++c) {
      auto sum = static_cast<float>(static_cast<const T*>(product.bias)[c]);
      for (int i = 0; i < product.in; ++i)
        sum += static_cast<float>(x[i]) * static_cast<float>(*weight++);
      *out++ = static_cast<T>(product.relu && sum < 0 ? 0 : sum);
    }
  }
}

class EmulatedStream final : public Stream {
 public:
  EmulatedStream(EmulatedCard& card, NumberType type)
      : card_(&card), type_(type) {}

  NumberType type() const override { return type_; }

  Memory Allocate(Side side, size_t bytes) override {
    RefuseWhileRecording();
    const size_t taken = side == Side::kCard ? bytes : 0;
    if (taken > card_->free_bytes)
      status_.Update(absl::ResourceExhaustedError("out of memory"));
    if (!status_.ok()) return nullptr;
    char* memory = new char[bytes];
    std::memset(memory, 0xff, bytes);
    ++card_->counts.allocations;
    card_->free_bytes -= taken;
    card_->allocations[memory] = {side, bytes};
    return {memory, [card = card_, taken](const char* freed) {
              card->free_bytes += taken;
              card->allocations.erase(freed);
              delete[] freed;
            }};
  }

  void Copy(const void* from, void* to, size_t bytes) override {
    RefuseWhileRecording();
    if (!status_.ok()) return;
    card_->counts.copies_up += SideOf(from, bytes) == Side::kHost ? 1 : 0;
    card_->counts.copies_down += SideOf(to, bytes) == Side::kHost ? 1 : 0;
    std::memcpy(to, from, bytes);
  }

  void Start(const Launch& asked) override {
    Launch launch = asked;
    if (card_->change_launch) card_->change_launch(launch);
    Queue([this, launch] {
      Dispatch<c10::Half, c10::BFloat16>(
          type_, launch,
          [this](auto kernel, const auto& job) { RunKernel(kernel, job); });
    });
  }

  void Multiply(const Product& product) override {
    Queue([this, product] {
      if (type_ == NumberType::kFloat) MultiplyIn<float>(product);
      if (type_ == NumberType::kHalf) MultiplyIn<c10::Half>(product);
      if (type_ == NumberType::kBFloat16) MultiplyIn<c10::BFloat16>(product);
    });
  }

  std::function<void()> Record(absl::FunctionRef<void()> work) override {
    std::vector<std::function<void()>> recording;
    recording_ = &recording;
    work();
    recording_ = nullptr;
    if (card_->spoils_recordings) return nullptr;
    return [this, recording] {
      Queue([&] {
        for (const auto& step : recording) step();
      });
    };
  }

  void Wait() override {
    RefuseWhileRecording();
    ++card_->counts.waits;
  }

  absl::Status status() const override { return status_; }

 private:
  void RefuseWhileRecording() const {
    if (recording_ != nullptr) throw std::logic_error("not while recording");
  }

  Side SideOf(const void* memory, size_t bytes) const {
    const auto* first = static_cast<const char*>(memory);
    const auto& [start, allocation] =
        *std::prev(card_->allocations.upper_bound(first));
    if (first + bytes > start + allocation.bytes)
      throw std::logic_error("a copy goes past its memory");
    return allocation.side;
  }

  void Queue(const std::function<void()>& step) {
    if (recording_ != nullptr) {
      recording_->push_back(step);
    } else if (status_.ok()) {
      ++card_->counts.launches;
      step();
    }
  }

  template <typename Kernel, typename Job>
  void RunKernel(Kernel /*kernel*/, const Job& job) {
    for (int index = 0; index < Kernel::Blocks(job); ++index) {
      typename Kernel::Shared shared;
      const auto work = [&] { Kernel::Run(job, block_, shared); };
      if (std::is_base_of_v<Elementwise, Kernel>) {
        block_.RunInTurn(index, Kernel::kThreads, work);
      } else {
        block_.Run(index, Kernel::kThreads, work);
      }
    }
  }

  EmulatedCard* card_;
  NumberType type_;
  absl::Status status_;
  EmulatedBlock block_;
  std::vector<std::function<void()>>* recording_ = nullptr;
};

}  // namespace

StreamFactory EmulatedCard::Streams(NumberType type) {
  return [this, type] { return std::make_unique<EmulatedStream>(*this, type); };
}

}  // namespace tokendrop::gpu
