// A third runtime, as small as one can be. Its traces are text:
//
//   toy trace
//   request ENDPOINT START_MS
//   KIND MS OUTER_FUNCTION;INNER_FUNCTION     one line for each step of that request, in order
#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "io/read_to_end.h"
#include "paths/segment_builder.h"
#include "runtimes/registry.h"

namespace longpole::toy {
namespace {

constexpr std::string_view kFirstLine = "toy trace\n";
constexpr std::size_t kLargestTrace = std::size_t{1} << 20;

constexpr RuntimeTraits kTraits{.name = "toy", .label = "Toy", .trace_extension = ".toy", .actor = "fiber"};

struct ToyRequest {
  Request request;
  std::vector<SegmentBuilder::Stretch> steps;
};

StackId intern_stack(const std::string& functions, StackTable& stacks) {
  std::istringstream names(functions);
  StackId stack = StackId::none;
  for (std::string name; std::getline(names, name, ';');)
    stack = stacks.intern({stack, stacks.intern_function(name, "", Owner::user)});
  return stack;
}

EndpointId endpoint_named(const std::string& name, RequestCatalog& catalog, RequestSink& sink) {
  const auto id = id_at<EndpointId>(std::ranges::find(catalog.endpoints, name, &Endpoint::name) -
                                    catalog.endpoints.begin());
  if (index_of(id) < catalog.endpoints.size()) return id;
  catalog.endpoints.push_back({name, true});
  sink.name_endpoint(id, name);
  return id;
}

std::vector<ToyRequest> parse_requests(std::string_view trace, const Sinks::Slot<RequestSink>& to,
                                       RequestCatalog& catalog) {
  std::istringstream words(std::string(trace.substr(kFirstLine.size())));
  std::vector<ToyRequest> requests;
  for (std::string first, second, third; words >> first >> second >> third;) {
    if (first == "request") {
      const Nanos start = std::stoll(third) * kMillisecond;
      requests.push_back({{endpoint_named(second, catalog, to.sink), {requests.size() + 1}, start, start}});
      continue;
    }
    const auto* kind = std::ranges::find(kKinds, first, &KindTraits::name);
    if (kind == kKinds.end() || requests.empty())
      throw Error("a toy trace cannot have " + first + " there", "Mend it.");
    Request& request = requests.back().request;
    const Nanos start = std::exchange(request.end, request.end + std::stoll(second) * kMillisecond);
    requests.back().steps.push_back({start,
                                     request.end,
                                     {.kind = kind->kind, .stack = intern_stack(third, to.stacks)},
                                     ActorId{request.id.subject}});
  }
  return requests;
}

struct NoHogs final : CpuHogs {
  [[nodiscard]] std::optional<Hog> hog(Nanos /*start*/, Nanos /*end*/) const override { return std::nullopt; }
};

void walk(const ToyRequest& toy, StackTable& stacks, RequestSink& sink) {
  const Pauses pauses;
  const NoHogs hogs;
  const Stops stops({}, stacks, hogs);
  SegmentBuilder builder(stops, pauses, hogs);
  builder.begin(toy.request.end);
  for (auto step = toy.steps.rbegin(); step != toy.steps.rend(); ++step)
    builder.add(SegmentBuilder::kNoScope, *step,
                [](const Link& link, std::vector<Link>& chain) { chain.push_back(link); });
  sink.take(toy.request, builder.finish(), {});
}

class ToyRuntime final : public Runtime {
 public:
  ToyRuntime() noexcept : Runtime(kTraits) {}

  [[nodiscard]] std::optional<FileType> recognize(Bytes start) const override {
    if (!as_text(start).starts_with(kFirstLine)) return std::nullopt;
    return FileType{Format::trace, "a toy trace"};
  }

  Reading read(Input& input, const Sinks& sinks) const override {
    const std::vector<std::uint8_t> trace = read_to_end(input, kLargestTrace, input.name(), "a toy trace");
    input.keep();
    Reading reading;
    if (sinks.memory) sinks.memory->sink.begin(kTraits, std::nullopt);
    if (!sinks.requests) return reading;
    for (const ToyRequest& toy : parse_requests(as_text(trace), *sinks.requests, reading.catalog)) {
      reading.extent.duration = std::max(reading.extent.duration, toy.request.end);
      if (sinks.requests->sink.offer(toy.request)) walk(toy, sinks.requests->stacks, sinks.requests->sink);
    }
    return reading;
  }
};

const ToyRuntime kRuntime;
const RuntimeRegistration kRegistration(kRuntime);

}  // namespace
}  // namespace longpole::toy
