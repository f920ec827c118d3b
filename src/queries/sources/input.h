// An open source: recognised by content, through any compression, and copied as it is read.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/byte_source.h"
#include "io/spool.h"
#include "queries/sources/recognize.h"
#include "queries/sources/saved_copy.h"
#include "queries/sources/source_options.h"

namespace longpole {

inline constexpr const char* kNotThePprofPages =
    "Something other than net/http/pprof answered, perhaps a login page or a catch-all route. Check the port "
    "and the path prefix, or pass credentials with --header.";

// What a service's answer is, when it is not what was asked for. Its first words may be quoted.
std::string describe_answer(const GoEndpoint& endpoint, Bytes start);

class Input {
 public:
  // Throws Error.
  Input(const SourceOptions& options, CaptureContext context);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  [[nodiscard]] Format format() const { return format_; }
  [[nodiscard]] bool is_live() const { return endpoint_.has_value(); }
  // A Go trace from before 1.22, which is of use only once it has ended.
  [[nodiscard]] bool is_legacy_go() const { return is_legacy_go_; }
  // For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  // Where the same bytes can be read again; empty if they are gone.
  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  // Empty, "gzip" or "zstd".
  [[nodiscard]] std::string_view compression() const { return compression_; }
  // When a live source was asked to start.
  [[nodiscard]] std::optional<WallTime> opened_at() const { return opened_at_; }
  [[nodiscard]] Warnings& warnings() const { return context_.warnings; }

  // For a file that stands for something else, such as the process that it was recorded from.
  void rename(std::string name) { name_ = std::move(name); }

  // From now on, next() writes each chunk there too. The spool must last as long as reading goes on.
  void copy_to(Spool& spool) { spools_.push_back(&spool); }

  // Empty at the end.
  Bytes next();
  // For a reader that works long between bursts of reading. It takes memory, and only helps with a file.
  void read_ahead();
  void note_clock(Nanos covered) { source_->note_clock(covered); }

  // Lets go of the source, and keeps the copy if one was asked for. A live one is cut to `whole_bytes`.
  void keep(std::uint64_t whole_bytes = SavedCopy::kAllBytes);

  // Throws the Error that says what the input is, and `how_to_get_one` of the right kind.
  [[noreturn]] void refuse(const std::string& how_to_get_one) const;

 private:
  void take_file_warnings();

  CaptureContext context_;
  std::string name_;
  std::string file_;
  std::optional<GoEndpoint> endpoint_;
  bool is_legacy_go_ = false;
  std::optional<WallTime> opened_at_;
  std::string_view compression_;
  SavedCopy copy_;
  std::vector<Spool*> spools_;
  // A file's own, apart from the reader's until it ends, since another thread may be reading it.
  Warnings file_warnings_;
  bool can_read_ahead_ = false;
  std::unique_ptr<ByteSource> source_;
  std::vector<std::uint8_t> start_;
  Format format_ = Format::unknown;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace longpole
