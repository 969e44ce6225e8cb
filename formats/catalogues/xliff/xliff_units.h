#ifndef TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_UNITS_H_
#define TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_UNITS_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/xliff_file.h"

namespace tokendrop {

// How far a translation has come.
enum class Stage : uint8_t {
  kNone,
  kDraft,  // Its state asks for a review.
  kUnmarked,
  kFinished,
};

// The hashes of the original file's codes in a <unit>, by the ids of their
// <data>.
using CodeData = std::unordered_map<std::string_view, std::string>;

// A <segment>, or all of a <trans-unit>.
struct XliffSegment {
  size_t element = 0;
  std::string source;  // As in XliffUnit.
  Stage stage = Stage::kNone;
  bool is_copy = false;  // Whether its target is its source.
};

// A <note> or a <context-group>.
struct XliffNote {
  size_t element = 0;
  std::string_view id;
  std::string_view role;  // Such as "location" or "description".
  std::string words;      // With the role; alike however they are spelt.
};

// What an update compares of a <trans-unit> or a <unit>.
struct XliffUnit {
  const XliffFile* file = nullptr;
  size_t element = 0;
  std::string_view id;
  std::string_view name;  // The program's own key for it; may be empty.

  // Alike however a tool has spelt, wrapped or segmented the text.
  std::string source;
  std::string target;

  Stage stage = Stage::kNone;  // Of the most finished segment.
  CodeData data;
  std::vector<XliffSegment> segments;
  std::vector<XliffNote> notes;

  // What people may have written: notes, comments and alternatives.
  std::vector<std::string_view> remarks;
};

// The characters in `element`, which may be kNone, and what each code stands
// for. Tools add markers of their own, which are left out.
std::string Plain(const XliffFile& file, size_t element, const CodeData& data);

// The units at any depth inside `element`, in order.
std::vector<XliffUnit> UnitsIn(const XliffFile& file, size_t element);

bool IsUnit(const XliffFile& file, size_t element);

// Of a <file> element.
std::string_view FileName(const XliffFile& file, size_t element);

struct Partner {
  const XliffUnit* unit = nullptr;

  // Whether it is the same message, and not perhaps another of like words.
  bool is_certain = false;
};

// For each of `fresh`, the one of `old` that it takes the place of, if any. The
// name counts first, as ids may be mere numbers in a row. Then come the id with
// the source, the source of a unit without a name, and the id.
std::vector<Partner> PairUnits(const std::vector<XliffUnit>& fresh,
                               const std::vector<XliffUnit>& old);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_UNITS_H_
