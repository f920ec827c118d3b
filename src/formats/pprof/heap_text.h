// A heap profile in text, as Go's heap page gives it with debug=1:
//
//     heap profile: 2: 96 [5: 240] @ heap/1048576       totals, and twice the sampling rate
//     2: 96 [5: 240] @ 0x4857b3 0x6b0f5f                objects and bytes in use [and allocated], as sampled
//     #  0x6b0f5e  main.render+0x3e  app/main.go:78     that stack's frames, without the allocator's
//     # LastGC = 1798575575536352230                    the runtime's totals, at the end
#pragma once

#include <string_view>

#include "formats/pprof/translated_text.h"

namespace longpole::pprof {

bool is_heap_text(std::string_view text);

// The same profile as a protocol buffer, with its samples scaled up as pprof scales them. Throws Damage.
TranslatedText translate_heap_text(std::string_view text);

}  // namespace longpole::pprof
