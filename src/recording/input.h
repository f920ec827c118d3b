// An open source of bytes, which is decompressed and copied as it is read.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/file_format.h"
#include "io/byte_source.h"
#include "model/footprint/process_evidence.h"
#include "recording/capture_context.h"
#include "recording/recording.h"
#include "recording/saved_copy.h"

namespace longpole {

// Its constructors throw Error.
class Input {
 public:
  struct File {
    std::string path;  // "-" is standard input.
    std::string save;
    bool may_read_ahead = true;  // Off in the recorder, which has no memory to spare.
  };

  struct Stream {
    std::string name;
    CopyDestination copy;
    std::function<std::unique_ptr<ByteSource>()> open;  // Called once the copy has somewhere to go.
  };

  Input(const File& file, CaptureContext context);
  // For a file whose faults do not matter here, or were reported on an earlier reading.
  explicit Input(const File& file);
  // Reads back a finished recording. This cannot be stopped, because a user who ended the recording with
  // Ctrl+C still wants the answer.
  Input(const Recording& recording, Warnings& warnings);
  Input(const Stream& live, CaptureContext context);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  // Enough of its first bytes to recognise it by.
  [[nodiscard]] Bytes start() const { return start_; }
  [[nodiscard]] bool is_live() const { return opened_at_.has_value(); }
  // For messages.
  [[nodiscard]] const std::string& name() const { return name_; }
  // Where this process can read the same bytes again; empty if they are gone.
  [[nodiscard]] const std::string& file() const { return file_; }
  // Where a follow-up command can read the same bytes; empty if nowhere.
  [[nodiscard]] std::string lasting_file() const;
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }
  // Empty, "gzip" or "zstd".
  [[nodiscard]] std::string_view compression() const { return compression_; }
  // When a live source was asked to start.
  [[nodiscard]] std::optional<WallTime> opened_at() const { return opened_at_; }
  // Whether it ended early for that reason. Its warning has then been given.
  [[nodiscard]] bool ended_by(Warning reason) const { return early_end_ && early_end_->reason == reason; }
  // For faults of the recording itself.
  [[nodiscard]] Warnings& warnings() const { return context_.warnings; }

  // The kernel's evidence of the traced process. A file's is looked for beside it, on the first call.
  const HostFeed& host();
  // The same for the evidence of its memory.
  const ProcessEvidence& process();

  // Call these before the first next(). The spool must last as long as reading goes on.
  void filter_copy_with(const MakeCopyFilter& make_filter) { copy_.filter_with(make_filter); }
  void copy_to(Spool& spool) { spools_.push_back(&spool); }
  void set_process(ProcessEvidence evidence) { process_ = std::move(evidence); }
  void set_host(HostFeed feed);
  // Empty at the end.
  Bytes next();
  // Reads ahead on another thread, for a caller that works long between reads. It takes memory, and
  // only helps with a file.
  void read_ahead();
  void note_clock(Nanos covered) { source_->note_clock(covered); }
  // Closes the source, and saves the copy if one was asked for, with the kernel's evidence. A live copy is
  // cut to `whole_bytes`.
  void keep(std::uint64_t whole_bytes = SavedCopy::kAllBytes);

  // Throws an Error saying that the input is of the wrong `type`, and how to get one of the right type.
  [[noreturn]] void refuse(const FileType& type, std::string_view how_to_get_one) const;

 private:
  void open(const File& file);
  void begin(std::unique_ptr<ByteSource> bytes);
  void note_early_end();

  Warnings untold_;
  CaptureContext context_;
  std::string name_;
  std::string file_;
  Recording recording_;
  std::optional<WallTime> opened_at_;
  std::string_view compression_;
  SavedCopy copy_;
  std::optional<HostFeed> host_;
  std::shared_ptr<HostFeed> live_host_;  // What every copy of `host_` reads from, if the source is live.
  std::optional<ProcessEvidence> process_;
  std::vector<Spool*> spools_;
  bool can_read_ahead_ = false;
  std::unique_ptr<ByteSource> source_;
  std::optional<EarlyEnd> early_end_;
  std::vector<std::uint8_t> start_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace longpole
