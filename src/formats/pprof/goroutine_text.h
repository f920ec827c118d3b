// Go's goroutines in text. With debug=1, those with the same stack are counted together:
//
//     goroutine profile: total 12
//     9 @ 0x4857b3 0x6b0f5f
//     #  0x6b0f5e  main.await+0x3e  app/main.go:78
//
// With debug=2, after a panic and after SIGQUIT, each stands alone:
//
//     goroutine 18 [chan send, 12 minutes]:
//     main.await(0xc000012345)
//         app/main.go:78 +0x3e
//     created by main.ask in goroutine 7
//         app/main.go:70 +0x1a
#pragma once

#include <string_view>

#include "formats/pprof/translated_text.h"

namespace longpole::pprof {

// The labels that a goroutine from the second form gets.
inline constexpr std::string_view kStateLabel = "state";
inline constexpr std::string_view kMinutesLabel = "minutes";
inline constexpr std::string_view kCreatorLabel = "created_by";
inline constexpr std::string_view kCreatorFileLabel = "created_in";
inline constexpr std::string_view kCreatorLineLabel = "created_at";

// A dump may come after any amount of a service's log.
bool is_goroutine_text(std::string_view text);

// Throws Damage.
TranslatedText translate_goroutine_text(std::string_view text);

}  // namespace longpole::pprof
