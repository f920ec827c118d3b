#pragma once

// For the few functions that run for every event. An unoptimised build would only be slower to compile.
#ifdef __OPTIMIZE__
#define LONGPOLE_INLINE [[gnu::always_inline]]
#else
#define LONGPOLE_INLINE
#endif
