#ifndef TOKENDROP_TESTING_TEST_DEVICE_H_
#define TOKENDROP_TESTING_TEST_DEVICE_H_

#include <cstdlib>

#include "model/device.h"
#include "testing/expect.h"

namespace tokendrop {

// Where tests run the ATen kernels: the CPU, unless `./run gpu-check` names a
// GPU.
inline Device TestDevice() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test changes the environment.
  const char* name = std::getenv("TOKENDROP_TEST_DEVICE");
  return Must(ChooseDevice(name != nullptr ? name : "cpu"));
}

}  // namespace tokendrop

#endif  // TOKENDROP_TESTING_TEST_DEVICE_H_
