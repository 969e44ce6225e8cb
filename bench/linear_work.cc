// Runs each step that a caller's text goes through on texts of several shapes,
// at one size and at ten times that. bench/linear.py counts the instructions.
//
// Usage: linear-work BYTES [WORDS IN A CASE'S NAME]

#include <functional>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "engine/text_batch.h"
#include "testing/support/copy_model.h"
#include "text/noise/noise.h"

// Callgrind counts from its start to its end.
extern "C" [[gnu::noinline]] void Counted(const std::function<void()>& work) {
  work();
  std::cout.flush();  // Not a tail call, so that its end is seen.
}

namespace tokendrop {
namespace {

struct Shape {
  const char* name;
  const char* start;
  const char* unit;  // Repeated.
};

constexpr Shape kShapes[] = {
    {"prose", "", "Mr. Ford's dog runs, and the café is open. You are late! "},
    {"one sentence", "", "the red dog "},
    {"one word", "", "abcdefgh"},
    {"capitals", "", "A DOG RUNS "},
    {"chat", "", "idk u SEE THE RED dog "},
    {"short lines", "", "a b c\n"},
    {"combining marks", "a", "\u0301\u0323"},
    {"Chinese", "", "一只狗在海滩上奔跑"},
    {"emoji", "a ", "👩‍👩‍👧🇩🇪"},
    {"spaces", "A dog. ", " "},
    {"stops", "a", "."},
    {"abbreviations", "", "Dr. e.g. "},
    {"numbers", "a ", "1,234.5 "},
    {"spans", "", "a {name} %s @bob https://a.example/b "},
    {"open brackets", "a ", "({[\"`$%"},
    {"digits", "a ", "1 "},
    {"addresses", "", "a.com+"},
    {"paths", "", "a/b_c\\"},
    {"codes", "a ", "<x/><b></b>"},
    {"menu", "", "<a href=x>Dogs</a> "},
    {"open tags", "", "<b><p title=a>a"},
    {"tags", "", "a <b>red dog</b> &amp; "},
};

// Prepares what is not to be counted, and gives the work.
using Step = std::function<std::function<void()>(const std::string& text)>;
using Steps = std::vector<std::pair<std::string, Step>>;

template <typename Work>
Step Whole(const Work& work) {
  return
      [work](const std::string& text) { return [work, &text] { work(text); }; };
}

void AddNoiseSteps(Steps& steps) {
  static const WordLists kLists{*WordList::Create({{"teh", "the"}}),
                                WordList()};
  for (const std::string_view name : NoiseKind::Names()) {
    const NoiseKind kind{name};
    steps.emplace_back(absl::StrCat(name, " noise"),
                       [kind](const std::string& text) {
                         return [kind, units = WordUnits(text)] {
                           AddNoise(units, kind, 1, {},
                                    {.lists = &kLists, .twin = units.text});
                         };
                       });
  }
}

// Each segment's translation is its source, and one more piece.
void CopySegments(TextBatch& batch) {
  for (size_t i = 0; i < batch.size(); ++i) {
    for (SearchTask task = batch.Task(i);;) {
      Hypothesis copy{.ids = task.source, .ended = true};
      copy.ids.at(copy.ids.size() - 1) = copy.ids.at(0);
      if (!task.follow_up({copy}, task)) break;
    }
  }
}

void AddTextSteps(const Model& model, Steps& steps) {
  const Tokenizer& tokenizer = *model.vocabularies.source;
  steps.emplace_back("words", Whole(WordUnits));
  steps.emplace_back("pieces", Whole([&](const std::string& text) {
                       tokenizer.PieceUnits(text);
                     }));
  const std::pair<const char*, TranslateOptions> ways[] = {
      {"raw", {.text = TextOptions::Raw()}},
      {"repaired", {}},
      {"HTML with terms",
       {.text = {.markup = Markup::kHtml,
                 .glossary = {{"red dog", "Rothund"}},
                 .keep = {"F[a-z]+"}}}}};
  for (const auto& [name, options] : ways) {
    const auto create = [&model, options](const std::string& text) {
      return Must(TextBatch::Create(model, {text}, options));
    };
    steps.emplace_back(absl::StrCat(name, " text to pieces"), Whole(create));
    steps.emplace_back(
        absl::StrCat(name, " text from pieces"),
        [create](const std::string& text) {
          return [batch = std::make_shared<TextBatch>(create(text))] {
            CopySegments(*batch);
            batch->Assemble();
          };
        });
  }
}

std::string TextOf(const Shape& shape, size_t units) {
  std::string text = shape.start;
  for (size_t i = 0; i < units; ++i) text += shape.unit;
  return text;
}

void Run(size_t bytes, std::string_view words) {
  const std::shared_ptr<const Model> model = CopyModel();
  Steps steps;
  AddTextSteps(*model, steps);
  AddNoiseSteps(steps);
  for (const auto& [step_name, step] : steps) {
    for (const Shape& shape : kShapes) {
      const std::string name = absl::StrCat(step_name, " on ", shape.name);
      if (!absl::StrContains(name, words)) continue;
      const std::string warm_up = TextOf(shape, 20);  // Loads ICU's tables.
      WordUnits(warm_up);
      step(warm_up)();
      std::cout << name << '\n';
      const size_t units = bytes / std::string_view(shape.unit).size();
      for (const size_t times : {1, 10}) {
        const std::string text = TextOf(shape, times * units);
        Counted(step(text));
      }
    }
  }
}

}  // namespace
}  // namespace tokendrop

int main(int argc, char** argv) {
  size_t bytes = 0;
  if (argc < 2 || !absl::SimpleAtoi(argv[1], &bytes)) {
    std::cerr << "usage: linear-work BYTES [WORDS]\n";
    return 2;
  }
  tokendrop::Run(bytes, argc > 2 ? argv[2] : "");
}
