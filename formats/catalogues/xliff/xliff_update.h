#ifndef TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_UPDATE_H_
#define TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_UPDATE_H_

#include <string>

#include "formats/catalogues/xliff/xliff_units.h"
#include "formats/xliff_file.h"

// The steps of UpdateXliff.
namespace tokendrop {

// The text of `old`, in which the files, or the units, that an update once made
// comments of are back if `fresh` has them again.
std::string WithFilesRevived(const XliffFile& fresh, const XliffFile& old);
std::string WithUnitsRevived(const XliffFile& fresh, const XliffFile& old);

// Whether `old` holds words that `fresh`, which may be null, does not.
bool HasOwnWords(const XliffUnit& old, const XliffUnit* fresh);

struct MergedUnit {
  std::string text;
  bool overrules_fresh = false;  // Whether that has another translation.
};

// What takes the place of `old`: a unit with the names, source, codes and notes
// of `fresh`, and the more finished translation. What it does not keep of `old`
// comes before it, as a comment.
MergedUnit Merge(const XliffUnit& fresh, const Partner& old);

}  // namespace tokendrop

#endif  // TOKENDROP_FORMATS_CATALOGUES_XLIFF_XLIFF_UPDATE_H_
