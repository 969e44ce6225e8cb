// engine MODEL SOURCES REFERENCES: translates and evaluates, with no server.

#include <tokendrop/engine/engine.h>

#include <cstdlib>
#include <fstream>
#include <iostream>

template <typename T>
T OrExit(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::cerr << result.status() << '\n';
  std::exit(1);  // NOLINT(concurrency-mt-unsafe): only main exits.
}

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: engine MODEL SOURCES REFERENCES\n";
    return 2;
  }
  const auto engine = OrExit(tokendrop::Engine::Open({{.folder = argv[1]}}));

  std::cout << OrExit(engine->Translate({"A dog runs on the beach."}))[0].text
            << '\n';

  const tokendrop::Document page{
      .content = "<p>Two <b>men</b> are talking.</p>", .format = "html"};
  std::cout << OrExit(engine->TranslateDocument(page)).content << '\n';

  tokendrop::EvalPlan plan{.options = {.rates = {0, 0.15}, .variants = 2}};
  std::ifstream sources(argv[2]);
  std::ifstream references(argv[3]);
  for (std::string source, reference;
       std::getline(sources, source) && std::getline(references, reference);) {
    plan.examples.push_back({.source = source, .references = {reference}});
  }
  const tokendrop::Report report = OrExit(engine->Evaluate(plan));
  for (const tokendrop::CellScores& scores : report.systems[0].results)
    std::cout << "rate " << scores.cell.rate << ": BLEU " << *scores.bleu
              << '\n';
}
