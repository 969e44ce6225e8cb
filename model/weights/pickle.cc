#include "model/weights/pickle.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/status.h"
#include "model/weights/random_access_file.h"

namespace tokendrop {
namespace {

using Kind = PickleValue::Kind;

constexpr std::string_view kOrderedDict = "collections.OrderedDict";

// A model of a thousand tensors takes about 50,000.
constexpr int kMostInstructions = 1'000'000;

// Under the names that Python's pickletools gives them.
enum Opcode : uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kBinPersId = 'Q',
  kReduce = 'R',
  kBinString = 'T',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8a,
  kShortBinUnicode = 0x8c,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
};

}  // namespace

// The stack machine of one pickle. After an error its steps do no harm, so that
// `status_` need be checked only between instructions.
class PickleReader::Machine {
 public:
  explicit Machine(PickleReader& reader) : reader_(&reader) {}

  absl::StatusOr<const PickleValue*> Run() {
    for (int i = 0; i < kMostInstructions; ++i) {
      const auto opcode = static_cast<uint8_t>(TakeNumber(1));
      if (opcode == kStop) {
        const PickleValue* result = Pop();
        TD_RETURN_IF_ERROR(status_);
        return result;
      }
      if (!Scalar(opcode) && !Container(opcode) && !Bookkeeping(opcode)) {
        status_.Update(Invalid("its pickle has instruction 0x",
                               absl::Hex(opcode),
                               ", which a file of weights does not need"));
      }
      TD_RETURN_IF_ERROR(status_);
    }
    return Invalid("its pickle has over ", kMostInstructions, " instructions");
  }

 private:
  // Each of these three is false for an instruction that is not of its kind.
  bool Scalar(uint8_t opcode) {
    switch (opcode) {
      case kBinFloat:
        Take(8);
        [[fallthrough]];
      case kNone:
        return Push({});
      case kNewTrue:
      case kNewFalse:
        return PushNumber(opcode == kNewTrue ? 1 : 0);
      case kBinInt1:
      case kBinInt2:
        return PushNumber(
            static_cast<int64_t>(TakeNumber(opcode == kBinInt1 ? 1 : 2)));
      case kBinInt:
      case kLong1:
        return PushSigned(Take(opcode == kBinInt ? 4 : TakeNumber(1)));
      case kShortBinString:
      case kShortBinUnicode:
        return Push({.kind = Kind::kText, .text = Take(TakeNumber(1))});
      case kBinString:
      case kBinUnicode:
        return Push({.kind = Kind::kText, .text = Take(TakeNumber(4))});
      case kGlobal: {
        const std::string_view module = TakeLine();
        return PushName(module, TakeLine());
      }
      case kStackGlobal: {
        const std::string_view name = Pop()->text;
        return PushName(Pop()->text, name);
      }
      default:
        return false;
    }
  }

  bool Container(uint8_t opcode) {
    switch (opcode) {
      case kEmptyTuple:
      case kEmptyList:
        return Push({.kind = Kind::kSequence});
      case kEmptyDict:
        return Push({.kind = Kind::kDictionary});
      case kTuple:
        return Push({.kind = Kind::kSequence, .items = PopToMark()});
      case kTuple1:
      case kTuple2:
      case kTuple3:
        return Push(
            {.kind = Kind::kSequence, .items = PopMany(opcode - kTuple1 + 1)});
      case kAppend:
      case kAppends:
        return Extend(Kind::kSequence,
                      opcode == kAppend ? PopMany(1) : PopToMark());
      case kSetItem:
      case kSetItems:
        return Extend(Kind::kDictionary,
                      opcode == kSetItem ? PopMany(2) : PopToMark());
      case kBinPersId:
        return Push({.kind = Kind::kReference, .items = PopMany(1)});
      case kReduce:
        return RecordCall();
      default:
        return false;
    }
  }

