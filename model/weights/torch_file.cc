#include "model/weights/torch_file.h"

#include <algorithm>
#include <utility>

#include "model/weights/pickle.h"
#include "model/weights/zip_index.h"

namespace tokendrop {
namespace {

using Kind = PickleValue::Kind;
using Ranges = std::map<std::string, ByteRange>;

constexpr uint64_t kMostPickleBytes = 4 << 20;
constexpr size_t kMostNameBytes = 256;
constexpr size_t kMostTensors = 20'000;

constexpr std::string_view kTensor = "torch._utils._rebuild_tensor_v2";
constexpr std::string_view kParameter = "torch._utils._rebuild_parameter";

// The storages come first, in the order of ValueType.
constexpr std::string_view kAllowed[] = {
    "torch.FloatStorage", "torch.HalfStorage", "torch.BFloat16Storage", kTensor,
    kParameter};

// A tensor whose `offset` still counts values from the start of its storage.
struct View {
  std::string storage;
  StoredTensor tensor;
};
using Views = std::map<std::string, View>;

// A missing item is None.
const PickleValue& Item(const PickleValue& value, size_t i) {
  static const auto* const kNone = new PickleValue;
  return i < value.items.size() ? *value.items[i] : *kNone;
}

bool IsName(const PickleValue& value) {
  return value.kind == Kind::kText && value.text.size() <= kMostNameBytes;
}

// What is no number becomes -1, which no shape may hold.
std::vector<int64_t> Numbers(const PickleValue& sequence) {
  if (sequence.kind != Kind::kSequence ||
      sequence.items.size() > kMostDimensions)
    return {-1};
  std::vector<int64_t> numbers;
  numbers.reserve(sequence.items.size());
  for (const PickleValue* item : sequence.items) {
    numbers.push_back(item->kind == Kind::kNumber ? item->number : -1);
  }
  return numbers;
}

bool IsRowMajor(const StoredTensor& tensor) {
  int64_t expected = 1;
  for (size_t d = tensor.strides.size(); d > 0; --d) {
    const int64_t extent = tensor.shape[d - 1];
    if (extent == 0 || (extent > 1 && tensor.strides[d - 1] != expected) ||
        __builtin_mul_overflow(expected, extent, &expected)) {
      return false;
    }
  }
  return true;
}

absl::StatusOr<View> ParseView(const PickleValue& value) {
  const PickleValue& call =
      value.text == kParameter ? Item(Item(value, 0), 0) : value;
  // (storage, offset, shape, strides, ...), where the storage's id is
  // ("storage", type, key, device, size), and in the older layout also a view.
  const PickleValue& arguments = Item(call, 0);
  const PickleValue& id = Item(Item(arguments, 0), 0);
  const PickleValue& offset = Item(arguments, 1);
  const auto type = std::ranges::find(kAllowed, Item(id, 1).text) - kAllowed;
  if (call.kind != Kind::kCall || call.text != kTensor ||
      type >= std::ssize(kValueTypeNames.names) || !IsName(Item(id, 2)) ||
      Item(id, 5).kind != Kind::kOther || offset.kind != Kind::kNumber ||
      offset.number < 0) {
    return Invalid("it is not a plain tensor");
  }
  StoredTensor tensor{.type = static_cast<ValueType>(type),
                      .shape = Numbers(Item(arguments, 2)),
                      .strides = Numbers(Item(arguments, 3)),
                      .offset = static_cast<uint64_t>(offset.number)};
  TD_RETURN_IF_ERROR(StoredSize(tensor).status());
  if (IsRowMajor(tensor)) tensor.strides.clear();
  return View{.storage = std::string(Item(id, 2).text),
              .tensor = std::move(tensor)};
}

absl::StatusOr<Views> ReadViews(PickleReader& reader) {
  TD_ASSIGN_OR_RETURN(const PickleValue* root, reader.Next());
  if (root->kind != Kind::kDictionary ||
      root->items.size() > 2 * kMostTensors) {
    return Invalid("it does not hold a dictionary of at most ", kMostTensors,
                   " tensors");
  }
  Views views;
  for (size_t i = 0; i < root->items.size(); i += 2) {
    if (!IsName(Item(*root, i))) return Invalid("a key is not a tensor's name");
    const std::string name(Item(*root, i).text);
    TD_ASSIGN_OR_RETURN(views[name],
                        About("entry " + name, ParseView(Item(*root, i + 1))));
  }
  return views;
}

// `storages` are listed under `prefix` and their keys.
absl::Status Resolve(const Views& views, const Ranges& storages,
                     const std::string& prefix, TensorFile& index) {
  for (const auto& [name, view] : views) {
    const auto storage = storages.find(prefix + view.storage);
    if (storage == storages.end())
      return Invalid("the values of tensor ", name, " are missing");
    const ByteRange& range = storage->second;
    StoredTensor tensor = view.tensor;
    const uint64_t value_size = SizeOf(tensor.type);
    TD_ASSIGN_OR_RETURN(const uint64_t size, StoredSize(tensor));
    if (size > range.size || tensor.offset > (range.size - size) / value_size) {
      return Invalid("tensor ", name, " needs ", size,
                     " bytes, which its storage of ", range.size,
                     " does not hold");
    }
    tensor.offset = range.offset + tensor.offset * value_size;
    index.tensors[name] = std::move(tensor);
  }
  return absl::OkStatus();
}

// FOLDER/data.pkl describes the tensors, and FOLDER/data/KEY is a storage.
absl::Status IndexArchive(TensorFile& index) {
  const RandomAccessFile& file = *index.file;
  TD_ASSIGN_OR_RETURN(const Ranges members, IndexZip(file));
  const std::string first = members.empty() ? "" : members.begin()->first;
  const std::string folder = first.substr(0, first.find('/') + 1);
  const auto pickle = members.find(folder + "data.pkl");
  if (pickle == members.end())
    return Invalid("its zip archive has no data.pkl");
  if (const auto order = members.find(folder + "byteorder");
      order != members.end() &&
      file.Read(order->second.offset, 3).value_or("") == "big") {
    return Invalid("its values are big-endian");
  }
  TD_ASSIGN_OR_RETURN(
      const std::string bytes,
      file.Read(pickle->second.offset,
                std::min(pickle->second.size, kMostPickleBytes)));
  PickleReader reader(bytes, kAllowed);
  TD_ASSIGN_OR_RETURN(const Views views, ReadViews(reader));
  return Resolve(views, members, folder + "data/", index);
}

// Five pickles: a magic number, a version, the writer's platform, the tensors,
// and the keys of the storages. Then each storage, after its count of values.
absl::Status IndexOlderLayout(TensorFile& index) {
  const RandomAccessFile& file = *index.file;
  TD_ASSIGN_OR_RETURN(const std::string bytes,
                      file.Read(0, std::min(file.size(), kMostPickleBytes)));
  PickleReader reader(bytes, kAllowed);
  TD_ASSIGN_OR_RETURN(const PickleValue* magic, reader.Next());
  if (magic->text != "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") {
    return Invalid("it is a pickle, but not one that torch.save wrote");
  }
  for (int i = 0; i < 2; ++i) TD_RETURN_IF_ERROR(reader.Next().status());
  TD_ASSIGN_OR_RETURN(const Views views, ReadViews(reader));
  TD_ASSIGN_OR_RETURN(const PickleValue* keys, reader.Next());

  std::map<std::string_view, ValueType> types;
  for (const auto& [name, view] : views) types[view.storage] = view.tensor.type;
  Ranges storages;
  uint64_t offset = bytes.size() - reader.bytes_left();
  for (const PickleValue* key : keys->items) {
    if (!types.contains(key->text))
      return Invalid("a storage belongs to no tensor");
    TD_ASSIGN_OR_RETURN(const std::string count, file.Read(offset, 8));
    ByteRange& range = storages[std::string(key->text)];
    range = {.offset = offset + 8,
             .size = std::min(LittleEndian(count), file.size()) *
                     SizeOf(types[key->text])};
    if (!file.Holds(range.offset, range.size))
      return Invalid("the file is truncated");
    offset = range.offset + range.size;
  }
  return Resolve(views, storages, "", index);
}

}  // namespace

absl::StatusOr<TensorFile> IndexTorchFile(
    std::shared_ptr<const RandomAccessFile> file) {
  const std::string start = file->Read(0, 4).value_or("");
  TensorFile index{.file = std::move(file)};
  if (start == "PK\3\4") {
    TD_RETURN_IF_ERROR(IndexArchive(index));
  } else if (start.starts_with('\x80')) {
    TD_RETURN_IF_ERROR(IndexOlderLayout(index));
  } else {
    return Invalid("truncated, or not a file that torch.save wrote");
  }
  return index;
}

}  // namespace tokendrop
