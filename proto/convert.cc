#include "proto/convert.h"

#include <utility>

#include "absl/log/absl_check.h"
#include "base/unicode.h"

namespace tokendrop {
namespace {

using google::protobuf::Message;

// An option's field in a message, found by its name.
class WireField {
 public:
  WireField(const Message& message, std::string_view name)
      : access_(message.GetReflection()),
        field_(message.GetDescriptor()->FindFieldByName(name)) {
    ABSL_CHECK(field_ != nullptr) << "translation.proto lacks " << name;
  }

  // Leaves `value` as it is unless the field is set.
  template <typename T>
  absl::Status Read(const Message& from, T& value) const {
    if constexpr (std::is_same_v<T, std::vector<Term>>) {
      for (int i = 0; i < access_->FieldSize(from, field_); ++i) {
        const auto& term = static_cast<const v1::Term&>(
            access_->GetRepeatedMessage(from, field_, i));
        value.push_back({term.source(), term.target()});
      }
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      for (int i = 0; i < access_->FieldSize(from, field_); ++i)
        value.push_back(access_->GetRepeatedString(from, field_, i));
    } else if (!access_->HasField(from, field_)) {
      return absl::OkStatus();
    } else if constexpr (std::is_same_v<T, bool>) {
      value = access_->GetBool(from, field_);
    } else if constexpr (std::is_same_v<T, int>) {
      value = access_->GetInt32(from, field_);
    } else if constexpr (std::is_same_v<T, double>) {
      value = access_->GetDouble(from, field_);
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = access_->GetString(from, field_);
    } else if (const std::string name = access_->GetString(from, field_);
               !name.empty()) {
      TD_ASSIGN_OR_RETURN(value, kMarkupNames.Parse(name));
    }
    return absl::OkStatus();
  }

  template <typename T>
  void Write(const T& value, Message& to) const {
    if constexpr (std::is_same_v<T, std::vector<Term>>) {
      for (const Term& term : value) {
        auto& entry = static_cast<v1::Term&>(*access_->AddMessage(&to, field_));
        entry.set_source(term.source);
        entry.set_target(term.target);
      }
    } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
      for (const std::string& text : value)
        access_->AddString(&to, field_, text);
    } else if constexpr (std::is_same_v<T, bool>) {
      access_->SetBool(&to, field_, value);
    } else if constexpr (std::is_same_v<T, int>) {
      access_->SetInt32(&to, field_, value);
    } else if constexpr (std::is_same_v<T, double>) {
      access_->SetDouble(&to, field_, value);
    } else if constexpr (std::is_same_v<T, std::string>) {
      access_->SetString(&to, field_, value);
    } else {
      access_->SetString(&to, field_, kMarkupNames.Name(value));
    }
  }

 private:
  const google::protobuf::Reflection* access_;
  const google::protobuf::FieldDescriptor* field_;
};

// Calls `visit(name on the wire, value)` for every option.
template <typename Options, typename Visit>
void ForEachOption(Options& options, Visit visit) {
  visit("source_language", options.direction.source);
  visit("target_language", options.direction.target);
  SearchOptions::ForEachField([&](auto member, const Field& field) {
    visit(field.name, options.search.*member);
  });
  TextOptions::ForEachField([&](auto member, const Field& field) {
    visit(field.name, options.text.*member);
  });
}

}  // namespace

absl::StatusOr<TranslateOptions> ReadTranslateOptions(const Message& message) {
  TranslateOptions options;
  absl::Status status;
  const auto read = [&](std::string_view name, auto& value) {
    status.Update(WireField(message, name).Read(message, value));
  };
  ForEachOption(options, read);
  bool is_raw = false;
  read("raw", is_raw);
  TD_RETURN_IF_ERROR(status);
  if (is_raw) options.text.MakeRaw();
  return options;
}

void WriteTranslateOptions(const TranslateOptions& options, Message& message) {
  ForEachOption(options, [&message](std::string_view name, const auto& value) {
    WireField(message, name).Write(value, message);
  });
}