  bool Bookkeeping(uint8_t opcode) {
    switch (opcode) {
      case kProto:
      case kFrame:
        Take(opcode == kProto ? 1 : 8);
        return true;
      case kMark:
        marks_.push_back(stack_.size());
        return true;
      case kBuild:
        Pop();
        return true;  // An object's attributes hold no weights.
      case kBinPut:
      case kLongBinPut:
        return Remember(TakeNumber(opcode == kBinPut ? 1 : 4));
      case kMemoize:
        return Remember(memo_.size());
      case kBinGet:
      case kLongBinGet: {
        const auto found = memo_.find(TakeNumber(opcode == kBinGet ? 1 : 4));
        if (Require(found != memo_.end())) stack_.push_back(found->second);
        return true;
      }
      default:
        return false;
    }
  }

  bool Require(bool condition) {
    if (!condition)
      status_.Update(Invalid("its pickle is damaged or truncated"));
    return condition;
  }

  std::string_view Take(size_t count) {
    std::string_view& rest = reader_->rest_;
    if (!Require(count <= rest.size())) return {};
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  uint64_t TakeNumber(size_t bytes) { return LittleEndian(Take(bytes)); }

  std::string_view TakeLine() {
    const std::string_view line = Take(reader_->rest_.find('\n'));
    Take(1);
    return line;
  }

  bool Push(PickleValue value) {
    stack_.push_back(&reader_->values_.emplace_back(std::move(value)));
    return true;
  }

  bool PushNumber(int64_t number) {
    return Push({.kind = Kind::kNumber, .number = number});
  }

  bool PushSigned(std::string_view bytes) {
    if (bytes.size() > 8) return Push({.kind = Kind::kText, .text = bytes});
    const size_t spare = (64 - 8 * bytes.size()) % 64;
    return PushNumber(static_cast<int64_t>(LittleEndian(bytes) << spare) >>
                      spare);
  }

  bool PushName(std::string_view module, std::string_view name) {
    const std::string full =
        absl::StrCat(module.substr(0, 80), ".", name.substr(0, 80));
    if (full == kOrderedDict)
      return Push({.kind = Kind::kName, .text = kOrderedDict});
    const auto* found = std::ranges::find(reader_->allowed_, full);
    if (found != reader_->allowed_.end())
      return Push({.kind = Kind::kName, .text = *found});
    status_.Update(Invalid("its pickle refers to ", full,
                           ", which is refused: only a dictionary of F32, F16 "
                           "or BF16 tensors is read, and no code is run"));
    return true;
  }

  bool RecordCall() {
    const PickleValue* arguments = Pop();
    const PickleValue* function = Pop();
    Require(function->kind == Kind::kName &&
            arguments->kind == Kind::kSequence);
    if (function->text == kOrderedDict)
      return Push({.kind = Kind::kDictionary});
    return Push(
        {.kind = Kind::kCall, .text = function->text, .items = {arguments}});
  }

  PickleValue* Top() {
    if (!Require(!stack_.empty())) Push({});
    return stack_.back();
  }

  const PickleValue* Pop() {
    const PickleValue* top = Top();
    stack_.pop_back();
    return top;
  }

  std::vector<const PickleValue*> PopMany(size_t count) {
    if (!Require(count <= stack_.size())) return {};
    std::vector<const PickleValue*> items(
        stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<const PickleValue*> PopToMark() {
    if (!Require(!marks_.empty() && marks_.back() <= stack_.size())) return {};
    const size_t mark = marks_.back();
    marks_.pop_back();
    return PopMany(stack_.size() - mark);
  }

  bool Extend(Kind kind, const std::vector<const PickleValue*>& items) {
    PickleValue& container = *Top();
    if (Require(container.kind == kind &&
                (kind == Kind::kSequence || items.size() % 2 == 0))) {
      container.items.insert(container.items.end(), items.begin(), items.end());
    }
    return true;
  }

  bool Remember(uint64_t key) {
    memo_[key] = Top();
    return true;
  }

  PickleReader* reader_;
  absl::Status status_;
  std::vector<PickleValue*> stack_;
  std::vector<size_t> marks_;
  std::map<uint64_t, PickleValue*> memo_;
};

absl::StatusOr<const PickleValue*> PickleReader::Next() {
  return Machine(*this).Run();
}

}  // namespace tokendrop
