#pragma once

// For the few functions that run for every event. An unoptimised build would only be slower to compile.
#if defined(__OPTIMIZE__) && !defined(LONGPOLE_NO_FORCED_INLINING)
#define LONGPOLE_INLINE [[gnu::always_inline]]
#define LONGPOLE_INLINE_LAMBDA __attribute__((always_inline))
#else
#define LONGPOLE_INLINE
#define LONGPOLE_INLINE_LAMBDA
#endif
