// A regular expression from the command line, in Perl's syntax.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace longpole {

class Pattern {
 public:
  // Throws UsageError, which names `flag`.
  Pattern(std::string_view flag, const std::string& text);

  // Whether it is found anywhere in `subject`. Throws UsageError if that would take too long.
  [[nodiscard]] bool matches(std::string_view subject) const;
  [[nodiscard]] const std::string& text() const;

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace longpole
