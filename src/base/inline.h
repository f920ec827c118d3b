#pragma once

// Forces inlining of the few functions that run for every event. It is off in unoptimised builds, where it
// would only slow compilation.
#if defined(__OPTIMIZE__) && !defined(LONGPOLE_NO_FORCED_INLINING)
#define LONGPOLE_INLINE [[gnu::always_inline]]
#define LONGPOLE_INLINE_LAMBDA __attribute__((always_inline))
#else
#define LONGPOLE_INLINE
#define LONGPOLE_INLINE_LAMBDA
#endif
