// The programs' side of the plug-in.

#include <dlfcn.h>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "model/backends/plugin/gpu_plugin.h"

namespace tokendrop {
namespace {

absl::StatusOr<const GpuPlugin*> Load() {
  constexpr const char* kFile = "libtokendrop-gpu.so";
  void* library = dlopen(kFile, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    return absl::NotFoundError(absl::StrCat(
        "the GPU plug-in, which a slim installation lacks, cannot be loaded (",
        dlerror(), ")"));  // NOLINT(concurrency-mt-unsafe): one for a thread.
  }
  const auto open = reinterpret_cast<decltype(&TokendropGpuPlugin)>(
      dlsym(library, "TokendropGpuPlugin"));
  if (const GpuPlugin* plugin = open ? open(TOKENDROP_GPU_INTERFACE) : nullptr)
    return plugin;
  return absl::FailedPreconditionError(
      absl::StrCat("the GPU plug-in ", kFile,
                   " is from another version of tokendrop, and the two must be "
                   "installed together"));
}

}  // namespace

absl::StatusOr<const GpuPlugin*> LoadGpuPlugin() {
  static const absl::NoDestructor<absl::StatusOr<const GpuPlugin*>> kPlugin(
      Load());
  return *kPlugin;
}

bool HasGpuDriver() { return dlopen("libcuda.so.1", RTLD_LAZY) != nullptr; }

absl::StatusOr<int> gpu::CountCards() {
  TD_ASSIGN_OR_RETURN(const GpuPlugin* plugin, LoadGpuPlugin());
  return plugin->count_cards();
}

absl::StatusOr<gpu::CardFacts> gpu::DescribeCard(int card) {
  TD_ASSIGN_OR_RETURN(const GpuPlugin* plugin, LoadGpuPlugin());
  return plugin->describe_card(card);
}

absl::Status gpu::CheckCard(int card) {
  TD_ASSIGN_OR_RETURN(const GpuPlugin* plugin, LoadGpuPlugin());
  return plugin->check_card(card);
}

absl::StatusOr<gpu::StreamFactory> gpu::StreamsOn(int card, NumberType type) {
  TD_ASSIGN_OR_RETURN(const GpuPlugin* plugin, LoadGpuPlugin());
  return plugin->streams_on(card, type);
}

}  // namespace tokendrop
