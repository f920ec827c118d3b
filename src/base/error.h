// Failures that end a command. Only the command layer prints them.
#pragma once

#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace longpole {

// The input or the target gives no answer. what() names the cause.
class Error : public std::runtime_error {
 public:
  Error(const std::string& cause, std::string next_step)
      : std::runtime_error(cause), next_step_(std::move(next_step)) {}

  [[nodiscard]] const std::string& next_step() const { return next_step_; }

 private:
  std::string next_step_;
};

// The command line is wrong.
class UsageError : public Error {
 public:
  using Error::Error;
};

inline std::string describe_errno(int code) {
  return std::generic_category().message(code);
}

}  // namespace longpole
