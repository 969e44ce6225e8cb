#include "engine/call_queue.h"

#include "api/errors.h"
#include "api/retry_delay.h"
#include "testing/support/expect.h"

namespace tokendrop {
namespace {

constexpr int64_t kTokens = 10;  // In each sentence.

// Here a sentence takes 10 ms at the default beam, on one worker.
class CallQueueTest : public ::testing::Test {
 protected:
  struct Wish {
    int64_t sentences = 4;
    double seconds = 0;  // To its deadline; 0 for none.
    CallKind kind = CallKind::kSmall;
    int beam = 4;
    std::shared_ptr<const Model> model;
  };

  CallQueueTest() { Measure(model_, 0.01); }

  static std::shared_ptr<const Model> NewModel(int64_t parameters) {
    return std::make_shared<const Model>(Model{.parameters = parameters});
  }

  std::shared_ptr<CallQueue::Call> NewCall(const Wish& wish) const {
    const int64_t work = wish.sentences * WorkOf(kTokens, {.beam = wish.beam});
    return std::make_shared<CallQueue::Call>(CallQueue::Call{
        .model = wish.model ? wish.model : model_,
        .kind = wish.kind,
        .size = 4 * work,
        .deadline = wish.seconds > 0 ? now_ + absl::Seconds(wish.seconds)
                                     : absl::InfiniteFuture(),
        .sentences = wish.sentences,
        .work = work});
  }

  absl::Status Offer(const Wish& wish) {
    const auto call = NewCall(wish);
    absl::Status status = queue_.Check(*call, /*is_guess=*/false, now_);
    if (status.ok()) queue_.Add(call, now_);
    return status;
  }

