// The NUL-terminated UTF-16 strings that .NET puts on the wire.
#pragma once

#include <string>
#include <string_view>

#include "base/byte_writer.h"
#include "base/bytes.h"

namespace longpole {

// The string's bytes, without its terminator. A missing terminator fails the cursor.
Bytes take_utf16(ByteCursor& cursor);

// False if the text is not all ASCII, and `ascii` is then of no use.
bool utf16_to_ascii(Bytes units, std::string& ascii);

// Half a surrogate pair becomes U+FFFD.
std::string utf16_to_utf8(Bytes units);

inline std::string read_utf16(ByteCursor& cursor) {
  return utf16_to_utf8(take_utf16(cursor));
}

void write_utf16(ByteWriter& out, std::string_view text);

}  // namespace longpole
