// many-clients TARGET COUNT MAX_LENGTH LINES_A_CALL < LINES: each of COUNT
// clients sends a call, and the next when it has the answer. Prints the seconds
// that all took, and each text with its score. Clients in Python would take a
// fifth of two cores from the server.

#include <atomic>
#include <iostream>
#include <thread>

#include "absl/time/clock.h"
#include "base/json_fields.h"
#include "client/connection.h"
#include "testing/support/expect.h"

int main(int argc, char** argv) {
  using tokendrop::Must;
  if (argc != 5) return 2;
  std::vector<std::string> lines;
  for (std::string line; std::getline(std::cin, line);) lines.push_back(line);
  std::vector<std::shared_ptr<tokendrop::Connection>> connections(
      std::stoi(argv[2]));
  for (auto& connection : connections)
    connection = Must(tokendrop::Connection::Open(argv[1]));
  const tokendrop::TranslateOptions options{
      .search = {.max_length = std::stoi(argv[3])},
      .text = tokendrop::TextOptions::Raw()};

  std::vector<std::pair<std::string, float>> answers(lines.size());
  const size_t at_once = std::stoul(argv[4]);
  std::atomic<size_t> next = 0;
  const auto client = [&](tokendrop::Connection* connection) {
    for (size_t i = next.fetch_add(at_once); i < lines.size();
         i = next.fetch_add(at_once)) {
      const auto texts = absl::MakeConstSpan(lines).subspan(i, at_once);
      for (const tokendrop::Translation& answer :
           Must(connection->Translate("", texts, options, {}))) {
        answers[i++] = {answer.text, answer.score};
      }
    }
  };
  const absl::Time start = absl::Now();
  std::vector<std::jthread> clients;
  clients.reserve(connections.size());
  for (const auto& connection : connections)
    clients.emplace_back(client, connection.get());
  clients.clear();
  std::cout << tokendrop::DumpJson(
      {absl::ToDoubleSeconds(absl::Now() - start), answers});
}