  int AdmittedOf(const Wish& wish) {
    int count = 0;
    while (count < 10'000 && Offer(wish).ok()) ++count;
    return count;
  }

  void Translate(CallQueue::Call& call, double seconds) {
    const Pace::Sample sample{.work = WorkOf(kTokens, {}),
                              .breadth = BreadthOf({}),
                              .steps = kTokens,
                              .seconds = seconds,
                              .passage = seconds,
                              .quickest_step = seconds / kTokens};
    now_ += absl::Seconds(seconds);
    queue_.Start(call, sample.work);
    queue_.End(call, sample.work, &sample, now_);
  }

  // Translates `calls` calls of so many sentences, one after another.
  void Measure(const std::shared_ptr<const Model>& model, double seconds,
               int64_t sentences = 1000, int calls = 1) {
    for (int i = 0; i < calls; ++i) {
      const auto call = NewCall(
          {.sentences = sentences, .kind = CallKind::kBulk, .model = model});
      queue_.Add(call, now_);
      while (call->sentences > 0) Translate(*call, seconds);
    }
  }

  void CancelAll() {
    CallQueue::Calls dropped;
    queue_.DropFailed([](const auto&) { return true; }, dropped, now_);
  }

  absl::Time now_ = absl::UnixEpoch();
  std::vector<Refusal> refusals_;
  WorkMetrics::Waits waits_;
  WorkMetrics metrics_{
      .on_queue_changed = [this](int64_t, const auto& now) { waits_ = now; },
      .on_refusal = [this](Refusal reason) { refusals_.push_back(reason); }};
  CallQueue queue_{1, {.max_wait = absl::Seconds(1)}, metrics_};
  std::shared_ptr<const Model> model_ = NewModel(1);
};

TEST_F(CallQueueTest, ALineTakesWhatFitsThreeQuartersOfTheTime) {
  const std::pair<Wish, int> kCases[] = {
      {{.seconds = 1}, 18},
      {{.seconds = 10}, 187},
      {{.seconds = 1, .beam = 1}, 46},
      {{.seconds = 1, .beam = 9}, 9},
      {{}, 18},
      {{.sentences = 1000, .seconds = 60, .kind = CallKind::kLarge}, 4},
      {{.sentences = 70, .kind = CallKind::kLarge}, 15},
      {{.sentences = 70, .kind = CallKind::kBulk}, 15},
      // As the calls of two batch jobs, each of which takes a minute.
      {{.sentences = 6000, .kind = CallKind::kLarge}, 8}};
  for (const auto& [wish, admitted] : kCases) {
    EXPECT_EQ(AdmittedOf(wish), admitted);
    EXPECT_EQ(refusals_.back(),
              wish.seconds > 0 ? Refusal::kDeadline : Refusal::kWait);
    CancelAll();
  }
}

TEST_F(CallQueueTest, ARefusalSaysWhenThereWillBeRoom) {
  Must(Offer({.sentences = 500, .kind = CallKind::kLarge}));
  const absl::Status refusal =
      Offer({.sentences = 500, .seconds = 8, .kind = CallKind::kLarge});
  EXPECT_TRUE(IsQueueFull(refusal));
  EXPECT_ERROR(refusal, "about 10.00 s, and its deadline is in 8.00 s");
  EXPECT_NEAR(absl::ToDoubleSeconds(RetryDelayOf(refusal)), 4, 0.01);
  queue_.Report(now_);
  EXPECT_EQ(waits_[0], absl::ZeroDuration());
  EXPECT_NEAR(absl::ToDoubleSeconds(waits_[1]), 5, 0.01);
}

TEST_F(CallQueueTest, ACallWithNoneAheadIsRefusedOnlyOnFreshEvidence) {
  Wish wish{.sentences = 10'000, .seconds = 60, .kind = CallKind::kLarge};
  const absl::Status refusal = Offer(wish);
  EXPECT_ERROR(refusal, "too large");
  EXPECT_EQ(RetryDelayOf(refusal), absl::Seconds(60));
  Must(queue_.Check(*NewCall(wish), /*is_guess=*/true, now_));
  now_ += absl::Seconds(11);
  Must(Offer(wish));
}

TEST_F(CallQueueTest, ASlowWarmUpDoesNotRefuseTheFirstCalls) {
  const auto cold = NewModel(2);
  Measure(cold, 5, /*sentences=*/2);
  EXPECT_EQ(AdmittedOf({.seconds = 1, .model = cold}), 6);
}

TEST_F(CallQueueTest, AReloadedModelIsKnownAtOnce) {
  EXPECT_EQ(AdmittedOf({.seconds = 1, .model = NewModel(1)}), 18);
}

TEST_F(CallQueueTest, LoneSentencesDoNotHideWhatFullBatchesCanDo) {
  Measure(model_, 0.1, /*sentences=*/1, /*calls=*/1000);
  EXPECT_EQ(AdmittedOf({.seconds = 1}), 18);
}

TEST_F(CallQueueTest, TheEstimateFollowsTheMachine) {
  Measure(model_, 0.03);
  EXPECT_EQ(AdmittedOf({.seconds = 1}), 6);
  CancelAll();
  Measure(model_, 0.01, /*sentences=*/1, /*calls=*/1000);
  EXPECT_EQ(AdmittedOf({.seconds = 1}), 18);
}

TEST_F(CallQueueTest, ASlowModelLeavesAFastOneItsShare) {
  const auto slow = NewModel(2);
  Measure(slow, 1);
  EXPECT_EQ(AdmittedOf({.seconds = 100, .model = slow}), 18);
  EXPECT_EQ(AdmittedOf({.seconds = 1}), 9);
}

TEST_F(CallQueueTest, SmallCallsMayBurstUnlessTheyAreOverloaded) {
  Measure(model_, 0.06);
  EXPECT_EQ(AdmittedOf({}), 6);
  CancelAll();
  EXPECT_EQ(AdmittedOf({}), 3);
  CancelAll();
  now_ += absl::Seconds(3);
  EXPECT_EQ(AdmittedOf({}), 6);
}

TEST_F(CallQueueTest, AModelTooSlowForTheLimitStillGetsBatches) {
  Measure(model_, 5);
  EXPECT_EQ(AdmittedOf({.sentences = 1}), 6);
  CancelAll();
  EXPECT_GE(AdmittedOf({.sentences = 1}), 3);
}

TEST_F(CallQueueTest, APageTakesTurnsWithABook) {
  Must(Offer({.sentences = 50'000, .kind = CallKind::kLarge}));
  for (int i = 0; i < 1000; ++i)
    Translate(*queue_.Next(CallKind::kLarge, {}), 0.01);
  const auto page =
      NewCall({.sentences = 100, .seconds = 3, .kind = CallKind::kLarge});
  Must(queue_.Check(*page, /*is_guess=*/false, now_));
  queue_.Add(page, now_);
  int turns = 0;
  for (; page->sentences > 0; ++turns)
    Translate(*queue_.Next(CallKind::kLarge, {}), 0.01);
  EXPECT_EQ(turns, 200);
}

}  // namespace
}  // namespace tokendrop
