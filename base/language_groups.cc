#include "base/language_groups.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace tokendrop {
namespace {

// ICU knows no families. These are ISO 639-5's, and OPUS-MT's older names in
// capitals. A family has the members that transformers' converters of OPUS-MT
// list for it, as they do Malay under Romance, and a model-written choice of
// other major languages. A member may be a group that comes earlier.
constexpr std::pair<std::string_view, std::string_view> kGroups[] = {
    {"ara", "ara acm afb apc arq ary arz"},
    {"hbs", "hbs bs hr sr"},
    {"sh", "sh bs hr sr"},
    {"msa", "msa bjn id max min tmw zlm"},
    {"nor", "nor nn"},
    {"zho", "zho cjy gan hak hsn lzh nan wuu yue"},

    {"CELTIC", "br cy ga gd gv kw"},
    {"NORWAY", "nb nn"},
    {"SCANDINAVIA", "NORWAY da fo is sv"},
    {"NORTH_EU", "SCANDINAVIA af de fy nl"},
    {"ROMANCE",
     "an ca co es fr frp fur gl it la lad lij lld lmo mwl nap oc pt rm ro sc "
     "scn vec wa"},
    {"SAMI", "se sma smj smn sms"},
    {"ZH", "zh yue"},

    {"bat", "lt ltg lv prg sgs"},
    {"cel", "CELTIC"},
    {"cpf", "crs gcf ht mfe"},
    {"cpp", "kea msa pap"},
    {"gmq", "SCANDINAVIA non"},
    {"gmw",
     "af ang bar de en enm frr fy gos gsw hrx ksh lb li nds nl pdc sco stq swg "
     "yi"},
    {"gem", "gmq gmw got"},
    {"grk", "el grc"},
    {"inc",
     "as awa bho bn dv gu hi hif hne kok ks lah mag mai mr ne or pa rom sa sd "
     "si ur"},
    {"ira", "ckb fa jdt ku os ps tg tly zza"},
    {"iir", "inc ira"},
    {"roa", "ROMANCE ast cpf cpp egl ext frm osp pcd pms rup"},
    {"itc", "roa"},
    {"zle", "be orv ru rue uk"},
    {"zls", "bg hbs mk sl"},
    {"zlw", "cs csb dsb hsb pl sk szl"},
    {"sla", "zle zls zlw"},
    {"ine", "aln bat cel gem grk hy iir itc sla sq"},

    {"fiu", "SAMI chm et fi fkv hu izh krl kv liv mdf myv udm vep vro"},
    {"urj", "fiu"},
    {"trk", "az ba crh cv kjh kk kum ky nog ota sah tk tr tt tyv ug uz"},
    {"tut", "bua mn trk xal"},
    {"ccs", "ka"},
    {"cau", "ab ady ccs ce kbd"},
    {"euq", "eu"},

    {"sem", "am ara he mt syr ti"},
    {"cus", "so"},
    {"afa", "cus ha kab om rif sem shy thv"},
    {"bnt", "bem kg lg ln nso ny rn rw sn ss st sw tn toi ts umb ve xh zu"},
    {"alv", "ak bnt ee ff ig sg wo yo"},
    {"nic", "alv bm"},

    {"dra", "kn ml ta te"},
    {"jpx", "ja"},
    {"mkh", "kha km mnw vi"},
    {"aav", "hoc mkh"},
    {"sit", "bo brx my zho"},
    {"taw", "lo th"},
    {"tai", "shn taw"},
    {"phi", "akl bik ceb fil hil ilo pag pam war"},
    {"pqe", "fj gil haw mh mi na niu rap sm to tvl ty"},
    {"pqw", "ch dtp iba jv mad mg msa pau phi su"},
    {"poz", "pqe pqw tet"},
    {"map", "poz"},

    {"art", "afh avk dws eo ia ie io jbo ldn lfn nov qya sjn tlh tzl vo"},
    {"sal", "shs"},
    {kEveryLanguage,
     "aav afa art cau chr dra euq fiu gn hnj ine iu jpx kek kl ko lkt map mic "
     "moh mww nic nv ppl quc sal sit tai tpw tut"},
};

using Members = std::vector<std::string>;
using MembersByGroup = absl::flat_hash_map<std::string_view, Members>;

void Add(std::string_view name, const MembersByGroup& groups,
         Members& members) {
  const auto group = groups.find(name);
  for (const std::string& member :
       group == groups.end() ? Members{std::string(name)} : group->second) {
    if (std::ranges::count(members, member) == 0) members.push_back(member);
  }
}

const MembersByGroup* ExpandGroups() {
  auto* groups = new MembersByGroup;
  for (const auto& [name, list] : kGroups) {
    Members members;
    for (const std::string_view member : absl::StrSplit(list, ' '))
      Add(member, *groups, members);
    (*groups)[name] = std::move(members);
  }
  return groups;
}

// The parts of a list, or none.
std::vector<std::string_view> SplitList(std::string_view name) {
  if (absl::StrContains(name, '+'))
    return absl::StrSplit(name, '+', absl::SkipEmpty());
  // Of two parts with two letters, the second is a region, as in "pt_br".
  if (name.size() <= std::string_view("pt_br").size()) return {};
  std::vector<std::string_view> parts = absl::StrSplit(name, '_');
  const auto is_code = [](std::string_view part) {
    return (part.size() == 2 || part.size() == 3) &&
           std::ranges::all_of(part, absl::ascii_islower);
  };
  if (!std::ranges::all_of(parts, is_code)) parts.clear();
  return parts;
}

}  // namespace

std::vector<std::string> GroupMembers(std::string_view name) {
  static const MembersByGroup* const kMembers = ExpandGroups();
  // transformers' converter takes all before the last hyphen for the source.
  const bool is_model = name.starts_with("opus-") || name.starts_with("tc-");
  if (is_model) name.remove_prefix(name.rfind('-') + 1);
  std::vector<std::string_view> parts = SplitList(name);
  if (parts.empty() && (is_model || kMembers->contains(name))) parts = {name};
  Members members;
  for (const std::string_view part : parts) Add(part, *kMembers, members);
  return members;
}

}  // namespace tokendrop
