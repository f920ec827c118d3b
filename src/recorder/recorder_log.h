// What the recorder tells its user, as lines that are ready to print.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/warnings.h"
#include "output/json/json.h"

namespace longpole {

struct LogMessage {
  std::string text;  // Empty if it is only a warning.
  std::string json;
  Warnings warnings;
};

// A queue of messages, so that recording threads never wait for the thread that prints.
class RecorderLog {
 public:
  // `text` must be printable already.
  void tell(std::string_view type, std::string_view target, const std::string& text,
            const std::function<void(Json&)>& write_fields, const Warnings& warnings = {});
  void warn(std::string_view target, const Warnings& warnings);
  void warn(std::string_view target, Warning warning, std::string_view detail);

  std::vector<LogMessage> take(std::chrono::milliseconds timeout);

 private:
  static constexpr std::size_t kMaxWaiting = 10'000;

  std::mutex mutex_;
  std::condition_variable has_message_;
  std::vector<LogMessage> waiting_;
};

}  // namespace longpole
