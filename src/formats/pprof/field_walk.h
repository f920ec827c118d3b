// Steps through the fields of a protocol buffer's message. Throws protozero's exceptions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <protozero/pbf_message.hpp>
#include <string_view>

namespace longpole::pprof {

// A field's value, whatever its wire type: the library asserts if it is asked for the wrong one.
struct Value {
  std::uint64_t number = 0;
  std::string_view bytes;
  bool is_number = false;

  [[nodiscard]] std::int64_t signed_number() const { return static_cast<std::int64_t>(number); }
  // The value as a time, or zero (unknown) if it is too large to be one.
  [[nodiscard]] std::int64_t time() const { return number < std::uint64_t{1} << 62 ? signed_number() : 0; }

  // A repeated number may be packed or not.
  template <class Visit>
  void for_each_number(Visit visit) const {
    if (is_number) visit(number);
    for (const char* at = bytes.begin(); at != bytes.end();)
      visit(protozero::decode_varint(&at, bytes.end()));
  }
  // for_each_number() visits no more than this.
  [[nodiscard]] std::size_t count_numbers() const {
    return is_number ? 1 : std::ranges::count_if(bytes, [](unsigned char byte) { return byte < 0x80; });
  }
};

template <class Field, class Visit>
void for_each_field(std::string_view bytes, Visit visit) {
  for (protozero::pbf_message<Field> message(bytes.data(), bytes.size()); message.next();) {
    const Field field = message.tag();
    if (message.wire_type() == protozero::pbf_wire_type::varint) {
      visit(field, Value{message.get_uint64(), {}, true});
    } else if (message.wire_type() == protozero::pbf_wire_type::length_delimited) {
      const protozero::data_view view = message.get_view();
      visit(field, Value{0, {view.data(), view.size()}, false});
    } else {
      message.skip();
    }
  }
}

}  // namespace longpole::pprof
