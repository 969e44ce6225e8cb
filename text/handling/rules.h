#ifndef TOKENDROP_TEXT_HANDLING_RULES_H_
#define TOKENDROP_TEXT_HANDLING_RULES_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/options.h"
#include "base/language.h"
#include "text/glossary.h"
#include "text/message/outline.h"
#include "text/words/lexicon.h"
#include "text/words/quotation_marks.h"

namespace tokendrop {

// What is translated at once, if it fits the model and holds no break.
enum class Splitting : uint8_t { kText, kLine, kSentence };

// All that decides how the texts of one call are handled.
struct TextRules {
  // `options` must be valid. `served` is a model's own glossary, or null.
  TextRules(const TextOptions& options, std::string language, Lexicon lexicon,
            std::shared_ptr<const Glossary> served)
      : repair(options.repair),
        protect(options.protect),
        has_markup(options.markup != Markup::kNone),
        splitting(options.split_sentences ? Splitting::kSentence
                                          : Splitting::kText),
        languages{.source = std::move(language)},
        lexicon(std::move(lexicon)),
        protection(options) {
    if (!options.glossary.empty())
      glossaries.push_back(std::make_shared<const Glossary>(options.glossary));
    if (served != nullptr) glossaries.push_back(std::move(served));
  }

  // `code` is a CommonCode, or empty.
  void SetTarget(const std::string& code) {
    languages.target = PrimaryLanguage(code);
    if (repair) quotation_marks = QuotationMarks::Of(code);
  }

  // Whether a sentence may be cut where its writer has not ended it.
  bool CutsClauses() const {
    return repair && splitting == Splitting::kSentence;
  }

  // Whether a translation that is a copy, or made up, is searched for again.
  bool MendsWording() const {
    return repair && can_steer && !languages.target.empty() &&
           languages.target != languages.source;
  }

  bool repair;
  bool protect;
  bool has_markup;
  Splitting splitting;

  // Whether the model can be made to write some words, and to score a given
  // translation. An outside engine cannot.
  bool can_steer = true;

  Direction languages;             // Each is a primary code, or empty.
  QuotationMarks quotation_marks;  // The target's, or none.
  Lexicon lexicon;
  Protection protection;

  // The first match counts.
  std::vector<std::shared_ptr<const Glossary>> glossaries;
};

}  // namespace tokendrop

#endif  // TOKENDROP_TEXT_HANDLING_RULES_H_
