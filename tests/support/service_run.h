// A Go trace of requests one after another, each of which waits in main.query for a heavy-tailed time around
// 4 ms.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <random>
#include <string>

#include "support/text_trace.h"

namespace longpole {

struct ServiceRun {
  unsigned seed = 1;
  int requests = 400;
  double spacing = 200;  // In milliseconds, as are the rest.
  double query_factor = 1;
  std::function<double(int)> stall = [](int /*request*/) { return 0; };  // In main.query too.
  std::function<double(int)> audit = [](int /*request*/) { return 0; };  // In main.audit.
  std::string endpoint = "cart";
  int first = 1;  // The requests before it are left out.

  [[nodiscard]] std::string trace() const {
    std::mt19937 random(seed);
    std::lognormal_distribution<double> query(1.4, 0.4);
    std::string script;
    for (int request = 1; request <= requests; ++request) {
      const double took = query(random);
      if (request < first) continue;
      double now = request * spacing;
      script += fmt::format("{} 1 begin {} {} @ main.serve\n", now, request, endpoint);
      script += fmt::format("{} 1 block network @ main.serve main.query net.(*conn).Read\n", now);
      script += fmt::format("{} 0 wake 1\n", now += query_factor * took + stall(request));
      if (audit(request) > 0) {
        script += fmt::format("{} 1 block sleep @ main.serve main.audit time.Sleep\n", now);
        script += fmt::format("{} 0 wake 1\n", now += audit(request));
      }
      script += fmt::format("{} 1 sample @ main.serve main.render\n", now);
      script += fmt::format("{} 1 end {} @ main.serve\n", now + 0.01, request);
      script += fmt::format("{} 1 block network @ main.accept\n", now + 0.01);
      script += fmt::format("{} 0 wake 1\n", (request + 1) * spacing);
    }
    return encode_text_trace(script);
  }
};

}  // namespace longpole
