// Turns the bytes of a Go trace into whole, decoded generations, and accounts for all that it leaves out.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/time.h"
#include "base/warnings.h"
#include "runtimes/go/wire/framer.h"
#include "runtimes/go/wire/generation.h"

namespace longpole::go_trace {

class GenerationSink {
 public:
  GenerationSink() = default;
  GenerationSink(const GenerationSink&) = delete;
  GenerationSink& operator=(const GenerationSink&) = delete;
  virtual ~GenerationSink() = default;

  // May throw Damage.
  virtual void replay(const Generation& generation) = 0;
  // Events were lost, so no state carries over to the next generation.
  virtual void restart() = 0;
};

class Reader {
 public:
  Reader(GenerationSink& sink, Warnings& warnings,
         std::uint64_t max_generation_bytes = Framer::kMaxGenerationBytes,
         OnDamage on_damage = OnDamage::skip);

  void feed(Bytes chunk) { framer_.feed(chunk); }
  void finish();

  // The version in the header, which may be newer than the one that the trace is read as.
  [[nodiscard]] Version version() const { return framer_.version().value_or(0); }
  [[nodiscard]] std::uint64_t generations() const { return generations_; }
  // The length of the input up to the end of its last whole generation.
  [[nodiscard]] std::uint64_t whole_bytes() const { return whole_bytes_; }
  // Valid during a call to the sink: the input offset where the current generation ends or, if the call
  // reports a gap, where that generation starts.
  [[nodiscard]] std::uint64_t framed_bytes() const { return framed_bytes_; }
  [[nodiscard]] bool truncated() const { return truncated_; }
  // Whether the input so far ends in bytes that are not batches.
  [[nodiscard]] bool lost_framing() const { return !framer_.error().empty(); }
  // Empty if nothing was damaged.
  [[nodiscard]] const std::string& first_damage() const { return first_damage_; }
  // Empty if no generation was left out for a limit.
  [[nodiscard]] const std::string& first_limit_passed() const { return first_limit_passed_; }
  // How far the trace's own clock has come, in batches of any generation, whole or not.
  [[nodiscard]] Nanos clock() const;

 private:
  void read(const RawGeneration& raw);
  void report_damage(const std::string& what);
  void report_limit(Warning warning, const RawGeneration& raw, std::string_view what);

  GenerationSink& sink_;
  Warnings& warnings_;
  Framer framer_;
  Generation generation_;
  std::uint64_t next_number_ = 0;
  std::uint64_t generations_ = 0;
  std::uint64_t whole_bytes_ = 0;
  std::uint64_t framed_bytes_ = kHeaderSize;
  std::uint64_t ticks_per_second_ = 15'625'000;  // Linux's, until the trace gives its own.
  bool truncated_ = false;
  std::string first_damage_;
  std::string first_limit_passed_;
};

}  // namespace longpole::go_trace
