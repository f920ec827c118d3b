// Every threshold that decides which cause `latency` ranks first, and whether it calls that a finding.
// `make accuracy` measures the effect of a change.
//
// An endpoint's excess is how much longer its slow requests take than its typical ones, on average.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/time.h"

namespace longpole {

// Which requests are compared.

// With fewer, p99 is just the slowest request, so there is no verdict.
inline constexpr std::uint64_t kEnoughRequests = 100;

// A part of the requests, between two ranks that run from 0 to 1.
struct Band {
  double from = 0;
  double to = 0;
};

// The middle half is typical: it leaves out both early errors and the tail.
inline constexpr Band kTypicalBand{0.25, 0.75};
// The slowest 2% lie on both sides of p99.
inline constexpr std::uint64_t kTailPercent = 2;
// Fewer would let one request decide the mean.
inline constexpr std::uint64_t kLeastTail = 10;
// The tail is at most a fifth of the requests, so that it stays clear of the typical ones.
inline constexpr std::uint64_t kRequestsPerTailRequest = 5;

// A request over this many times p99 is scaled down to p99, so that one outlier cannot pose as the tail.
inline constexpr Nanos kP99sOfAnOutlier = 2;
// But a cause too rare to set p99 is real if it strikes this share of the requests, at this many separate
// times. Its requests then count in full.
inline constexpr double kRarestCause = 0.005;
inline constexpr double kLeastStrikes = 4;

// Durations may form two groups, as the hits and misses of a cache do. These bands stand for the groups, so
// the gap must lie between them. The slower one stops short of the tail.
inline constexpr Band kFasterBand{0.05, 0.25};
inline constexpr Band kSlowerBand{0.83, 0.93};
// A gap holds almost no requests: half the distance between the groups is crossed within this many percent.
inline constexpr std::size_t kWidestGap = 4;
// The slower group must be tight, against that distance. Otherwise it is only the slope of a long tail.
inline constexpr double kSpreadOfASpeed = 0.35;

// Which function a computation is blamed on.

// A function is usual if typical requests spend this share of their time under it. The search for a cause
// looks for the call where slow requests leave the usual functions.
inline constexpr double kUsualShare = 0.01;
// The search goes down to a callee that holds this share of its caller's excess. It passes through a
// library's frames readily, since the user cannot change them.
inline constexpr double kShareBelowLibrary = 0.25;
// Below a usual function, it follows an unusual callee on less evidence than a usual one.
inline constexpr double kShareOfUnusualCallee = 0.3;
inline constexpr double kShareOfUsualCallee = 0.5;
// An unusual function is already the answer, unless one callee has nearly all of its excess.
inline constexpr double kShareBelowUnusual = 0.8;
// Twice as many as are listed, since subtrees of one function are joined afterwards.
inline constexpr int kMaxSubtrees = 20;

// When a queue belongs to the cause that left it behind.

// In proportion to that cause. A cause much smaller than the queue did not make it, and a queue much smaller
// than the cause is like any other wait.
inline constexpr double kLargestBacklog = 2;
inline constexpr double kSmallestBacklog = 0.1;
// This much of the queue's time must fall in the requests that the cause held up.
inline constexpr double kLeastTogether = 0.75;

// Which causes are listed.

// More, or smaller ones, are noise that hides the first.
inline constexpr std::size_t kMaxCauses = 10;
inline constexpr double kLeastShare = 0.02;
// A cause with this share of the excess is plain to see, so it is not announced again as the next cause.
// A next cause must also be this large beside the excess.
inline constexpr double kShareOfAShownCause = 0.1;

// When the first cause is a finding.

// It must be large enough, and repeat often enough, to be worth acting on.
inline constexpr Nanos kLeastExcess = kMillisecond;
inline constexpr double kLeastOfMedian = 0.2;
inline constexpr double kLeastClearShare = 0.25;
inline constexpr std::uint64_t kLeastTailRequests = 3;
// Work is everyday if a typical request spends this share of the median on it too.
inline constexpr double kEverydayShare = 0.01;
// An operating system delays a thread now and then by a time slice, wherever it happens to be. So a shorter
// cause must be in named code that is not everyday, and be large beside the median.
inline constexpr Nanos kJitter = 5 * kMillisecond;
inline constexpr double kLeastOfMedianWithinJitter = 0.5;
// More of the everyday work is only the end of an even spread, unless it passes one of these. A spread is
// p75 - p50. The slowest 2% of a uniform, normal or exponential distribution lie 2 to 5.5 spreads above
// the median.
inline constexpr double kSpreadsOfASmoothTail = 6;
inline constexpr double kMediansOfASmoothTail = 2.5;
// Tracing that takes this share of a service's time or throughput can itself make requests queue for a
// thread. Such a wait is then no finding, unless one job is seen to hold the threads.
inline constexpr double kNoticeableTracingCost = 0.05;

// When a handler that rarely leaves its name is compared with the unnamed requests.

// It must have this share of their joint slowest 1%. Otherwise the unnamed requests would be explained
// under its name.
inline constexpr double kLeastShareOfPooledTail = 0.25;
// The unnamed requests must outnumber its own this many times, or its own are enough to compare.
inline constexpr std::uint64_t kUnnamedPerNamed = 3;
// If one in this many was named only by a sample or a preemption, most of its fast requests went unnamed.
inline constexpr std::uint64_t kNamedPerNamedByChance = 5;
// A handler may also block only when it is slow. It then has no tail of its own, with p99 under this many
// medians, and the unnamed requests outnumber it by the second figure.
inline constexpr Nanos kMediansOfAnOwnTail = 3;
inline constexpr std::uint64_t kUnnamedPerSlowOnly = 9;

}  // namespace longpole
