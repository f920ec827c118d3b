// Failures that end a command. Only the command layer prints them.
#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace longpole {

// The input or the target gives no answer. what() names the cause.
class Error : public std::runtime_error {
 public:
  // Secrets are removed from both texts.
  Error(const std::string& cause, const std::string& next_step);

  [[nodiscard]] const std::string& next_step() const { return next_step_; }

 private:
  std::string next_step_;
};

// The command line is wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

// Explains an exception from a library: either the machine has run out of something, or the bug is ours.
Error explain_exception(const std::exception& thrown);

inline std::string describe_errno(int code) {
  return std::generic_category().message(code);
}

}  // namespace longpole
