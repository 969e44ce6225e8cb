// Measures what a server does for a request, with a model that copies its
// input. Each line of standard input is an RPC's name and a file with its
// request. Each line of output is a JSON object:
//
//   error     Empty if the request was answered.
//   estimate  The bytes of the work budget that it took.
//   peak      The most bytes that it had on the heap at once.
//   seconds   Of this thread, which does all but the decoding.
//   unheard   The longest of those seconds in which it could not be cancelled.
//
// Under callgrind, each request is one call of Counted.

#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <ctime>
#include <functional>
#include <iostream>
#include <string>
#include <thread>

#include "base/json_fields.h"
#include "engine/document.h"
#include "proto/convert.h"
#include "server/api.h"
#include "server/document_cost.h"
#include "server/heap_meter.h"
#include "testing/support/copy_model.h"

namespace {

std::atomic<int64_t> heap_bytes;
std::atomic<int64_t> most_heap_bytes;

void Raise(std::atomic<int64_t>& most, int64_t now) {
  if (now > most) most = now;
}

int64_t SizeOfBlock(void* block) {
  constexpr int64_t kHeader = 8;
  if (block == nullptr) return 0;
  return static_cast<int64_t>(malloc_usable_size(block)) + kHeader;
}

void* Noted(void* block) {
  Raise(most_heap_bytes, heap_bytes += SizeOfBlock(block));
  return block;
}

}  // namespace

// In the place of the C library's, so that its other users are counted too.
// NOLINTBEGIN
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);
void __libc_free(void*);

void* malloc(size_t size) noexcept { return Noted(__libc_malloc(size)); }
void* calloc(size_t count, size_t size) noexcept {
  return Noted(__libc_calloc(count, size));
}
void* realloc(void* block, size_t size) noexcept {
  heap_bytes -= SizeOfBlock(block);
  return Noted(__libc_realloc(block, size));
}
void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return Noted(__libc_memalign(alignment, size));
}
int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  *block = aligned_alloc(alignment, size);
  return *block == nullptr ? ENOMEM : 0;
}
void free(void* block) noexcept {
  heap_bytes -= SizeOfBlock(block);
  __libc_free(block);
}

[[gnu::noinline]] void Counted(const std::function<void()>& work) {
  work();
  std::cout.flush();  // Not a tail call, so that its end is seen.
}
}
// NOLINTEND

namespace tokendrop {
namespace {

// Gives each text back with a word more and a warning, at no cost of its own.
class WordyTranslator final : public Translator {
 public:
  explicit WordyTranslator(HeapMeter& meter) : meter_(&meter) {}

  absl::StatusOr<std::vector<Translation>> Translate(
      absl::Span<const std::string> sources,
      const TranslateOptions& /*options*/, const CallContext& call) override {
    meter_->Stop();
    TD_RETURN_IF_ERROR(call.Check());
    std::vector<Translation> translations;
    for (const std::string& source : sources) {
      translations.push_back(
          {.text = source + " more", .warnings = {{Fault::kNumbers, "12345"}}});
    }
    return translations;
  }

 private:
  HeapMeter* meter_;
};

double ThreadSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return absl::ToDoubleSeconds(absl::DurationFromTimespec(time));
}

class Probe {
 public:
  Json Measure(const std::string& rpc, const std::string& wire) {
    const double start = last_heard_ = ThreadSeconds();
    const int64_t before = most_heap_bytes = heap_bytes - std::ssize(wire);
    estimate_ = 0;
    unheard_ = 0;
    absl::Status status;
    Counted([&] {
      status = rpc == "Translate"   ? Translate(wire)
               : rpc == "NoisyEval" ? NoisyEval(wire)
                                    : TranslateDocument(wire);
    });
    Hear();
    return {{"error", status.message()},
            {"estimate", estimate_.load()},
            {"peak", most_heap_bytes - before},
            {"seconds", last_heard_ - start},
            {"unheard", unheard_}};
  }

 private:
  static std::shared_ptr<const Model> LongCopyModel() {
    auto model = std::make_shared<Model>(*CopyModel());
    model->config.max_source_length = 256;
    return model;
  }

  bool Hear() {
    Raise(estimate_, api_.budget().held());
    if (std::this_thread::get_id() != thread_) return false;
    const double now = ThreadSeconds();
    unheard_ = std::max(unheard_, now - std::exchange(last_heard_, now));
    return false;
  }

  absl::Status Translate(const std::string& wire) {
    v1::TranslateRequest request;
    if (!request.ParseFromString(wire)) return Invalid("no request");
    WorkBudget::Share share(api_.budget());
    TD_ASSIGN_OR_RETURN(const v1::TranslateResponse response,
                        api_.Translate(request, call_, &share, record_));
    static_cast<void>(response.SerializeAsString());
    return absl::OkStatus();
  }

  absl::Status NoisyEval(const std::string& wire) {
    v1::NoisyEvalRequest request;
    if (!request.ParseFromString(wire)) return Invalid("no request");
    WorkBudget::Share share(api_.budget());
    return api_.NoisyEval(request, call_, share, record_,
                          [](const v1::NoisyEvalResponse& /*message*/) {});
  }

  // Without a model, as each batch is given room when it starts.
  absl::Status TranslateDocument(const std::string& wire) {
    v1::TranslateDocumentRequest request;
    if (!request.ParseFromString(wire)) return Invalid("no request");
    TD_ASSIGN_OR_RETURN(const TranslateOptions options,
                        ReadTranslateOptions(request.options()));
    Document document = TakeDocument(request);
    const int64_t files = estimate_ =
        BytesToDecode(document.content) + BytesToDecode(document.existing);
    const auto cover = [&](int64_t bytes) {
      Raise(estimate_, files + bytes);
      return absl::OkStatus();
    };
    document.admit = [&](int64_t bytes) {
      return cover(BytesToParse(document, bytes));
    };
    HeapMeter meter(call_, kGrowthOfADocument, cover);
    const auto open = [&](const Direction& /*wanted*/) {
      return System{.info = {.source_language = "en", .target_language = "de"},
                    .handling = options.text,
                    .translator = std::make_shared<WordyTranslator>(meter),
                    .calls_at_once = 1};
    };
    TD_ASSIGN_OR_RETURN(TranslatedDocument result,
                        tokendrop::TranslateDocument(
                            document, options.direction, options.search, open,
                            nullptr, meter.call()));
    static_cast<void>(ToProto(std::move(result)).SerializeAsString());
    return absl::OkStatus();
  }

  Telemetry telemetry_{/*log_requests=*/false};
  std::unique_ptr<Engine> engine_ =
      Engine::FromModel("copy", LongCopyModel(), {.threads = 1});
  Api api_{*engine_, telemetry_};
  RequestRecord record_;
  CallContext call_{.cancelled = [this] { return Hear(); }};
  std::thread::id thread_ = std::this_thread::get_id();
  std::atomic<int64_t> estimate_ = 0;
  double last_heard_ = 0;
  double unheard_ = 0;
};

}  // namespace
}  // namespace tokendrop

int main() {
  tokendrop::Probe probe;
  for (std::string rpc, path;
       std::cin >> rpc >> std::ws && std::getline(std::cin, path);) {
    const std::string wire = tokendrop::Must(tokendrop::ReadFile(path));
    std::cout << tokendrop::DumpJson(probe.Measure(rpc, wire)) << '\n'
              << std::flush;
  }
}
