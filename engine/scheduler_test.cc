#include "engine/scheduler.h"

#include <atomic>
#include <future>
#include <latch>

#include "absl/time/clock.h"
#include "testing/support/copy_model.h"
#include "testing/support/translator_contract.h"

namespace tokendrop {
namespace {

using Future = std::future<Scheduler::Result>;
using Texts = std::vector<std::string>;

// One worker whose steps the test lets through, and a clock that counts them,
// so that nothing depends on time.
class SchedulerTest : public ::testing::Test {
 protected:
  ~SchedulerTest() override { Open(); }

  Future Submit(const Texts& texts, Priority priority = Priority::kInteractive,
                const CallContext& call = {}) {
    auto promise = std::make_shared<std::promise<Scheduler::Result>>();
    Future future = promise->get_future();
    scheduler_.Submit({model_, priority}, texts, {}, call,
                      [this, promise](Scheduler::Result result) {
                        finished_at_.push_back(steps_);
                        promise->set_value(std::move(result));
                      });
    return future;
  }

  void AwaitFirstStep() const { steps_.wait(0); }
  void Open() {
    open_ = true;
    open_.notify_all();
  }

  std::atomic<int> steps_ = 0;
  std::atomic<bool> open_ = false;
  std::atomic<bool> failing_ = false;
  std::vector<int> finished_at_;  // The step count at each answer.
  size_t most_at_once_ = 0;
  std::shared_ptr<const Model> model_ = CopyModel([this](const auto& sources) {
    most_at_once_ = std::max(most_at_once_, sources.size());
    ++steps_;
    steps_.notify_all();
    open_.wait(false);
    return failing_ ? absl::InternalError("out of order") : absl::OkStatus();
  });
  Scheduler scheduler_{{.limits = {.max_queued = 3000}, .now = [this] {
                          return absl::FromUnixMillis(steps_);
                        }}};
  const Texts many_ = Texts(2500, "A dog runs on the beach.");
};

TEST_F(SchedulerTest, SentencesOfOtherCallsJoinARunningBatch) {
  Future first = Submit({"A dog runs on the beach."});
  AwaitFirstStep();
  Future second = Submit({"A cat."});
  Open();
  EXPECT_EQ(Must(second.get())[0].text, "A cat.");
  EXPECT_EQ(Must(first.get())[0].text, "A dog runs on the beach.");
  EXPECT_EQ(most_at_once_, 2);
}

TEST_F(SchedulerTest, ALargeCallOfEitherPriorityDoesNotHoldUpASmallOne) {
  Future bulk = Submit(many_, Priority::kBulk);
  Future large = Submit(many_);
  AwaitFirstStep();
  Future small = Submit({"A cat."});
  Open();
  for (Future* future : {&small, &large, &bulk}) Must(future->get());
  EXPECT_LT(finished_at_[0], 25);
  EXPECT_GT(finished_at_[1], 300);
}

TEST_F(SchedulerTest, BulkWorkKeepsAShare) {
  Future large = Submit(many_);
  AwaitFirstStep();
  Future bulk = Submit({"A cat."}, Priority::kBulk);
  Open();
  Must(bulk.get());
  Must(large.get());
  EXPECT_LT(finished_at_[0], 60);
}

TEST_F(SchedulerTest, ACancelledCallStopsAtTheNextStepAndSparesOthers) {
  std::atomic<bool> cancelled = false;
  Future doomed = Submit(many_, Priority::kInteractive,
                         {.cancelled = [&] { return cancelled.load(); }});
  AwaitFirstStep();
  Future other = Submit({"A cat."});
  cancelled = true;
  Open();
  EXPECT_ERROR(doomed.get(), "CANCELLED");
  EXPECT_EQ(Must(other.get())[0].text, "A cat.");
  EXPECT_EQ(steps_, 1 + 4);  // Its first, and those of "A cat.".
}

TEST_F(SchedulerTest, LargeCallsFillTheirQueueAndSmallOnesStillHaveRoom) {
  std::vector<Future> calls;
  calls.push_back(Submit(Texts(3001, "A")));
  AwaitFirstStep();
  for (int i = 1; i < 8; ++i) calls.push_back(Submit(Texts(400, "A")));
  const absl::Status refusal = Submit(many_).get().status();
  EXPECT_TRUE(IsQueueFull(About("subject", refusal)));
  EXPECT_ERROR(refusal, "`max_queued` is 3000");
  calls.push_back(Submit({"A cat."}));
  Open();
  for (Future& call : calls) Must(call.get());
  EXPECT_EQ(Must(Submit(Texts(400, "A")).get()).size(), 400);
}

TEST_F(SchedulerTest, ADeadlinePassesInTheMiddleOfDecoding) {
  const absl::Time deadline = absl::Now() + absl::Seconds(1);
  Future late =
      Submit({"A dog runs."}, Priority::kInteractive, {.deadline = deadline});
  Future other = Submit({"A cat."});
  AwaitFirstStep();
  absl::SleepFor(deadline - absl::Now());
  Open();
  EXPECT_ERROR(late.get(), "DEADLINE_EXCEEDED");
  EXPECT_EQ(Must(other.get())[0].text, "A cat.");
  EXPECT_LE(finished_at_[0], 1);
}

TEST_F(SchedulerTest, AFailingDecoderFailsTheCallAndNotTheWorker) {
  failing_ = true;
  Open();
  EXPECT_ERROR(Submit(many_).get(), "out of order");
  failing_ = false;
  EXPECT_EQ(Must(Submit({"A cat."}).get())[0].text, "A cat.");
}

TEST(ScheduledTranslatorTest, KeepsTheContract) {
  ScheduledTranslator translator(
      std::make_shared<Scheduler>(SchedulerOptions{.workers = 3}),
      {CopyModel()});
  CheckTranslatorContract(translator);
}

TEST(ScheduledTranslatorTest, ACallIsCancelledOnEveryWorkerThatHasPartOfIt) {
  std::atomic<int> steps = 0;
  std::latch all_at_work(3);
  const auto model = CopyModel([&](const auto&) {
    if (++steps <= 3) all_at_work.arrive_and_wait();
    return absl::OkStatus();
  });
  Scheduler scheduler({.workers = 3});
  EXPECT_ERROR(scheduler.Translate({model}, Texts(2000, "A dog runs."), {},
                                   {.cancelled = [&] { return steps >= 3; }}),
               "CANCELLED");
  EXPECT_EQ(steps, 3);
}

TEST(ScheduledTranslatorTest, AnIdleWorkerLetsGoOfAnUnloadedModel) {
  Scheduler scheduler({.workers = 2});
  std::promise<void> freed;
  std::shared_ptr<void> weights(nullptr,
                                [&freed](void*) { freed.set_value(); });
  auto model = CopyModel(
      [weights = std::move(weights)](const auto&) { return absl::OkStatus(); });
  Must(scheduler.Translate({model}, {"A dog."}, {}, {}));
  absl::SleepFor(absl::Milliseconds(50));  // The workers fall asleep.
  model = nullptr;
  EXPECT_EQ(freed.get_future().wait_for(std::chrono::minutes(1)),
            std::future_status::ready);
}

TEST(ScheduledTranslatorTest, ManyCallersGetTheirOwnAnswers) {
  const auto scheduler =
      std::make_shared<Scheduler>(SchedulerOptions{.workers = 3});
  const std::shared_ptr<const Model> models[] = {CopyModel(), CopyModel()};
  std::vector<std::jthread> callers(12);
  for (int c = 0; c < std::ssize(callers); ++c) {
    callers[c] = std::jthread([&, c] {
      ScheduledTranslator translator(
          scheduler, {models[c % 2], static_cast<Priority>(c / 6)});
      for (int round = 1; round < 20; ++round) {
        Texts texts(round);
        for (int i = 0; i < round; ++i)
          texts[i] = absl::StrCat("Dog ", c, " of ", i);
        std::atomic<int> polls = 0;
        const auto result = translator.Translate(
            texts, {},
            {.cancelled = [&] { return round % 5 == 0 && ++polls > round; }});
        ASSERT_EQ(result.ok(), round % 5 != 0);
        for (int i = 0; result.ok() && i < round; ++i)
          ASSERT_EQ((*result)[i].text, texts[i]);
      }
    });
  }
}

}  // namespace
}  // namespace tokendrop
