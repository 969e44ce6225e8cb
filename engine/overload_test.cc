// The scheduler under calls that arrive whatever it does, by a clock that only
// its own steps advance.

#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>

#include "engine/scheduler.h"
#include "testing/support/copy_model.h"

namespace tokendrop {
namespace {

// Times are in seconds from the start of a Simulation.
struct Visit {
  double arrives = 0;
  int sentences = 4;
  double patience = 1e6;  // Then its caller gives up.
  bool has_deadline = false;
  Priority priority = Priority::kInteractive;
  TranslateOptions options{.text = TextOptions::Raw()};

  double sent = 0;  // At the end of the step in which it arrives.
  double ended = 0;
  absl::Status status;

  double took() const { return ended - sent; }
};

// One worker, whose model is about as fast as t5-small on one core.
class Simulation {
 public:
  explicit Simulation(absl::Duration max_wait = absl::Seconds(1))
      : scheduler_(
            {.limits = {.max_wait = max_wait, .max_queued = 20'000},
             .now = [this] { return start_ + absl::Seconds(now_.load()); }}) {
    // As an Engine warms a model up.
    Add({.arrives = -1, .sentences = 2, .priority = Priority::kBulk});
  }

  Visit& Add(const Visit& visit) {
    Visit& added = visits_.emplace_back(visit);
    coming_.emplace(visit.arrives, &added);
    return added;
  }

  // Copies of `visit`, so many a second, from its own arrival on.
  std::vector<Visit*> AddSteady(Visit visit, double rate, double seconds) {
    std::vector<Visit*> added;
    while (std::ssize(added) < rate * seconds) {
      added.push_back(&Add(visit));
      visit.arrives += 1 / rate;
    }
    return added;
  }

  void SlowDown(double from, double factor) { slow_ = {from, factor}; }

  // Until every call has ended.
  void Run() {
    std::unique_lock lock(mutex_);
    while (!coming_.empty()) {
      now_ = std::max(now_.load(), coming_.begin()->first);
      SendDue();
      all_ended_.wait(lock, [this] { return under_way_ == 0; });
    }
  }

 private:
  void SendDue() {
    constexpr const char* kTexts[] = {"A dog runs.", "A man sits on a bench.",
                                      "Two women and a dog play in the park."};
    while (!coming_.empty() && coming_.begin()->first <= now_) {
      Visit& visit = *coming_.extract(coming_.begin()).mapped();
      std::vector<std::string> texts(visit.sentences);
      for (std::string& text : texts) text = kTexts[sentences_++ % 3];
      visit.sent = now_;
      const double limit = visit.sent + visit.patience;
      CallContext call{.cancelled = [this, limit] { return now_ > limit; }};
      if (visit.has_deadline) call.deadline = start_ + absl::Seconds(limit);
      ++under_way_;
      scheduler_.Submit({model_, visit.priority}, texts, visit.options, call,
                        [this, &visit](const Scheduler::Result& result) {
                          const std::scoped_lock lock(mutex_);
                          visit.status = result.status();
                          visit.ended = now_;
                          if (--under_way_ == 0) all_ended_.notify_all();
                        });
    }
  }

  // So far ahead that the real clock ends no call.
  const absl::Time start_ = absl::Now() + absl::Hours(24);
  std::atomic<double> now_ = -1;
  std::recursive_mutex mutex_;
  std::condition_variable_any all_ended_;
  std::deque<Visit> visits_;
  std::multimap<double, Visit*> coming_;
  std::pair<double, double> slow_ = {0, 1};
  int under_way_ = 0;
  int sentences_ = 0;
  std::shared_ptr<const Model> model_ = CopyModel([this](const auto& sources) {
    const std::scoped_lock lock(mutex_);
    const double seconds = 0.002 + 0.004 * static_cast<double>(sources.size());
    now_ = now_ + seconds * (now_ < slow_.first ? 1 : slow_.second);
    SendDue();
    return absl::OkStatus();
  });
  Scheduler scheduler_;
};

// In sentences a second, with full batches.
double Capacity(const TranslateOptions& options = Visit().options) {
  Simulation simulation;
  const Visit& file = simulation.Add({.sentences = 120, .options = options});
  simulation.Run();
  Must(file.status);
  return file.sentences / file.took();
}

struct Tally {
  explicit Tally(const std::vector<Visit*>& visits) {
    for (const Visit* visit : visits) {
      if (visit->status.ok() && visit->took() <= visit->patience) {
        answered += visit->sentences;
      } else if (IsQueueFull(visit->status) && visit->took() == 0) {
        ++refused_at_once;
      } else {
        ++lost;
      }
    }
  }

