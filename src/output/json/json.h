// Writes one line of JSON, with what every command's output has in common.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/warnings.h"
#include "model/stacks.h"

namespace longpole {

class Json {
 public:
  // Opens the outer object, with its schema_version.
  Json();
  Json(const Json&) = delete;
  Json& operator=(const Json&) = delete;
  ~Json();

  Json& key(std::string_view name);

  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool truth);
  void value(double number);
  void value(std::signed_integral auto number) { signed_value(number); }
  void value(std::unsigned_integral auto number) { unsigned_value(number); }
  void null();
  // Inserts a line that another Json's finish() returned.
  void raw(std::string_view line);
  // Writes the frames innermost first.
  void stack(const StackTable& stacks, StackId stack);

  template <class Value>
  void field(std::string_view name, const Value& content) {
    key(name).value(content);
  }

  template <class WriteFields>
  void object(WriteFields write_fields) {
    open('{');
    write_fields();
    close('}');
  }

  template <class Range, class WriteValue>
  void array(const Range& items, WriteValue write_value) {
    open('[');
    for (const auto& item : items) write_value(item);
    close(']');
  }

  // An array of these values, which is shorter than an object.
  template <class... Values>
  void tuple(const Values&... values) {
    open('[');
    (value(values), ...);
    close(']');
  }

  // An array with one object for each item.
  template <class Range, class WriteFields>
  void objects(std::string_view name, const Range& items, WriteFields write_fields) {
    key(name).array(items, [&](const auto& item) { object([&] { write_fields(item); }); });
  }

  void warnings(const Warnings& warnings);

  // For a line too long to hold. Once enough has gathered, it goes to `output` and is forgotten here.
  void drain(const std::function<void(Bytes)>& output);
  // The bytes written so far.
  [[nodiscard]] std::size_t size() const;
  // Adds the warnings, and returns the whole line.
  std::string finish(const Warnings& warnings);

 private:
  struct Writer;

  void signed_value(std::int64_t number);
  void unsigned_value(std::uint64_t number);
  void open(char bracket);
  void close(char bracket);

  std::unique_ptr<Writer> writer_;
};

}  // namespace longpole
