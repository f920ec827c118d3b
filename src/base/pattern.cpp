#include "base/pattern.h"

#include <fmt/format.h>

// Boost.Regex is used because std::regex overflows the stack on a long name.
#define BOOST_REGEX_STANDALONE
#include <boost/regex.hpp>

#include "base/error.h"
#include "base/text.h"

namespace longpole {

struct Pattern::Compiled {
  std::string text;
  boost::regex regex;
};

Pattern::Pattern(std::string_view flag, const std::string& text)
    : compiled_(std::make_shared<Compiled>(text, boost::regex(text, boost::regex::no_except))) {
  if (compiled_->regex.status() == 0 && !text.empty()) return;
  throw UsageError(fmt::format("{} {} is not a regular expression", flag, shell_word(text)),
                   R"(Put a backslash before ( ) * and [ to mean them as they are: 'main\.\(\*shop\)'.)");
}

bool Pattern::matches(std::string_view subject) const {
  try {
    return boost::regex_search(subject.begin(), subject.end(), compiled_->regex);
  } catch (const std::runtime_error&) {
    throw UsageError(shell_word(text()) + " takes too long to match", "Give a simpler expression.");
  }
}

const std::string& Pattern::text() const {
  return compiled_->text;
}

}  // namespace longpole
