// Watches requests as they are traced, to tell whether samples would explain them better. Most lose their
// time in awaits, which need none.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "model/request.h"

namespace longpole::dotnet {

class SamplingNeeds final : public RequestSink {
 public:
  struct Found {
    bool has_computation = false;  // Time on a thread that no sample shows. It may have been spent blocked.
    bool has_blocking = false;  // Time behind a lock, the pool or another thread, or known to be off the CPU.
    std::vector<Request> slow;  // Some of the requests that were much slower than their endpoint's median.
  };

  // Everything but paths is passed on to `next`, which may be null.
  explicit SamplingNeeds(RequestSink* next = nullptr) : next_(next) {}

  // From this time on, the kernel samples the threads that run. kForever says that it does not.
  void set_cpu_sampled_from(Nanos time) { cpu_sampled_from_ = time; }
  // Earlier requests may be slow only because tracing has just been turned on.
  void ignore_before(Nanos time) { counts_from_ = time; }
  // What was found since the last call.
  Found take_found() { return std::exchange(found_, {}); }

  void set_origin(Nanos origin) override;
  void name_endpoint(EndpointId endpoint, std::string_view name) override;
  bool offer(const Request& request) override;
  void take(const Request& request, const Path& path, std::vector<Annotation> annotations) override;
  [[nodiscard]] Nanos overdue_after() const override {
    return next_ == nullptr ? kForever : next_->overdue_after();
  }
  void note_overdue(const Request& so_far) override { next_->note_overdue(so_far); }
  bool offer_partial(const Request& request) override;

 private:
  struct Recent {
    std::array<Nanos, 15> durations{};
    std::size_t count = 0;
    Nanos median = 0;
  };

  RequestSink* next_;
  std::vector<Recent> recent_;  // By endpoint.
  Found found_;
  Nanos cpu_sampled_from_ = kForever;
  Nanos counts_from_ = 0;
  Nanos next_walk_ = 0;
};

}  // namespace longpole::dotnet
