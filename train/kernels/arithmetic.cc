#include "train/kernels/arithmetic.h"

#include <ATen/Context.h>
#include <ATen/autocast_mode.h>

#include "model/backends/aten/tensors.h"
#include "train/kernels/custom_operation.h"

namespace tokendrop {
namespace {

void FlushOnEveryThread(bool on) {
  ShareOut(0, 0,
           [on](int, size_t, size_t) { at::Context::setFlushDenormal(on); });
}

}  // namespace

FlushDenormals::FlushDenormals() { FlushOnEveryThread(true); }
FlushDenormals::~FlushDenormals() { FlushOnEveryThread(false); }

MixedPrecision::MixedPrecision(Device device, Precision precision)
    : device_(device) {
  if (precision == Precision::kFp32) return;
  const c10::DeviceType type = TorchDevice(device).type();
  at::autocast::set_autocast_dtype(
      type, precision == Precision::kFp16 ? at::kHalf : at::kBFloat16);
  at::autocast::set_autocast_enabled(type, true);
}

MixedPrecision::~MixedPrecision() {
  at::autocast::set_autocast_enabled(TorchDevice(device_).type(), false);
  at::autocast::clear_cache();  // It holds casts of weights about to change.
}

}  // namespace tokendrop
