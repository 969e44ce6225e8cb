#include "server/http/describe_rpcs.h"

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <cstdint>
#include <cstring>
#include <limits>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "api/options.h"
#include "openapi_files.h"
#include "server/http/openapi.h"

namespace tokendrop::http {
namespace {

namespace pb = google::protobuf;

// The descriptors that are compiled in have lost the comments, so these are
// made from the proto's text.
const pb::ServiceDescriptor& ReadService(pb::DescriptorPool& pool) {
  pb::io::ArrayInputStream text(kProtoSource,
                                static_cast<int>(std::strlen(kProtoSource)));
  pb::io::Tokenizer tokens(&text, nullptr);
  pb::FileDescriptorProto parsed;
  ABSL_CHECK(pb::compiler::Parser().Parse(&tokens, &parsed));
  parsed.set_name("translation.proto");
  const pb::FileDescriptor* file = pool.BuildFile(parsed);
  ABSL_CHECK(file != nullptr);
  return *file->service(0);
}

template <typename Described>
Json WithComment(Json object, const Described& described) {
  pb::SourceLocation place;
  if (described.GetSourceLocation(&place) && !place.leading_comments.empty()) {
    object["description"] = absl::StrReplaceAll(
        absl::StripAsciiWhitespace(place.leading_comments), {{"\n ", " "}});
  }
  return object;
}

template <typename Integer>
Json IntegerSchema(const char* format) {
  return {{"type", "integer"},
          {"format", format},
          {"minimum", std::numeric_limits<Integer>::min()},
          {"maximum", std::numeric_limits<Integer>::max()}};
}

Json EnumSchema(const pb::EnumDescriptor& type) {
  Json names = Json::array();
  for (int i = 0; i < type.value_count(); ++i)
    names.push_back(type.value(i)->name());
  return {{"type", "string"}, {"enum", std::move(names)}};
}

// Of one value of `field`.
Json ValueSchema(const pb::FieldDescriptor& field) {
  using enum pb::FieldDescriptor::CppType;
  switch (field.cpp_type()) {
    case CPPTYPE_BOOL:
      return {{"type", "boolean"}};
    case CPPTYPE_INT32:
      return IntegerSchema<int32_t>("int32");
    case CPPTYPE_UINT32:
      return IntegerSchema<uint32_t>("int64");
    case CPPTYPE_INT64:
      return {
          {"type", "string"}, {"format", "int64"}, {"pattern", "^-?[0-9]+$"}};
    case CPPTYPE_UINT64:
      return {
          {"type", "string"}, {"format", "uint64"}, {"pattern", "^[0-9]+$"}};
    case CPPTYPE_FLOAT:
      return {{"type", "number"}, {"format", "float"}};
    case CPPTYPE_DOUBLE:
      return {{"type", "number"}, {"format", "double"}};
    case CPPTYPE_ENUM:
      return EnumSchema(*field.enum_type());
    case CPPTYPE_MESSAGE:
      return SchemaReference(std::string(field.message_type()->name()));
    case CPPTYPE_STRING:
      break;
  }
  if (field.type() == pb::FieldDescriptor::TYPE_BYTES)
    return {{"type", "string"}, {"format", "byte"}};
  return {{"type", "string"}};
}

// The field that has the type of each value in `field`.
const pb::FieldDescriptor* ElementOf(const pb::FieldDescriptor& field) {
  return field.is_map() ? field.message_type()->map_value() : &field;
}

Json FieldSchema(const pb::FieldDescriptor& field) {
  Json value = ValueSchema(*ElementOf(field));
  if (field.is_map())
    return {{"type", "object"}, {"additionalProperties", std::move(value)}};
  if (field.is_repeated())
    return {{"type", "array"}, {"items", std::move(value)}};
  if (field.containing_type()->name().ends_with("Options")) {
    SearchOptions::ForEachField([&](auto member, const Field& option) {
      if (option.name != field.name()) return;
      using Number = decltype(+(SearchOptions().*member));
      value["minimum"] = static_cast<Number>(option.least);
      value["maximum"] = static_cast<Number>(option.most);
    });
  }
  return value;
}

// Adds `message` and all that it holds. A request may lack any field, and have
// no other. A response has each that is not optional, and may gain more.
void AddSchemas(const pb::Descriptor& message, bool is_request, Json& schemas) {
  const std::string name(message.name());
  if (schemas.contains(name)) return;
  schemas[name] = nullptr;  // It may hold itself.
  Json schema = WithComment({{"type", "object"}}, message);
  if (is_request) schema["additionalProperties"] = false;
  for (int i = 0; i < message.field_count(); ++i) {
    const pb::FieldDescriptor& field = *message.field(i);
    const std::string key(field.json_name());
    schema["properties"][key] = WithComment(FieldSchema(field), field);
    if (!is_request && !field.has_presence()) schema["required"].push_back(key);
    if (const pb::Descriptor* inner = ElementOf(field)->message_type())
      AddSchemas(*inner, is_request, schemas);
  }
  schemas[name] = std::move(schema);
}

Json DescribeRpc(const RpcPath& path, const pb::MethodDescriptor& rpc,
                 Json& schemas) {
  const auto content = [&](const pb::Descriptor& message, bool is_request) {
    AddSchemas(message, is_request, schemas);
    return JsonContent(std::string(message.name()));
  };
  Json operation = WithComment({{"operationId", path.rpc}}, rpc);
  if (path.method != "GET") {
    operation["requestBody"] = {{"required", true},
                                {"content", content(*rpc.input_type(), true)}};
  }
  Json answer = {{"description", "The response"},
                 {"content", content(*rpc.output_type(), false)}};
  if (!path.stream_type.empty()) {
    answer["description"] =
        "The response. A stream has progress first, in lines of JSON, and the "
        "response or an error last";
    answer["content"][path.stream_type] = Json::object();
  }
  operation["responses"]["200"] = std::move(answer);
  return operation;
}

}  // namespace

Json DescribeRpcs(absl::Span<const RpcPath> paths, bool needs_token) {
  pb::DescriptorPool pool;
  const pb::ServiceDescriptor& service = ReadService(pool);
  Json document = {{"info", {{"title", "tokendrop"}}}};
  Json schemas = Json::object();
  for (const RpcPath& path : paths) {
    const pb::MethodDescriptor* rpc = service.FindMethodByName(path.rpc);
    ABSL_CHECK(rpc != nullptr) << "translation.proto lacks " << path.rpc;
    Json operation = DescribeRpc(path, *rpc, schemas);
    if (needs_token) operation["security"][0]["token"] = Json::array();
    document["paths"][path.path][absl::AsciiStrToLower(path.method)] =
        std::move(operation);
  }
  document["components"]["schemas"] = std::move(schemas);
  if (needs_token) {
    document["components"]["securitySchemes"]["token"] = {{"type", "http"},
                                                          {"scheme", "bearer"}};
  }
  return document;
}

}  // namespace tokendrop::http
