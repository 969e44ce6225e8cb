// The subcommands that only ask a server about itself.

#include <grpcpp/channel.h>

#include <algorithm>
#include <memory>

#include "absl/time/clock.h"
#include "base/json_fields.h"
#include "base/os/files.h"
#include "client/channel.h"
#include "client/cli/commands.h"
#include "client/cli/connection_flags.h"
#include "eval/render/report_text.h"
#include "grpc/health/v1/health.grpc.pb.h"

namespace tokendrop {
namespace {

struct Flags {
  std::string target = "127.0.0.1:50051";
  ConnectionOptions connection;
  std::string format = "table";
};

std::shared_ptr<Flags> AddServerFlags(CLI::App& app) {
  auto flags = std::make_shared<Flags>();
  app.add_option("--server", flags->target, "Any gRPC target");
  AddConnectionFlags(app, flags->connection);
  return flags;
}

absl::Status ListModels(const Flags& flags) {
  TD_ASSIGN_OR_RETURN(const auto connection,
                      Connection::Open(flags.target, flags.connection));
  Table table{.text_columns = 6,
              .rows = {{"name", "source", "target", "device", "precision",
                        "hash", "parameters"}}};
  Json list = Json::array();
  for (const ModelInfo& model : connection->info().models) {
    table.rows.push_back({model.name, model.source_language,
                          model.target_language, model.device, model.precision,
                          model.hash.substr(0, 12),
                          absl::StrCat(model.parameters)});
    std::vector<std::string> directions(model.directions.size());
    std::ranges::transform(model.directions, directions.begin(), DirectionName);
    list.push_back({{"name", model.name},
                    {"source_language", model.source_language},
                    {"target_language", model.target_language},
                    {"language_tags", model.language_tags},
                    {"directions", directions},
                    {"device", model.device},
                    {"precision", model.precision},
                    {"model_hash", model.hash},
                    {"parameters", model.parameters}});
  }
  return WriteFile("-", flags.format == "json"
                            ? DumpJson({{"models", list}}, 2) + "\n"
                            : AlignColumns(table));
}

// Unavailable unless the target answers gRPC's health check with SERVING. Works
// on a --health-listen port too.
absl::Status CheckHealth(const Flags& flags) {
  using Response = grpc::health::v1::HealthCheckResponse;
  TD_ASSIGN_OR_RETURN(const auto channel,
                      Channel::Create(flags.target, flags.connection));
  grpc::health::v1::Health::Stub stub(channel->get());
  Response response;
  TD_RETURN_IF_ERROR(channel->Call(
      {.deadline = absl::Now() + absl::Seconds(5)},
      [&](auto& context) { return stub.Check(&context, {}, &response); }));
  if (response.status() == Response::SERVING)
    return WriteFile("-", "SERVING\n");
  return absl::UnavailableError(absl::StrCat(
      flags.target, " is ", Response::ServingStatus_Name(response.status())));
}

}  // namespace

Action DefineModels(CLI::App& app) {
  app.footer("Example:\n  tokendrop models --server 127.0.0.1:50051");
  auto flags = AddServerFlags(app);
  app.add_option("--format", flags->format, "How to print the list")
      ->check(CLI::IsMember({"table", "json"}));
  return [flags] { return ListModels(*flags); };
}

Action DefineHealth(CLI::App& app) {
  app.footer("Example:\n  tokendrop health --server 127.0.0.1:50051");
  return [flags = AddServerFlags(app)] { return CheckHealth(*flags); };
}

}  // namespace tokendrop