Translation FromProto(const v1::Translation& message) {
  Translation translation{.text = message.text(),
                          .score = message.score(),
                          .source_was_cut = message.source_was_cut(),
                          .detected_language = message.detected_language(),
                          .language_confidence = message.language_confidence()};
  for (const v1::Alternative& other : message.alternatives()) {
    translation.alternatives.push_back({other.text(), other.score()});
  }
  for (const v1::Warning& warning : message.warnings()) {
    // A newer server may know more kinds.
    if (const auto kind = kFaultNames.Parse(warning.kind()); kind.ok())
      translation.warnings.push_back({*kind, warning.text()});
  }
  if (message.finish_reason() == v1::FINISH_REASON_LENGTH_LIMIT) {
    translation.finish_reason = FinishReason::kLengthLimit;
  } else if (message.finish_reason() == v1::FINISH_REASON_EMPTY_SOURCE) {
    translation.finish_reason = FinishReason::kEmptySource;
  }
  return translation;
}

v1::Translation ToProto(const Translation& translation) {
  v1::Translation message;
  message.set_text(translation.text);
  message.set_score(translation.score);
  message.set_source_was_cut(translation.source_was_cut);
  message.set_detected_language(translation.detected_language);
  message.set_language_confidence(translation.language_confidence);
  for (const Alternative& other : translation.alternatives) {
    v1::Alternative& entry = *message.add_alternatives();
    entry.set_text(other.text);
    entry.set_score(other.score);
  }
  for (const Warning& warning : translation.warnings) {
    v1::Warning& entry = *message.add_warnings();
    entry.set_kind(kFaultNames.Name(warning.kind));
    entry.set_text(warning.text);
  }
  switch (translation.finish_reason) {
    case FinishReason::kEnd:
      message.set_finish_reason(v1::FINISH_REASON_END);
      break;
    case FinishReason::kLengthLimit:
      message.set_finish_reason(v1::FINISH_REASON_LENGTH_LIMIT);
      break;
    case FinishReason::kEmptySource:
      message.set_finish_reason(v1::FINISH_REASON_EMPTY_SOURCE);
      break;
  }
  return message;
}

v1::TranslateDocumentRequest ToProto(const Document& document) {
  v1::TranslateDocumentRequest request;
  request.set_content(document.content);
  request.set_existing(document.existing);
  // A file's name need not be UTF-8, and a field must be.
  request.set_name(ToUtf8(ToUtf32(document.name)));
  request.set_existing_name(ToUtf8(ToUtf32(document.existing_name)));
  request.set_format(document.format);
  request.set_encoding(document.encoding);
  request.set_replace_translated(document.replace_translated);
  request.set_in_place(document.is_in_place);
  return request;
}

Document TakeDocument(v1::TranslateDocumentRequest& request) {
  Document document{.content = std::move(*request.mutable_content()),
                    .encoding = request.encoding(),
                    .format = request.format(),
                    .existing = std::move(*request.mutable_existing()),
                    .replace_translated = request.replace_translated(),
                    .is_in_place = request.in_place()};
  if (!request.name().empty()) document.name = request.name();
  if (!request.existing_name().empty())
    document.existing_name = request.existing_name();
  return document;
}

TranslatedDocument FromProto(v1::TranslateDocumentResponse message) {
  TranslatedDocument document{.content = std::move(*message.mutable_content()),
                              .format = message.format(),
                              .translated = message.translated(),
                              .kept = message.kept()};
  for (const v1::DocumentWarning& warning : message.warnings()) {
    document.warnings.push_back({.kind = warning.kind(),
                                 .text = warning.text(),
                                 .line = warning.line(),
                                 .entry = warning.entry(),
                                 .message = warning.message()});
  }
  return document;
}

v1::TranslateDocumentResponse ToProto(TranslatedDocument document) {
  v1::TranslateDocumentResponse message;
  message.set_content(std::move(document.content));
  message.set_format(document.format);
  message.set_translated(document.translated);
  message.set_kept(document.kept);
  for (DocumentWarning& warning : document.warnings) {
    v1::DocumentWarning& entry = *message.add_warnings();
    entry.set_kind(std::move(warning.kind));
    entry.set_text(std::move(warning.text));
    entry.set_line(static_cast<int32_t>(warning.line));
    entry.set_entry(std::move(warning.entry));
    entry.set_message(std::move(warning.message));
  }
  return message;
}

}  // namespace tokendrop
