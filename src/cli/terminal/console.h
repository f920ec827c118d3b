// Standard output and standard error.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "base/error.h"
#include "base/time.h"
#include "base/warnings.h"
#include "output/text/text_style.h"

namespace longpole {

TextStyle output_style();

// Text is fitted to its stream's width and to the locale. From now on, standard output is data, which is not.
void use_output_for_data();

// Both throw Error if standard output cannot take it, unless its reader has left.
void print(std::string_view text);
void flush_output();

// A line on standard error.
void print_note(std::string_view text);
void print_warnings(const Warnings& warnings);
void print_error(const Error& error);

// While it lasts, one line on a terminal says how far a slow job has come.
class ProgressLine {
 public:
  // `expected` is zero if it is not known.
  ProgressLine(std::string activity, Nanos expected);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void set_bytes(std::uint64_t bytes) { bytes_ = bytes; }

 private:
  void show_until_done();

  std::string activity_;
  Nanos expected_;
  std::atomic<std::uint64_t> bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable ended_;
  bool is_done_ = false;
  std::thread thread_;
};

}  // namespace longpole
