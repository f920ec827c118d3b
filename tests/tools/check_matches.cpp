// Matches the calls between some traces, and checks each match against the ids that the services logged: in
// Go with trace.Log, and in .NET as the last part of the path. A call is right if both requests have one id.
// It also checks that the first service's continued paths tile their requests. It prints the counts as JSON.
#include <fmt/format.h>

#include <exception>
#include <map>
#include <span>
#include <string>

#include "queries/downstream/call_following.h"

namespace longpole {
namespace {

struct IdReader final : RequestSink {
  struct Served {
    std::string id;
    std::vector<OutgoingCall> calls;
  };

  [[nodiscard]] bool wants_annotations() const override { return true; }
  void label_next(const RequestLabels& labels) override { url_path = labels.url_path; }
  bool offer(const Request& /*request*/) override { return true; }

  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override {
    const std::string id =
        annotations.empty() ? url_path.substr(url_path.rfind('/') + 1) : annotations.front().message;
    requests[request.id.to_string()] = {id, path.calls};
    not_tiled += path.tiles(request.start, request.end) ? 0 : 1;
  }

  StackTable stacks;
  std::string url_path;
  std::map<std::string, Served> requests;
  int not_tiled = 0;
};

void check(std::span<char*> files) {
  Warnings warnings;
  std::vector<Recordings> traces;
  std::vector<DownstreamRecordings> downstream;
  for (const char* file : files) {
    const Recordings& trace =
        traces.emplace_back(std::array{SourceOptions{file}}, "", CaptureContext{kNeverStop, warnings});
    if (traces.size() > 1) downstream.push_back({{file, file, &trace.traits()}, trace.all()});
  }
  const std::shared_ptr<const ServiceGraph> graph = match_calls(traces.front(), downstream, {}, warnings);
  if (!graph || graph->matcher().log_count() != files.size()) throw Error("a trace has no requests", "");
  std::vector<IdReader> readers(files.size());
  for (std::size_t log = 0; log < files.size(); ++log)
    following_calls(requests_in(traces[log], warnings), log == 0 ? graph : nullptr)({}, readers[log].stacks,
                                                                                    readers[log]);

  int calls = 0;
  int followed = 0;
  int wrong = 0;
  for (std::size_t log = 0; log < files.size(); ++log) {
    for (const auto& [name, request] : readers[log].requests) {
      for (const OutgoingCall& call : request.calls) {
        const CallMatch match = graph->matcher().match(log, call, false, readers[log].stacks);
        calls += match.is_covered ? 1 : 0;
        if (match.outcome != CallMatch::Outcome::matched) continue;
        const IncomingRequest& served = graph->matcher().log(match.log).requests[match.request];
        ++followed;
        wrong +=
            served.is_open || readers[match.log].requests[served.id.to_string()].id == request.id ? 0 : 1;
      }
    }
  }
  fmt::print("{{\"calls\":{},\"followed\":{},\"wrong\":{},\"not_tiled\":{}}}\n", calls, followed, wrong,
             readers.front().not_tiled);
}

}  // namespace
}  // namespace longpole

int main(int argc, char** argv) {
  try {
    if (argc < 3) throw std::runtime_error("usage: check_matches CALLER CALLEE...");
    longpole::check(std::span(argv, static_cast<std::size_t>(argc)).subspan(1));
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  return 2;
}
