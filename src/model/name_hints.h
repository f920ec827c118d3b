// Services write their own retry loops, semaphores and loggers, which no table of libraries can list. Their
// names follow conventions, in any language. A hint never changes what was measured: it chooses the words for
// a wait, which of the calls on its path is named, or whether a long wait is called a fault.
#pragma once

#include <string_view>

namespace longpole {

struct NameHints {
  bool retries = false;   // "retry.Do", "Backoff.WaitAsync"
  bool pauses = false;    // "sleepContext", "DelayAsync"
  bool acquires = false;  // "(*Limiter).Acquire", "(*Pool).Get"
  bool logs = false;      // "(*fileLogger).Write"
};

NameHints hints_in_name(std::string_view function);

// Whether a method's type and name say only how a call is made, and nothing of what it is for, as in
// "(*DB).Query" and "ApiClient.SendAsync". It is a helper even where a recording shows just one of its
// callers.
bool is_named_as_plumbing(std::string_view function);

// The same for a function that makes bytes of whatever it is given, as "encode" and "Buffers.Clone" do.
bool is_named_as_byte_helper(std::string_view function);

// Whether a framework compiled it from an expression tree, as with "lambda_method5".
bool is_named_as_generated(std::string_view function);

// Whether it is called after passing a request on, as "withLogging.func1" and "AuthMiddleware.Invoke" are.
bool is_named_as_middleware(std::string_view function);

// Whether a function or a route is called after waiting for news, as "longPoll" and "GET /watch/{key}" are.
bool is_named_as_long_poll(std::string_view name);

}  // namespace longpole