  int answered = 0;  // Sentences.
  int refused_at_once = 0;
  int lost = 0;
};

TEST(OverloadTest, NearCapacityIsAnsweredAndTheRestIsRefusedAtOnce) {
  constexpr double kSeconds = 12;
  const double capacity = Capacity();
  for (const bool has_deadline : {true, false}) {
    for (const double load : {1.2, 1.5, 2.0, 10.0}) {
      SCOPED_TRACE(absl::StrCat(load, has_deadline ? ", deadlines" : ""));
      Simulation simulation;
      Visit usual{.patience = 1, .has_deadline = has_deadline};
      const auto visits =
          simulation.AddSteady(usual, load * capacity / 4, kSeconds);
      usual.arrives = kSeconds + 1.1;
      const Visit& after = simulation.Add(usual);
      simulation.Run();
      const Tally tally(visits);
      EXPECT_GT(tally.answered, 0.85 * capacity * kSeconds);
      EXPECT_GT(tally.refused_at_once, 0);
      EXPECT_LE(tally.lost, 4);  // In the first burst, on a cold server.
      Must(after.status);
      EXPECT_LT(after.took(), 2 * 4 / capacity);
    }
  }
}

TEST(OverloadTest, TheEstimateCountsSecondSearches) {
  TranslateOptions options;
  options.text.glossary = {{"dog", "Hund"}};
  const double capacity = Capacity(options);
  ASSERT_LT(capacity, 0.6 * Capacity());
  Simulation simulation;
  const auto visits = simulation.AddSteady(
      {.patience = 3, .has_deadline = true, .options = options}, capacity, 20);
  simulation.Run();
  EXPECT_GT(Tally(visits).answered, 0.8 * capacity * 20);
  EXPECT_LE(Tally(visits).lost, 4);
}

TEST(OverloadTest, WhenTheMachineSlowsDownTheAnswersGoOn) {
  const double capacity = Capacity();
  Simulation simulation;
  simulation.SlowDown(10, 3);
  const auto visits = simulation.AddSteady(
      {.patience = 10, .has_deadline = true}, capacity / 2, 30);
  simulation.Run();
  const auto answered = std::ranges::count_if(visits, [](const Visit* visit) {
    return visit->status.ok() && visit->ended > 10 && visit->ended < 30;
  });
  EXPECT_GT(4 * answered, 0.85 * 20 * capacity / 3);
}

TEST(OverloadTest, CallsFinishInOrderAndNotAllAtTheEnd) {
  for (const Visit& visit :
       {Visit{.sentences = 8}, Visit{.sentences = 150},
        Visit{.sentences = 150, .priority = Priority::kBulk}}) {
    Simulation simulation;
    const auto visits = simulation.AddSteady(visit, 1000, 0.006);
    simulation.Run();
    EXPECT_EQ(Tally(visits).answered, 6 * visit.sentences);
    EXPECT_TRUE(std::ranges::is_sorted(visits, {}, &Visit::ended));
    EXPECT_LT(visits[0]->ended, visits[5]->ended / 3);
  }
}

TEST(OverloadTest, ASmallCallPassesEightLargeOnes) {
  Simulation simulation;
  simulation.AddSteady({.sentences = 2600, .patience = 8}, 8, 1);
  const Visit& ninth = simulation.Add({.arrives = 2, .sentences = 2600});
  const Visit& small = simulation.Add({.arrives = 2, .sentences = 64});
  simulation.Run();
  EXPECT_TRUE(IsQueueFull(ninth.status));
  Must(small.status);
  EXPECT_LT(small.took(), 2 * 64 / Capacity());
}

TEST(OverloadTest, LargeAndBulkCallsFinishUnderSmallAndAbandonedOnes) {
  const double capacity = Capacity();
  const double alone = 100 / capacity;
  Simulation simulation;
  const auto small = simulation.AddSteady({.patience = 2, .has_deadline = true},
                                          capacity, 12 * alone);
  simulation.AddSteady({.sentences = 100, .patience = 1}, 2, 12 * alone);
  const Visit& large = simulation.Add({.arrives = 2, .sentences = 100});
  const Visit& bulk = simulation.Add(
      {.arrives = 2, .sentences = 100, .priority = Priority::kBulk});
  simulation.Run();
  Must(large.status);
  Must(bulk.status);
  EXPECT_LT(large.took(), 6 * alone);  // Its share is a quarter,
  EXPECT_LT(bulk.took(), 10 * alone);  // and this one's an eighth.
  EXPECT_GT(Tally(small).answered, 0.5 * capacity * 12 * alone);
}

TEST(OverloadTest, ALargeCallsDeadlineAllowsForTheSmallCallsToCome) {
  const double capacity = Capacity();
  Simulation simulation;
  simulation.Add({.sentences = 120});  // So that the pace is known.
  simulation.AddSteady({.arrives = 5}, 0.6 * capacity / 4, 10);
  simulation.Add({.arrives = 9, .sentences = 70});
  const Visit& late = simulation.Add({.arrives = 9,
                                      .sentences = 70,
                                      .patience = 1.8 * 140 / capacity,
                                      .has_deadline = true});
  simulation.Run();
  EXPECT_TRUE(IsQueueFull(late.status));
  EXPECT_EQ(late.took(), 0);
}

TEST(OverloadTest, WithoutALimitNothingIsRefused) {
  Simulation simulation(absl::InfiniteDuration());
  const auto patient = simulation.AddSteady({}, 50, 1);
  const Visit& hurried =
      simulation.Add({.arrives = 2, .patience = 0.1, .has_deadline = true});
  simulation.Run();
  EXPECT_EQ(Tally(patient).answered, 50 * 4);
  EXPECT_ERROR(hurried.status, "CANCELLED");
}

}  // namespace
}  // namespace tokendrop
