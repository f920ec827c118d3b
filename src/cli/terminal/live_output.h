// Prints while a service is being read, on a thread of its own. So a reader that has stalled cannot keep the
// command from stopping and saving, and one that has left ends it as a signal would.
#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/warnings.h"
#include "base/work_queue.h"

namespace longpole {

class LiveOutput {
 public:
  LiveOutput();

  // Never waits. The warnings go to standard error.
  void print(std::string text, Warnings warnings = {});
  // The caller should hold back what it can.
  [[nodiscard]] bool is_backed_up() const;
  // For a reason other than the reader's leaving, such as a full disk. Later text is still tried.
  [[nodiscard]] bool has_failed() const { return has_failed_; }

  // Waits until all is printed, and returns the first such failure.
  std::optional<Error> finish();

 private:
  struct Message {
    std::string text;
    Warnings warnings;
  };

  void print_now(const Message& message);

  std::atomic<std::size_t> waiting_bytes_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::optional<Error> failure_;
  std::optional<WorkQueue<Message>> queue_;
};

}  // namespace longpole
