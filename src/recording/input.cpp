#include "recording/input.h"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "base/error.h"
#include "io/decompression.h"
#include "io/file_identity.h"
#include "io/file_source.h"
#include "io/read_ahead.h"
#include "recording/host_file.h"

namespace longpole {

Input::Input(const File& file, CaptureContext context)
    : context_(std::move(context)), copy_({file.save}, warnings()) {
  open(file);
}

Input::Input(const File& file) : context_{kNeverStop, untold_}, copy_({file.save}, untold_) {
  open(file);
}

Input::Input(const Recording& recording, Warnings& warnings)
    : Input(File{recording.path()}, {kNeverStop, warnings}) {
  recording_ = recording;
  name_ = recording.name;
  if (recording.host) host_ = recording.host;
}

Input::Input(const Stream& live, CaptureContext context)
    : context_(std::move(context)), name_(live.name), opened_at_(wall_now()), copy_(live.copy, warnings()) {
  begin(live.open());
}

void Input::open(const File& file) {
  name_ = file.path == "-" ? "standard input" : file.path;
  std::error_code unknown;
  if (file.path != "-" && std::filesystem::is_regular_file(file.path, unknown)) file_ = file.path;
  can_read_ahead_ = file.may_read_ahead && !file_.empty();
  begin(open_file(file.path, context_.stop));
}

void Input::begin(std::unique_ptr<ByteSource> bytes) {
  Decompressed plain = decompressed(std::move(bytes), name_);
  compression_ = plain.compression;
  auto peeked = std::make_unique<PeekedSource>(std::move(plain.source), kRecognizedPrefix);
  while (!is_live() && may_be_log(peeked->start()) && peeked->peek(2 * peeked->start().size())) {
  }
  start_.assign(peeked->start().begin(), peeked->start().end());
  source_ = std::move(peeked);
  note_early_end();
}

std::string Input::lasting_file() const {
  return can_be_read_later(file_) ? file_ : recording_.lasting_file;
}

const HostFeed& Input::host() {
  if (!host_) host_ = can_be_read_later(file_) ? host_evidence_beside(file_, warnings()) : HostFeed();
  return *host_;
}

void Input::set_host(HostFeed feed) {
  host_ = std::move(feed);
  if (!is_live() || !*host_) return;
  live_host_ = std::make_shared<HostFeed>(std::move(*host_));
  host_ = [source = live_host_](Nanos since) { return (*source)(since); };
}

const ProcessEvidence& Input::process() {
  // A damaged file has been warned of, if it was read for the kernel's evidence.
  Warnings& told = warnings().has(Warning::host_evidence_unusable) ? untold_ : warnings();
  if (!process_)
    process_ = can_be_read_later(file_) ? process_evidence_beside(file_, told) : ProcessEvidence();
  return *process_;
}

void Input::read_ahead() {
  constexpr std::size_t kLargeGeneration = std::size_t{32} << 20;
  if (std::exchange(can_read_ahead_, false))
    source_ = longpole::read_ahead(std::move(source_), kLargeGeneration);
}

void Input::note_early_end() {
  if (early_end_ || !source_) return;
  early_end_ = source_->early_end();
  if (early_end_) warnings().add(early_end_->reason, early_end_->detail);
}

Bytes Input::next() {
  const Bytes chunk = source_->next();
  if (chunk.empty()) note_early_end();
  copy_.write(chunk);
  for (Spool* spool : spools_) spool->write(chunk);
  bytes_read_ += chunk.size();
  context_.on_progress(bytes_read_);
  return chunk;
}

void Input::keep(std::uint64_t whole_bytes) {
  note_early_end();
  source_.reset();
  // The watch on the process ends here, so that the answer and the saved copy have the same evidence.
  if (live_host_) *live_host_ = feed_of((*live_host_)(-kForever));
  std::string copy = copy_.commit(is_live() ? whole_bytes : SavedCopy::kAllBytes);
  if (!copy.empty()) save_evidence(copy, host(), process(), warnings());
  if (!copy.empty() && !can_be_read_later(file_)) file_ = std::move(copy);
}

void Input::refuse(const FileType& type, std::string_view how_to_get_one) const {
  if (type.format == Format::empty && ended_by(Warning::interrupted))
    throw Error(fmt::format("stopped before {} sent anything", name_), "Let it run for a few seconds.");
  std::string next_step(type.remedy.empty() ? how_to_get_one : type.remedy);
  if (type.format == Format::pprof)
    next_step.insert(
        0,
        "A profile says what uses CPU or memory: longpole profile FILE. Why requests wait needs a trace.\n");
  throw Error(fmt::format("{}{} is {}", is_live() ? "the answer from " : "", name_, type.description),
              next_step);
}

}  // namespace longpole
