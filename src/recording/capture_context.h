#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/stop_flag.h"
#include "base/warnings.h"

namespace longpole {

// What a capture shares with the command that runs it.
struct CaptureContext {
  const StopFlag& stop;
  Warnings& warnings;
  // Told now and then how many bytes have been read.
  std::function<void(std::uint64_t)> on_progress = [](std::uint64_t /*bytes*/) {};
  // Told what is about to be done to the service, if that has a price.
  std::function<void(const std::string&)> announce = [](const std::string& /*sentence*/) {};
  // Told once that a target which has to settle has done so.
  std::function<void()> on_settled = [] {};
};

}  // namespace longpole
