// What counts as a request, and how much memory finding them may take.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/pattern.h"

namespace longpole {

enum class RequestMode : std::uint8_t { automatic, tasks, http };

struct RequestOptions {
  static constexpr std::string_view kModeHelp =
      "Go: count only trace tasks, or only HTTP and gRPC requests (default auto)";
  static constexpr std::string_view kHandlerHelp =
      "Count each run of a matching Go function or .NET async method as a request";

  RequestMode mode = RequestMode::automatic;
  std::optional<Pattern> handler;  // If given, each run of a function that matches is a request.
  bool is_frugal = false;          // Keeps less history, for use beside a recorder's ring.
  bool ignores_host = false;       // The kernel's evidence is left unread.

  // These take the text of --requests and --handler, and throw UsageError.
  void set_mode(const std::string& text);
  void set_handler(const std::string& text);
};

// What a follow-up command must repeat of them, each flag after a space.
std::string request_flags(const RequestOptions& options);

}  // namespace longpole
