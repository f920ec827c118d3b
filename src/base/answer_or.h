#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/error.h"

namespace longpole {

// Why a readable input holds no answer to some question, and what the user can do to get one.
struct NoAnswer {
  std::string cause;
  std::string next_step;

  [[noreturn]] void raise() const { throw Error(cause, next_step); }
};

// An answer, or why there is none. Unlike a thrown Error, that is no failure: a trace without requests still
// has its collections.
template <class Answer>
class AnswerOr {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a function returns either one as it is.
  AnswerOr(Answer answer) : answer_(std::move(answer)) {}
  AnswerOr(NoAnswer why_not) : why_not_(std::move(why_not)) {}
  // NOLINTEND(google-explicit-constructor)

  explicit operator bool() const { return answer_.has_value(); }
  [[nodiscard]] const NoAnswer& why_not() const { return why_not_; }
  // These throw why_not() as an Error if there is no answer, for a caller that has nothing else to show.
  [[nodiscard]] const Answer& value() const& {
    if (!answer_) why_not_.raise();
    return *answer_;
  }
  [[nodiscard]] Answer value() && {
    if (!answer_) why_not_.raise();
    return std::move(*answer_);
  }

 private:
  std::optional<Answer> answer_;
  NoAnswer why_not_;
};

}  // namespace longpole
