#include "text/noise/word_list.h"

#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "api/options.h"
#include "base/language.h"
#include "base/sha256.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

// A word or phrase, and the ways to write it.
constexpr std::string_view kInformal =
    "you=u,ya;your=ur,yr;you're=ur,your,u r;you are=ur,u r;are=r;why=y;"
    "see=c;be=b;okay=ok,k,okk;and=n,&,nd;with=w,w/,wit;without=w/o;"
    "because=cuz,bc,cause,coz,bcs;people=ppl;please=pls,plz;"
    "thanks=thx,thnx,ty;thank you=ty,thanku;though=tho;although=altho;"
    "through=thru;going to=gonna;want to=wanna;got to=gotta;"
    "have to=hafta,gotta;kind of=kinda;sort of=sorta;out of=outta;"
    "trying to=tryna;let me=lemme;give me=gimme;don't know=dunno;"
    "I don't know=idk;I don't care=idc;I know=ik;I guess=ig;"
    "I'm going to=imma;to be honest=tbh;in my opinion=imo,imho;"
    "by the way=btw;oh my god=omg;never mind=nvm;right now=rn;"
    "of course=ofc;for real=fr;not gonna lie=ngl;in real life=irl;"
    "at the moment=atm;let me know=lmk;talk to you later=ttyl;"
    "be right back=brb;as soon as possible=asap;for example=eg,ex;"
    "for your information=fyi;on my way=omw;no problem=np;"
    "what about you=wbu;something=smth,sth,somethin;someone=sm1,some1;"
    "anyone=any1;everyone=every1;nothing=nothin,nuthin;anything=anythin;"
    "everything=everythin;really=rly,rlly;probably=prob,prolly,probs;"
    "definitely=def,defo;obviously=obv,obvi;especially=esp;"
    "seriously=srsly;literally=lit,litrally;actually=acc,actualy;"
    "whatever=whatev,w/e;about=abt,bout;before=b4;tomorrow=tmr,tmrw;"
    "tonight=tonite,2nite;today=2day;night=nite;right=rite;love=luv;"
    "what=wat,wut;that=dat,tht;the=da,th;this=dis;them=em;was=wuz;"
    "just=jus,jst;know=kno;good=gud;would=wld;could=cld;should=shld;"
    "have=hav,hv;would have=woulda,would of;could have=coulda,could of;"
    "should have=shoulda,should of;until=til,till;little=lil;"
    "you all=y'all,yall;yes=yeah,yea,yep;no=nah,nope;sorry=sry,soz;"
    "enough=enuf;a lot=alot;as well=aswell;at least=atleast;to=2;for=4;"
    "too=2,to;one=1;two=2;three=3;four=4;five=5;first=1st;second=2nd;"
    "third=3rd;boyfriend=bf;girlfriend=gf;best friend=bff,bestie;"
    "brother=bro;sister=sis;birthday=bday;favourite=fav,fave;"
    "favorite=fav,fave;picture=pic;pictures=pics;video=vid;videos=vids;"
    "message=msg;messages=msgs;information=info;conversation=convo;"
    "university=uni;minutes=mins;minute=min;seconds=secs;hours=hrs;"
    "hour=hr;year=yr;years=yrs;years old=yo,y/o;week=wk;weeks=wks;"
    "different=diff;between=btwn,b/w;doing=doin;going=goin;"
    "getting=gettin;their=there;they're=their,there;than=then;"
    "government=govt;apartment=apt;appointment=appt;account=acc;"
    "level=lvl;versus=vs";

std::string KeyOf(std::string_view text) {
  return absl::StrReplaceAll(Lowercase(Compose(TrimBlank(text))), {{"’", "'"}});
}

absl::Status CheckSpellings(absl::Span<const Spelling> spellings) {
  if (spellings.size() > kMaxSpellings) {
    return Invalid("a word list has ", spellings.size(),
                   " entries, and the limit is ", kMaxSpellings);
  }
  for (size_t i = 0; i < spellings.size(); ++i) {
    for (const std::string& side : {spellings[i].wrong, spellings[i].right}) {
      if (IsBlank(side) || side.size() > kMaxTermBytes) {
        return Invalid("entry ", i + 1,
                       " of a word list has a side that is empty, or over ",
                       kMaxTermBytes, " bytes");
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<WordList> WordList::Create(std::vector<Spelling> spellings) {
  TD_RETURN_IF_ERROR(CheckSpellings(spellings));
  WordList list;
  for (const auto& [wrong, right] : spellings)
    list.wrong_forms_[KeyOf(right)].emplace_back(TrimBlank(wrong));
  list.spellings_ = std::move(spellings);
  return list;
}

absl::Span<const std::string> WordList::WrongFormsOf(
    std::string_view right) const {
  if (wrong_forms_.empty()) return {};
  const auto found = wrong_forms_.find(KeyOf(right));
  return found == wrong_forms_.end() ? absl::Span<const std::string>()
                                     : found->second;
}

std::string WordLists::Hash() const {
  Sha256 hash;
  for (const WordList* list : {&misspellings, &informal}) {
    hash.AddField(absl::StrCat(list->spellings().size()));
    for (const Spelling& spelling : list->spellings()) {
      hash.AddField(spelling.wrong);
      hash.AddField(spelling.right);
    }
  }
  if (!may_be_english) hash.AddField("not English");
  return hash.Finish().substr(0, 12);
}

WordLists WordLists::For(std::string_view language) const {
  const std::string code = PrimaryLanguage(language);
  return {misspellings, informal, code.empty() || code == "en"};
}

const WordList& WordLists::BuiltInInformal() const {
  static const WordList kNone;
  if (!may_be_english) return kNone;
  static const WordList kList([] {
    std::vector<Spelling> spellings;
    for (const std::string_view entry : absl::StrSplit(kInformal, ';')) {
      const std::pair<std::string, std::string> sides =
          absl::StrSplit(entry, '=');
      for (const std::string_view wrong : absl::StrSplit(sides.second, ','))
        spellings.push_back({std::string(wrong), sides.first});
    }
    return *WordList::Create(std::move(spellings));
  }());
  return kList;
}

}  // namespace tokendrop
