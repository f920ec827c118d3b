// Writes .NET traces, profiles and watch logs that differ along one axis only, for bench/growth.sh.
#include <fmt/format.h>

#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "support/dotnet_script.h"
#include "support/request_script.h"
#include "support/small_pprof.h"

namespace longpole {
namespace {

// No digits, which would be taken for an id in a path.
std::string spell(int number) {
  std::string word;
  for (int place = 0; place < 4; ++place, number /= 20) word += static_cast<char>('g' + number % 20);
  return word;
}

// A path of calls that spells out the number, innermost first.
std::vector<std::string> calls_for(int number, const std::string& package) {
  std::vector<std::string> calls{fmt::format("{}.Leaf{}", package, spell(number % 997))};
  for (int depth = 0; depth < 8; ++depth, number /= 6)
    calls.insert(calls.begin() + 1, fmt::format("{}.Step{}x{}", package, depth, number % 6));
  for (int depth = 0; depth < 16; ++depth) calls.push_back(fmt::format("{}.Layer{}", package, depth));
  return calls;
}

struct Service {
  int requests = 0;
  int awaits = 2;  // In each request.
  int endpoints = 1;
  int stacks = 1;
  int file = 0;
};

// One request in fifty is slow, so that there is a tail to explain.
std::string served_trace(const Service& service) {
  RequestScript script({.start = WallTime{(1'700'000'000 + 60 * Nanos{service.file}) * kSecond}});
  double now = 1000.0 * service.file;
  std::uint32_t task = 0;
  script.at(now, 1).sample("App.Main").collect("App.Main").restart();
  for (int number = 0; number < service.requests; ++number) {
    const auto request = static_cast<std::uint8_t>(1 + number % 250);
    const std::string stack = fmt::format("{}", fmt::join(calls_for(number % service.stacks, "App"), " "));
    script.at(now += 0.01, 1, request).serve("/" + spell(number % service.endpoints)).route("");
    for (int step = 0; step < service.awaits; ++step) {
      script.await(++task, stack);
      now += number % 53 == 0 && step == 0 ? 5 : 0.01;
      script.at(now, 1, request).woken_by(RequestScript::kSocketThread).resume(task);
    }
    script.sample(stack).stop().continuation_end(task);
  }
  return script.bytes();
}

// Each of the threads gets the lock from the one before it.
std::string contended_trace(int waiters) {
  constexpr std::uint64_t kFirstThread = 1000;
  RequestScript script;
  double now = 0;
  for (int round = 0; round < 200; ++round) {
    for (int waiter = 1; waiter <= waiters; ++waiter) {
      script.at(now += 0.001, kFirstThread + waiter, static_cast<std::uint8_t>(waiter));
      script.serve().contend(kFirstThread, "App.Serve");
    }
    for (int waiter = 1; waiter <= waiters; ++waiter) {
      script.at(now += 0.01, kFirstThread + waiter, static_cast<std::uint8_t>(waiter));
      script.acquire().sample("App.Update App.Serve").stop();
    }
  }
  return script.bytes();
}

// Each stack is four of thirty methods.
std::string allocating_trace(int samples, int stacks) {
  constexpr int kMethods = 30;
  const auto address_of = [](int method) { return DotnetScript::Address{0x100} * (1 + method); };
  DotnetScript script;
  std::map<DotnetScript::Address, std::string> methods;
  for (int method = 0; method < kMethods; ++method) methods[address_of(method)] = "App::Step" + spell(method);
  for (int sample = 0; sample < samples; ++sample) {
    DotnetScript::Stack stack;
    for (int rest = sample % stacks; stack.size() < 4; rest /= kMethods)
      stack.push_back(address_of(rest % kMethods));
    script.wait(kMillisecond);
    script.allocate(stack, 100'000);
    if (sample % 50 == 0) script.collect(stack, {});
  }
  script.rundown(methods);
  return script.bytes();
}

std::string profile_of(int stacks) {
  std::map<std::string, std::int64_t> samples;
  for (int number = 0; number < stacks; ++number) {
    const std::vector<std::string> calls = calls_for(number, "main");
    samples[fmt::format("{}", fmt::join(calls.rbegin(), calls.rend(), " "))] = 1 + number % 7;
  }
  return cpu_pprof(samples);
}

struct Watch {
  int collections = 0;
  int stacks = 1;
  int recursion = 0;
  int file = 0;
};

std::string log_of(const Watch& watch) {
  std::string log;
  for (int number = 0; number < watch.collections; ++number) {
    std::vector<std::string> calls = calls_for(number % watch.stacks, "main");
    calls.insert(calls.begin() + 1, watch.recursion, "main.recurse");
    const Nanos offset = (Nanos{watch.file} * watch.collections + number) * kSecond;
    log += fmt::format(
        R"({{"type":"gc","runtime":"go","time":"{}","offset_ns":{},"heap_bytes":{},"pause_ns":7000,)"
        R"("stack":[{{"function":"{}"}}]}})"
        "\n",
        format_rfc3339(WallTime{1'700'000'000 * kSecond + offset}), offset, 50'000'000 + number % 100 * 1000,
        fmt::join(calls, R"("},{"function":")"));
  }
  return log;
}

std::string input_for(const std::string& axis, int size, int file) {
  if (axis == "dotnet-bytes") return served_trace({.requests = 500, .awaits = size});
  if (axis == "dotnet-requests") return served_trace({.requests = size});
  if (axis == "dotnet-waiters") return contended_trace(size);
  if (axis == "dotnet-endpoints") return served_trace({.requests = 250 * size, .endpoints = size});
  if (axis == "dotnet-stacks") return served_trace({.requests = 5 * size, .stacks = size});
  if (axis == "dotnet-files") return served_trace({.requests = 200, .file = file});
  if (axis == "heap-bytes") return allocating_trace(size, 100);
  if (axis == "heap-stacks") return allocating_trace(10 * size, size);
  if (axis == "pprof-stacks") return profile_of(size);
  if (axis == "pprof-files") return profile_of(1000 + file % 10);
  if (axis == "log-bytes") return log_of({.collections = size});
  if (axis == "log-stacks") return log_of({.collections = size, .stacks = size});
  if (axis == "log-depth") return log_of({.collections = 100, .stacks = 10, .recursion = size});
  if (axis == "log-files") return log_of({.collections = 100, .file = file});
  throw std::invalid_argument("there is no axis called " + axis);
}

void write_file(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << bytes << std::flush;
}

void write_input(const std::string& axis, int size, const std::filesystem::path& path) {
  if (!axis.ends_with("-files")) return write_file(path, input_for(axis, size, 0));
  const std::string kind = axis.substr(0, axis.find('-'));
  std::filesystem::create_directories(path);
  for (int file = 0; file < size; ++file)
    write_file(path / fmt::format("{:04}.{}", file, kind == "dotnet" ? "nettrace" : kind),
               input_for(axis, size, file));
}

}  // namespace
}  // namespace longpole

int main(int count, char** words) {
  try {
    if (count != 4) throw std::invalid_argument("usage: scaled_files AXIS SIZE PATH");
    longpole::write_input(words[1], std::stoi(words[2]), words[3]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
