// While one of these lasts, signals steer the recorder. Make it before any other thread.
//
//   SIGUSR1           takes a snapshot
//   SIGINT, SIGTERM   stop; a second one ends the process at once
//   SIGTSTP           lets go of the targets, and only then suspends the process
#pragma once

#include <atomic>
#include <csignal>
#include <thread>

#include "recorder/control.h"

namespace longpole {

class RecorderSignals {
 public:
  explicit RecorderSignals(RecorderControl& control);
  RecorderSignals(const RecorderSignals&) = delete;
  RecorderSignals& operator=(const RecorderSignals&) = delete;
  ~RecorderSignals();

 private:
  void listen();
  void suspend();

  RecorderControl& control_;
  sigset_t handled_{};
  std::atomic<bool> is_done_ = false;
  std::thread thread_;
};

}  // namespace longpole
