#ifndef TOKENDROP_TESTING_SUPPORT_TEST_DEVICE_H_
#define TOKENDROP_TESTING_SUPPORT_TEST_DEVICE_H_

#include <cstdlib>

#include "model/backends/cuda/card.h"
#include "model/backends/device.h"
#include "model/choose_device.h"
#include "testing/support/emulated_card.h"
#include "testing/support/expect.h"

namespace tokendrop {

// Where tests run the ATen kernels: the CPU, unless TOKENDROP_TEST_DEVICE names
// a GPU.
inline Device TestDevice() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment.
  const char* name = std::getenv("TOKENDROP_TEST_DEVICE");
  return Must(ChooseDevice(name != nullptr ? name : "cpu"));
}

// Where they run the CUDA kernels: on that GPU, or else on `emulated`.
inline gpu::StreamFactory TestStreams(gpu::EmulatedCard& emulated,
                                      gpu::NumberType type) {
  const Device device = TestDevice();
  return device.is_cpu() ? emulated.Streams(type)
                         : Must(gpu::StreamsOn(device.gpu, type));
}

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_SUPPORT_TEST_DEVICE_H_
