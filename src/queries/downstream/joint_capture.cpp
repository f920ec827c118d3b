#include "queries/downstream/joint_capture.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <list>
#include <thread>

#include "io/file_identity.h"
#include "recording/host_file.h"

namespace longpole {
namespace {

// A service that has not settled by then is not waited for.
constexpr Nanos kLongestSettling = 5 * kSecond;
// A callee that has to settle starts early, and slows its requests again as it stops. So it goes on for
// longer.
constexpr Nanos kExtraForSettling = kSecond;

// Holds back the captures that start at once, until the others have settled. Otherwise a caller's slowest
// requests would be those that met the start of our own tracing in a callee.
class StartLine {
 public:
  // One for each capture. It counts as settled once it is destroyed, however the capture ends.
  class Place {
   public:
    Place(StartLine& line, bool has_to_settle) : line_(line), is_settling_(has_to_settle) {
      line_.settling_ += has_to_settle ? 1 : 0;
    }
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() { settle(); }

    // Returns the context to record in, when it is time to.
    CaptureContext await_start(CaptureContext context) {
      while (!is_settling_ && line_.settling_ > 0 && monotonic_now() < line_.deadline_ &&
             !context.stop.raised())
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
      context.on_settled = [this] { settle(); };
      return context;
    }
    void settle() { line_.settling_ -= std::exchange(is_settling_, false) ? 1 : 0; }

   private:
    StartLine& line_;
    bool is_settling_;
  };

 private:
  std::atomic<int> settling_ = 0;
  Nanos deadline_ = monotonic_now() + kLongestSettling;
};

// One downstream service, which is recorded on a thread of its own.
class DownstreamCapture {
 public:
  DownstreamCapture(const DownstreamSource& source, Nanos duration, StartLine& line, const StopFlag& stop)
      : source_(source),
        target_(target_for(source.sources.front(), duration)),
        place_(line, target_ && target_->has_to_settle()),
        stop_(&stop) {}
  DownstreamCapture(const DownstreamCapture&) = delete;
  DownstreamCapture& operator=(const DownstreamCapture&) = delete;
  ~DownstreamCapture() { stop_.raise(); }

  void start() {
    result_ = std::async(std::launch::async, [this] {
      try {
        return record();
      } catch (const std::exception&) {
        place_.settle();
        throw;
      }
    });
  }
  [[nodiscard]] const ServiceName& name() const { return source_.name; }
  // Throws what the capture did.
  DownstreamRecordings finish() { return result_.get(); }

 private:
  static std::unique_ptr<Target> target_for(SourceOptions source, Nanos duration) {
    const std::unique_ptr<Target> target = parse_target(source);
    if (!target) return nullptr;
    source.duration = duration + (target->has_to_settle() ? kExtraForSettling : 0);
    return parse_target(source);
  }

  DownstreamRecordings record() {
    DownstreamRecordings done{source_.name};
    const CaptureContext context = place_.await_start({stop_, done.warnings});
    const Recordings recordings = target_
                                      ? Recordings(target_->runtime(), target_->record_requests({}, context))
                                      : Recordings(source_.sources, "", context);
    place_.settle();
    if (!recordings.is_trace())
      throw Error(fmt::format("it is {}, and only a trace has requests", recordings.description()), "");
    done.name.runtime = &recordings.traits();
    done.recordings = recordings.all();
    return done;
  }

  const DownstreamSource& source_;
  std::unique_ptr<Target> target_;
  StartLine::Place place_;
  StopFlag stop_;
  std::future<DownstreamRecordings> result_;  // Last, since destroying it waits for the thread.
};

// Returns whether the list of them was written too.
bool save_beside(const std::string& file, std::span<const DownstreamRecordings> downstream,
                 Warnings& warnings) {
  std::vector<SavedDownstream> saved;
  for (const DownstreamRecordings& service : downstream) {
    for (const Recording& recording : service.recordings) {
      const std::string path = fmt::format("{}{}{}", downstream_prefix(file), saved.size() + 1,
                                           service.name.runtime->trace_extension);
      try {
        Warnings of_copy;
        InputFile input({recording.path(), path}, {kNeverStop, of_copy});
        if (recording.host) input.set_host(recording.host);
        while (!input.next().empty()) {
        }
        input.keep();
        if (of_copy.has(Warning::save_failed)) throw Error("cannot write " + path, "");
        saved.push_back({service.name.source, service.name.label, path});
      } catch (const Error& error) {
        warnings.extend(Warning::save_failed,
                        fmt::format("that of {}: {}", service.name.label, error.what()));
      }
    }
  }
  Warnings told_when_read;
  save_evidence(file, host_evidence_beside(file, told_when_read),
                process_evidence_beside(file, told_when_read), warnings, saved);
  return !downstream_beside(file).empty();
}

}  // namespace

JointCapture capture_together(std::span<const SourceOptions> own,
                              std::span<const DownstreamSource> downstream,
                              const std::function<Recordings(const CaptureContext&)>& record_own,
                              const CaptureContext& context) {
  const std::unique_ptr<Target> target = parse_target(own.front());
  const bool is_past = !target && std::ranges::all_of(own, can_be_read_later, &SourceOptions::source);
  const Nanos duration = (target ? target->duration() : own.front().duration).value_or(kDefaultDuration);
  StartLine line;
  StartLine::Place place(line, target && target->has_to_settle());
  std::list<DownstreamCapture> captures;
  for (const DownstreamSource& source : downstream) {
    if (is_past && parse_target(source.sources.front())) {
      context.warnings.extend(Warning::downstream_other_seconds,
                              source.name.source + " is running now, and was not traced");
    } else {
      captures.emplace_back(source, duration, line, context.stop);
    }
  }
  for (DownstreamCapture& capture : captures) capture.start();

  JointCapture joint{record_own(place.await_start(context))};
  place.settle();
  for (DownstreamCapture& capture : captures) {
    try {
      joint.downstream.push_back(capture.finish());
    } catch (const std::exception& error) {
      context.warnings.extend(Warning::downstream_unreachable,
                              fmt::format("{}: {}", capture.name().source, error.what()));
    }
  }
  const std::string& file =
      own.front().save.empty() && target ? joint.own.all().front().lasting_file : own.front().save;
  if (!joint.downstream.empty() && !context.warnings.has(Warning::save_failed) && can_be_read_later(file))
    joint.is_saved_together = save_beside(file, joint.downstream, context.warnings);
  return joint;
}

}  // namespace longpole
