#include "queries/sources/input.h"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "base/secrets.h"
#include "io/decompression.h"
#include "io/file_identity.h"
#include "io/file_source.h"
#include "io/read_ahead.h"
#include "runtimes/go/live/renewed_trace.h"
#include "runtimes/go/live/trace_stream.h"
#include "runtimes/go/wire/header.h"

namespace longpole {

std::string describe_answer(const GoEndpoint& endpoint, Bytes start) {
  const std::string safe =
      without_echoes(std::string(as_text(start)), endpoint.http.secrets_for(endpoint.base));
  return describe(recognize(start), as_bytes(safe));
}

Input::Input(const SourceOptions& options, CaptureContext context)
    : context_(std::move(context)), endpoint_(go_endpoint_of(options)), copy_(context_.warnings) {
  if (!options.save.empty()) {
    copy_.save_as(options.save);
  } else if (is_live() && !options.cache_series.empty()) {
    copy_.keep_in_cache(options.cache_series, ".trace");
  }

  std::unique_ptr<ByteSource> bytes;
  if (endpoint_) {
    name_ = endpoint_->base.authority();
    opened_at_ = wall_now();
    const GoTraceRequest request{.duration = endpoint_->duration.value_or(kDefaultDuration),
                                 .with_cpu_profiler = options.with_cpu_profiler,
                                 .is_legacy = go_trace::is_legacy,
                                 .streaming_command = options.streaming_command};
    bytes = options.streaming_command.empty()
                ? std::make_unique<GoTraceStream>(*endpoint_, request, context_.stop, warnings())
                : open_renewed_go_trace(*endpoint_, request, context_.stop, warnings());
  } else {
    name_ = options.source == "-" ? "standard input" : options.source;
    bytes = open_file(options.source, context_.stop, file_warnings_);
    std::error_code unknown;
    if (options.source != "-" && std::filesystem::is_regular_file(options.source, unknown))
      file_ = options.source;
    can_read_ahead_ = options.may_read_ahead && !file_.empty();
  }
  Decompressed plain = decompressed(std::move(bytes), name_, is_live() ? warnings() : file_warnings_);
  compression_ = plain.compression;
  auto peeked = std::make_unique<PeekedSource>(std::move(plain.source), kRecognizedPrefix);
  while (!is_live() && may_be_watch_log(peeked->start()) && peeked->peek(2 * peeked->start().size())) {
  }
  start_.assign(peeked->start().begin(), peeked->start().end());
  source_ = std::move(peeked);
  format_ = recognize(start_);
  if (format_ == Format::nettrace) copy_.erase_arguments();
  is_legacy_go_ = go_trace::is_legacy(start_);
  take_file_warnings();
}

void Input::read_ahead() {
  constexpr std::size_t kLargeGeneration = std::size_t{32} << 20;
  if (std::exchange(can_read_ahead_, false))
    source_ = longpole::read_ahead(std::move(source_), kLargeGeneration);
}

void Input::take_file_warnings() {
  warnings().add_all(std::exchange(file_warnings_, {}));
}

Bytes Input::next() {
  const Bytes chunk = source_->next();
  if (chunk.empty()) take_file_warnings();
  copy_.write(chunk);
  for (Spool* spool : spools_) spool->write(chunk);
  bytes_read_ += chunk.size();
  context_.on_progress(bytes_read_);
  return chunk;
}

void Input::keep(std::uint64_t whole_bytes) {
  source_.reset();
  take_file_warnings();
  std::string copy = copy_.commit(is_live() ? whole_bytes : SavedCopy::kAllBytes);
  if (!copy.empty() && !can_be_read_later(file_)) file_ = std::move(copy);
}

void Input::refuse(const std::string& how_to_get_one) const {
  if (format_ == Format::empty && warnings().has(Warning::interrupted)) {
    throw Error(fmt::format("stopped before {} sent anything", name_), "Let it run for a few seconds.");
  }
  const std::string subject = is_live() ? "the answer from " + name_ : name_;
  std::string next_step(remedy_for(format_).empty() ? how_to_get_one : remedy_for(format_));
  if (format_ == Format::pprof) {
    next_step =
        "A profile says what uses CPU or memory: longpole profile FILE. Why requests wait needs a trace.\n" +
        how_to_get_one;
  }
  if (is_live() && (format_ == Format::html || format_ == Format::json || format_ == Format::text)) {
    next_step = kNotThePprofPages;
  }
  throw Error(fmt::format("{} is {}", subject,
                          endpoint_ ? describe_answer(*endpoint_, start_) : describe(format_, start_)),
              next_step);
}

}  // namespace longpole
