#include "text/words/english_words.h"

#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace tokendrop {
namespace {

// The lists are model-written.
constexpr std::string_view kUnmarkedWords =
    "I I'm I've ain't aren't can't couldn't didn't doesn't don't hadn't hasn't "
    "haven't he's isn't she's shouldn't "
    "that's there's they'll they're they've wasn't weren't what's won't "
    "wouldn't you'll you're you've";

constexpr std::string_view kChatWords =
    "abt=about;alot=a lot;altho=although;anythin=anything;"
    "asap=as soon as possible;aswell=as well;atleast=at least;bday=birthday;"
    "btw=by the way;btwn=between;convo=conversation;coulda=could have;"
    "coz=because;cuz=because;doin=doing;dunno=don't know;fave=favorite;"
    "fyi=for your information;gettin=getting;gimme=give me;goin=going;"
    "gonna=going to;gotta=have to;govt=government;idk=I don't know;"
    "imho=in my opinion;imma=I'm going to;jst=just;kinda=kind of;lemme=let me;"
    "lmk=let me know;nothin=nothing;omg=oh my God;outta=out of;pls=please;"
    "plz=please;ppl=people;prolly=probably;rlly=really;rly=really;shld=should;"
    "shoulda=should have;smth=something;somethin=something;sorta=sort of;"
    "srsly=seriously;sry=sorry;tbh=to be honest;tho=though;thru=through;"
    "tht=that;thx=thanks;tmrw=tomorrow;tonite=tonight;tryna=trying to;"
    "wanna=want to;wld=would;woulda=would have;wut=what;wuz=was;yall=you all";

constexpr std::string_view kDoubtfulWords =
    "appt=appointment;b4=before;bc=because;bcs=because;bf=boyfriend;cld=could;"
    "fav=favorite;gf=girlfriend;gud=good;hrs=hours;idc=I don't care;"
    "imo=in my opinion;irl=in real life;kno=know;lil=little;luv=love;lvl=level;"
    "msg=message;msgs=messages;nvm=never mind;ofc=of course;rn=right now;"
    "sth=something;tmr=tomorrow;u=you;ur=your;wat=what;wks=weeks;yrs=years";

using Words = absl::flat_hash_map<std::string, EnglishWord>;

Words ByTypedForm() {
  Words words;
  for (const std::string_view word : absl::StrSplit(kUnmarkedWords, ' ')) {
    std::string typed = absl::AsciiStrToLower(word);
    std::erase(typed, '\'');
    words[typed] = {word, EnglishWord::kUnmarked};
  }
  for (const auto& [list, kind] : {std::pair(kChatWords, EnglishWord::kChat),
                                   {kDoubtfulWords, EnglishWord::kDoubtful}}) {
    for (const std::string_view entry : absl::StrSplit(list, ';')) {
      const size_t equals = entry.find('=');
      words[entry.substr(0, equals)] = {entry.substr(equals + 1), kind};
    }
  }
  return words;
}

}  // namespace

std::optional<EnglishWord> FindEnglishWord(std::string_view typed) {
  static const Words kWords = ByTypedForm();
  const auto found = kWords.find(typed);
  if (found == kWords.end()) return std::nullopt;
  return found->second;
}

}  // namespace tokendrop
