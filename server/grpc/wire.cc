#include "server/grpc/wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/impl/proto_utils.h>

#include <cstdint>

#include "base/status.h"

namespace tokendrop {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::Message;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

// The fields of a message and of those inside it, up to any fault.
int64_t CountFields(CodedInputStream& input, const Descriptor& type) {
  int64_t count = 0;
  while (const uint32_t tag = input.ReadTag()) {
    ++count;
    const auto kind = WireFormatLite::GetTagWireType(tag);
    const auto* field =
        type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    if (kind == WireFormatLite::WIRETYPE_LENGTH_DELIMITED && field != nullptr &&
        field->message_type() != nullptr) {
      const CodedInputStream::Limit outer = input.ReadLengthAndPushLimit();
      count += CountFields(input, *field->message_type());
      input.PopLimit(outer);
    } else if (kind != WireFormatLite::WIRETYPE_START_GROUP &&
               kind != WireFormatLite::WIRETYPE_END_GROUP &&
               !WireFormatLite::SkipField(&input, tag)) {
      break;
    }
  }
  return count;
}

}  // namespace

absl::Status Parse(const grpc::ByteBuffer& wire, Message& request) {
  grpc::ByteBuffer same = wire;  // It shares the bytes.
  if (grpc::SerializationTraits<Message>::Deserialize(&same, &request).ok())
    return absl::OkStatus();
  return Invalid("the request is no ", request.GetDescriptor()->name(),
                 ", or one of its texts is not valid UTF-8");
}

absl::Status Parse(const grpc::ByteBuffer& wire, WorkBudget::Share& share,
                   Message& request) {
  const auto bytes = 2 * static_cast<int64_t>(wire.Length());
  TD_RETURN_IF_ERROR(share.Resize(bytes));
  grpc::ByteBuffer same = wire;
  grpc::ProtoBufferReader reader(&same);
  CodedInputStream input(&reader);
  TD_RETURN_IF_ERROR(share.Resize(
      bytes + kBytesOfAField * CountFields(input, *request.GetDescriptor())));
  return Parse(wire, request);
}

absl::Status Serialize(const Message& response, grpc::ByteBuffer& wire) {
  bool is_owned = false;
  if (grpc::SerializationTraits<Message>::Serialize(response, &wire, &is_owned)
          .ok())
    return absl::OkStatus();
  return Invalid("the answer is too large for a message; send fewer texts");
}

}  // namespace tokendrop
