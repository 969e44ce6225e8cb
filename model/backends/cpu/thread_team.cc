#include "model/backends/cpu/thread_team.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <chrono>

namespace tokendrop {
namespace {

// Longer than the gaps between the layers of a step, as waking takes longer
// than a small layer does.
constexpr auto kSpinTime = std::chrono::microseconds(200);

thread_local ThreadTeam* seated_at = nullptr;

// False if `done` is still false after kSpinTime.
template <typename Done>
bool SpinUntil(Done done) {
  if (done()) return true;
  const auto end = std::chrono::steady_clock::now() + kSpinTime;
  do {
    for (int i = 0; i < 32; ++i) {
      if (done()) return true;
      hwy::Pause();
    }
  } while (std::chrono::steady_clock::now() < end);
  return false;
}

}  // namespace

ThreadTeam::Seat::Seat(ThreadTeam& team) {
  seated_at = &team;
  ++team.seats_;
}

ThreadTeam::Seat::~Seat() {
  --seated_at->seats_;
  seated_at = nullptr;
}

ThreadTeam::ThreadTeam(int workers) {
  for (int i = 1; i < std::min(workers, kMostParts); ++i) {
    helpers_.emplace_back([this] { Help(); });
  }
}

ThreadTeam::~ThreadTeam() {
  untaken_ = -1;
  untaken_.notify_all();
}

int ThreadTeam::Width() {
  const bool alone = seated_at != nullptr && seated_at->seats_ == 1;
  return alone ? 1 + static_cast<int>(seated_at->helpers_.size()) : 1;
}

void ThreadTeam::Run(int parts, absl::FunctionRef<void(int)> work) {
  if (parts == 1 || seated_at == nullptr || seated_at->lent_.exchange(true)) {
    for (int part = 0; part < parts; ++part) work(part);
    return;
  }
  ThreadTeam& team = *seated_at;
  team.work_.emplace(work);
  team.parts_ = parts;
  team.unfinished_ = parts;
  team.untaken_ = parts - 1;
  team.untaken_.notify_all();
  work(0);
  --team.unfinished_;
  while (team.TakePart()) {
  }
  while (!SpinUntil([&team] { return team.unfinished_ == 0; })) {
    std::this_thread::yield();
  }
  team.lent_ = false;
}

bool ThreadTeam::TakePart() {
  int untaken = untaken_;
  while (untaken > 0 && !untaken_.compare_exchange_weak(untaken, untaken - 1)) {
  }
  if (untaken <= 0) return false;
  (*work_)(parts_ - untaken);
  --unfinished_;
  return true;
}

void ThreadTeam::Help() {
  while (untaken_ >= 0) {
    if (!TakePart() && !SpinUntil([this] { return untaken_ != 0; }))
      untaken_.wait(0);
  }
}

}  // namespace tokendrop
