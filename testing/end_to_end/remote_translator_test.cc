// The client library against a real server in this process.

#include "api/retry_delay.h"
#include "client/connection.h"
#include "eval/robustness.h"
#include "flags/console/advice.h"
#include "proto/rpc_status.h"
#include "server/api.h"
#include "server/grpc/rpc_server.h"
#include "testing/support/copy_model.h"
#include "testing/support/translator_contract.h"

namespace tokendrop {
namespace {

class RemoteTest : public ::testing::Test {
 protected:
  // Limits so low that the client must split its requests.
  static Limits LowLimits() {
    Limits limits;
    limits.texts.most = 2;
    limits.examples.most = 1;
    return limits;
  }

  Telemetry telemetry_{/*log_requests=*/false};
  std::unique_ptr<Engine> engine_ =
      Engine::FromModel("copy", CopyModel(), {.threads = 2});
  Api api_{*engine_, telemetry_, {LowLimits()}};
  std::unique_ptr<RpcServer> server_ =
      Must(RpcServer::Start({.address = "127.0.0.1:0"}, api_));
  std::shared_ptr<Connection> connection_ =
      Must(Connection::Open(server_->bound().address));
};

TEST_F(RemoteTest, KeepsTheTranslatorContract) {
  RemoteTranslator translator(connection_, "");
  CheckTranslatorContract(translator);
}

TEST_F(RemoteTest, NoisyEvalCountsAsALocalRunDoes) {
  const Chunk chunk = {{3, "A dog runs on the beach.", {"A dog runs on sand."}},
                       {8, "Two men are talking.", {"Two men are talking."}}};
  const EvalOptions options{.noises = {NoiseKind{"delete"}, NoiseKind{"typo"}},
                            .variants = 9};
  RemoteTranslator translator(connection_, "copy");
  ModelInfo model = Must(connection_->FindModel("copy"));
  EXPECT_EQ(Must(connection_->NoisyEval(model, chunk, options, true, {})),
            Must(CountChunk({&translator}, chunk, options, true, {})));

  model.hash = "other weights";
  EXPECT_ERROR(connection_->NoisyEval(model, chunk, options, true, {}),
               "replicas differ");
}

TEST_F(RemoteTest, AnErrorNumbersItsTextAcrossRequests) {
  const absl::Status status =
      connection_
          ->Translate("", {"A", "dog", "runs", "<b", "away"},
                      {.text = {.markup = Markup::kXml}}, {})
          .status();
  EXPECT_EQ(TextNumberOf(status), 4);
  EXPECT_THAT(status.message(), ::testing::StartsWith("text 4: "));
}

TEST_F(RemoteTest, ADocumentComesBackAsFromTheEngine) {
  const std::string dog = "msgid \"A dog runs.\"\nmsgstr ";
  Document document{
      .name = "new.pot",
      .content =
          dog + "\"\"\n\nmsgid \"Two men are talking here.\"\nmsgstr \"\"\n",
      .existing = dog + "\"Ein Hund rennt.\"\n"};
  const TranslateOptions options{.search = {.max_length = 2}};
  const TranslatedDocument local =
      Must(engine_->TranslateDocument(document, options));
  const TranslatedDocument remote =
      Must(connection_->TranslateDocument("", document, options, {}));
  EXPECT_THAT(remote.content, ::testing::HasSubstr("Ein Hund rennt."));
  EXPECT_EQ(remote.content, local.content);
  EXPECT_THAT(remote.warnings, ::testing::Not(::testing::IsEmpty()));
  EXPECT_EQ(remote.warnings, local.warnings);
  EXPECT_EQ(std::tie(remote.format, remote.translated, remote.kept),
            std::tuple("po", 1, 1));

  document.name = "caf\xe9.pdf";
  EXPECT_ERROR(connection_->TranslateDocument("", document, {}, {}), "PDF");
}

TEST(RpcStatusTest, AnErrorIsKnownByItsPayloadAndNotByItsWords) {
  for (const absl::Status& status :
       {QueueFull("a"), WithRetryDelay(QueueFull("a"), absl::Seconds(2.5)),
        TooMuchAtOnce("b"), WithTextNumber(Invalid("c"), 7),
        Invalid("text 2 is over --max-work-mib")}) {
    EXPECT_EQ(FromGrpc(ToGrpc(status)), status);
  }
  EXPECT_EQ(Renumber(Invalid("text 2"), 5).message(), "text 2");
}

TEST_F(RemoteTest, AnErrorKeepsFlagsOutOfItsMessage) {
  const absl::Status status =
      Connection::Open(server_->bound().address, {.tls = true}).status();
  EXPECT_ERROR(status, "cannot reach");
  EXPECT_THAT(status.message(), ::testing::Not(::testing::HasSubstr("--")));
  EXPECT_THAT(MessageWithAdvice(status), ::testing::HasSubstr("--tls"));
}

}  // namespace
}  // namespace tokendrop
