#include "output/json/json.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>

#include "base/text.h"

namespace longpole {
namespace {

constexpr int kSchemaVersion = 1;
constexpr std::size_t kDrainedBytes = std::size_t{1} << 16;

}  // namespace

struct Json::Writer {
  rapidjson::StringBuffer buffer;
  // ASCII, so that no character from a trace can act on a terminal.
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> out{buffer};
};

Json::Json() : writer_(std::make_unique<Writer>()) {
  writer_->out.SetMaxDecimalPlaces(6);
  open('{');
  field("schema_version", kSchemaVersion);
}

Json::~Json() = default;

Json& Json::key(std::string_view name) {
  value(name);
  return *this;
}

void Json::value(std::string_view text) {
  const std::string valid = valid_utf8(text);
  writer_->out.String(valid.data(), static_cast<rapidjson::SizeType>(valid.size()));
}

void Json::value(bool truth) {
  writer_->out.Bool(truth);
}

void Json::value(double number) {
  writer_->out.Double(std::isfinite(number) ? number : 0);
}

void Json::null() {
  writer_->out.Null();
}

void Json::raw(std::string_view line) {
  writer_->out.RawValue(line.data(), line.size() - 1, rapidjson::kObjectType);
}

void Json::stack(const StackTable& stacks, StackId stack) {
  open('[');
  for (; stack != StackId::none; stack = stacks.caller(stack)) {
    const Frame& frame = stacks.frame(stack);
    object([&] {
      field("function", stacks.name(frame.function));
      if (frame.file != TextId::none) field("file", stacks.text(frame.file));
      if (frame.line != 0) field("line", frame.line);
    });
  }
  close(']');
}

void Json::warnings(const Warnings& warnings) {
  objects("warnings", warnings.entries(), [&](const Warnings::Entry& warning) {
    field("code", warning.code);
    field("message", warning.message);
    field("count", warning.count);
  });
}

void Json::drain(const std::function<void(Bytes)>& output) {
  if (size() < kDrainedBytes) return;
  output(as_bytes(std::string_view(writer_->buffer.GetString(), size())));
  writer_->buffer.Clear();
}

std::size_t Json::size() const {
  return writer_->buffer.GetSize();
}

std::string Json::finish(const Warnings& warnings) {
  this->warnings(warnings);
  close('}');
  return std::string(writer_->buffer.GetString(), writer_->buffer.GetSize()) + '\n';
}

void Json::signed_value(std::int64_t number) {
  writer_->out.Int64(number);
}

void Json::unsigned_value(std::uint64_t number) {
  writer_->out.Uint64(number);
}

void Json::open(char bracket) {
  bracket == '{' ? writer_->out.StartObject() : writer_->out.StartArray();
}

void Json::close(char bracket) {
  bracket == '}' ? writer_->out.EndObject() : writer_->out.EndArray();
}

}  // namespace longpole
