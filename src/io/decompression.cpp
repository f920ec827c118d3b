#include "io/decompression.h"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/error.h"

namespace longpole {
namespace {

constexpr std::size_t kExpandedChunkSize = std::size_t{128} * 1024;
// A profile is gzipped already when someone compresses it, and a transfer may do so again.
constexpr int kMaxLayers = 3;
// 128 MiB is the default limit of libzstd, and of the zstd program.
constexpr const char* kWindowTooLarge = "a zstd window over 128 MiB, as --long=28 or more makes";

class Decompressor : public SourceFilter {
 public:
  Decompressor(std::unique_ptr<ByteSource> source, std::string name)
      : SourceFilter(std::move(source)), name_(std::move(name)) {}

  Bytes next() final {
    while (!has_ended_) {
      if (input_.empty() && !may_hold_output_) input_ = read_source();
      if (input_.empty() && !may_hold_output_) {
        has_ended_ = true;
        const std::optional<EarlyEnd> outer = SourceFilter::early_end();
        const bool was_interrupted = outer && outer->reason == Warning::interrupted;
        if (!is_between_members_ && !was_interrupted)
          end_early({Warning::truncated, "its compression is cut"});
        break;
      }
      // Tapes and some uploads pad a file with zeros.
      if (is_between_members_ && !input_.empty() && input_[0] == 0) {
        input_ =
            Bytes(std::ranges::find_if(input_, [](std::uint8_t byte) { return byte != 0; }), input_.end());
        continue;
      }
      const Step step = expand(input_, output_);
      input_ = input_.subspan(step.consumed);
      if (step.consumed + step.produced > 0) is_between_members_ = step.ends_member;
      may_hold_output_ = step.produced == output_.size() && !step.ends_member;
      has_content_ = has_content_ || step.produced > 0;
      if (step.problem) end_early(*step.problem);
      if (step.produced > 0) return Bytes(output_).first(step.produced);
    }
    return {};
  }

  [[nodiscard]] std::optional<EarlyEnd> early_end() const final {
    return early_end_ ? early_end_ : SourceFilter::early_end();
  }

 protected:
  struct Step {
    std::size_t consumed = 0;
    std::size_t produced = 0;
    bool ends_member = false;
    std::optional<EarlyEnd> problem;
  };

  virtual Step expand(Bytes input, std::span<std::uint8_t> output) = 0;

 private:
  // Without an error here, a file that gave nothing would be called empty.
  void end_early(const EarlyEnd& problem) {
    has_ended_ = true;
    early_end_ = problem;
    if (has_content_) return;
    if (problem.reason == Warning::over_limit) {
      throw Error(fmt::format("{} is past one of longpole's limits: {}", name_, problem.detail),
                  "Unpack it, and give the file that comes out: zstd -dc --long=31 FILE >unpacked");
    }
    throw Error(fmt::format("{} is {} before any of it can be unpacked ({})", name_,
                            problem.reason == Warning::truncated ? "cut short" : "damaged", problem.detail),
                "Copy it again, whole and as binary.");
  }

  std::string name_;
  std::optional<EarlyEnd> early_end_;
  Bytes input_;
  std::vector<std::uint8_t> output_ = std::vector<std::uint8_t>(kExpandedChunkSize);
  bool may_hold_output_ = false;
  bool is_between_members_ = false;
  bool has_content_ = false;
  bool has_ended_ = false;
};

class Gunzip final : public Decompressor {
 public:
  Gunzip(std::unique_ptr<ByteSource> source, const std::string& name)
      : Decompressor(std::move(source), name) {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, kGzipOnly + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~Gunzip() override { inflateEnd(&stream_); }

 private:
  Step expand(Bytes input, std::span<std::uint8_t> output) override {
    stream_.next_in = input.data();
    stream_.avail_in = static_cast<uInt>(input.size());
    stream_.next_out = output.data();
    stream_.avail_out = static_cast<uInt>(output.size());
    const int result = inflate(&stream_, Z_NO_FLUSH);
    Step step{input.size() - stream_.avail_in, output.size() - stream_.avail_out, result == Z_STREAM_END, {}};
    if (step.ends_member) {
      inflateReset(&stream_);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      step.problem = {Warning::damaged,
                      std::string("gzip: ") + (stream_.msg != nullptr ? stream_.msg : zError(result))};
    }
    return step;
  }

  z_stream stream_{};
};

class Unzstd final : public Decompressor {
 public:
  Unzstd(std::unique_ptr<ByteSource> source, const std::string& name)
      : Decompressor(std::move(source), name) {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~Unzstd() override { ZSTD_freeDCtx(context_); }

 private:
  Step expand(Bytes input, std::span<std::uint8_t> output) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_, &to, &from);
    Step step{from.pos, to.pos, result == 0, {}};
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge) {
      step.problem = {Warning::over_limit, kWindowTooLarge};
    } else if (ZSTD_isError(result) != 0) {
      step.problem = {Warning::damaged, std::string("zstd: ") + ZSTD_getErrorName(result)};
    }
    return step;
  }

  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

class CountedSource final : public SourceFilter {
 public:
  CountedSource(std::unique_ptr<ByteSource> source, std::shared_ptr<std::uint64_t> count)
      : SourceFilter(std::move(source)), count_(std::move(count)) {}

  Bytes next() override {
    const Bytes chunk = read_source();
    *count_ += chunk.size();
    return chunk;
  }

 private:
  std::shared_ptr<std::uint64_t> count_;
};

class ExpansionGuard final : public SourceFilter {
 public:
  ExpansionGuard(std::unique_ptr<ByteSource> source, std::shared_ptr<std::uint64_t> stored, std::string name)
      : SourceFilter(std::move(source)), stored_(std::move(stored)), name_(std::move(name)) {}

  Bytes next() override {
    const Bytes chunk = read_source();
    expanded_ += chunk.size();
    if (expanded_ > kFreeExpansionBytes && expanded_ / kMaxExpansion > *stored_) {
      throw Error(fmt::format("{} expands past {} MiB and {} times its size, the limit for a compressed file",
                              name_, kFreeExpansionBytes >> 20, kMaxExpansion),
                  "No recording compresses that well. If you trust the file, unpack it first.");
    }
    return chunk;
  }

 private:
  std::shared_ptr<std::uint64_t> stored_;
  std::string name_;
  std::uint64_t expanded_ = 0;
};

}  // namespace

Decompressed decompressed(std::unique_ptr<ByteSource> source, const std::string& name) {
  const auto stored = std::make_shared<std::uint64_t>();
  Decompressed plain{std::make_unique<CountedSource>(std::move(source), stored), {}};
  for (int layer = 0;; ++layer) {
    auto peeked = std::make_unique<PeekedSource>(std::move(plain.source), 4);
    const std::string_view start = as_text(peeked->start());
    const bool is_gzip = start.starts_with("\x1f\x8b");
    // Parallel zstd starts with a skippable frame.
    const bool is_zstd = start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18");
    if (!is_gzip && !is_zstd) return {std::move(peeked), plain.compression};
    if (layer == kMaxLayers) {
      throw Error(fmt::format("{} is compressed more than {} times over, the limit", name, kMaxLayers),
                  "Unpack it first.");
    }

    if (is_gzip) {
      plain.source = std::make_unique<Gunzip>(std::move(peeked), name);
    } else {
      plain.source = std::make_unique<Unzstd>(std::move(peeked), name);
    }
    plain.source = std::make_unique<ExpansionGuard>(std::move(plain.source), stored, name);
    if (layer == 0) plain.compression = is_gzip ? "gzip" : "zstd";
  }
}

}  // namespace longpole
