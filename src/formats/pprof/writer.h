// Builds an uncompressed pprof profile, sample by sample.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace longpole::pprof {

class Writer {
 public:
  struct ValueType {
    std::string_view type;
    std::string_view unit;
  };
  struct Header {
    std::vector<ValueType> sample_types;
    std::string_view default_sample_type;
    ValueType period_type;
    std::int64_t period = 0;
    std::int64_t time_ns = 0;
    std::int64_t duration_ns = 0;
  };
  struct Frame {
    std::string_view function;
    std::string_view file;
    std::int64_t line = 0;
    std::uint64_t address = 0;  // Set only for a frame that has no function name.
  };
  struct Label {
    std::string_view key;
    std::string_view text;
    std::int64_t number = 0;
  };

  explicit Writer(const Header& header);

  // `stack` is innermost first.
  void add_sample(std::span<const Frame> stack, std::span<const std::int64_t> values,
                  std::span<const Label> labels = {});

  // The most that it can take for what it has so far, counting its strings' growth and finish()'s copies.
  [[nodiscard]] std::uint64_t bytes_in_memory() const {
    constexpr std::uint64_t kBytesPerEntry = 80;
    return 4 * (tables_.size() + samples_.size() + strings_.size()) +
           kBytesPerEntry * (texts_.size() + functions_.size() + locations_.size());
  }

  [[nodiscard]] std::string finish() const { return tables_ + samples_ + strings_; }

 private:
  std::uint64_t text(std::string_view string);
  std::string value_type(const ValueType& value);
  std::uint64_t function(const Frame& frame);
  std::uint64_t location(const Frame& frame);

  std::string tables_;
  std::string samples_;
  std::string strings_;
  std::map<std::string, std::uint64_t, std::less<>> texts_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> functions_;
  // Keyed by (function, line), or by (0, address) for a frame without a function.
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> locations_;
};

}  // namespace longpole::pprof
