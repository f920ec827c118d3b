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

// With fewer requests, p99 is just the slowest one, so there is no verdict.
inline constexpr std::uint64_t kEnoughRequests = 100;

// A range of the requests sorted by duration, between two ranks that run from 0 to 1.
struct Band {
  double from = 0;
  double to = 0;
};

// The middle half is typical: it leaves out both early errors and the tail.
inline constexpr Band kTypicalBand{0.25, 0.75};
// The tail is the slowest 2% of requests, which lie on both sides of p99.
inline constexpr std::uint64_t kTailPercent = 2;
// With a smaller tail, one request could decide its mean.
inline constexpr std::uint64_t kLeastTail = 10;
// The tail is at most a fifth of the requests, so that it stays clear of the typical ones.
inline constexpr std::uint64_t kRequestsPerTailRequest = 5;

// Requests slower than p99 are scaled down to p99, so that one outlier cannot dominate the tail. A request
// over this many times p99 is an outlier.
inline constexpr Nanos kP99sOfAnOutlier = 2;
// But a cause in under 1% of requests may not move p99 at all. So if outliers make up this share of the
// requests, and occur at this many separate times, the ceiling rises from p99 to their duration.
inline constexpr double kRarestCause = 0.005;
inline constexpr double kLeastStrikes = 4;

// Durations may form two groups, as the hits and misses of a cache do. These bands represent the groups,
// so the gap must lie between them: the slower group holds 17 to 75% of the requests. The slower band
// stops short of the tail.
inline constexpr Band kFasterBand{0.05, 0.25};
inline constexpr Band kSlowerBand{0.83, 0.93};
// A gap holds almost no requests: half the distance between the groups must lie within this many percentiles.
inline constexpr std::size_t kWidestGap = 4;
// The slower band may spread over only this share of that distance. More is just the slope of a long tail.
inline constexpr double kSpreadOfASpeed = 0.35;

// Which function is blamed.

// A function is usual if typical requests spend this share of their time under it. The search for a cause
// looks for the call where slow requests leave the usual functions.
inline constexpr double kUsualShare = 0.01;
// The search goes down to a callee that holds this share of its caller's excess. It passes through a
// library's frames readily, since the user cannot change them.
inline constexpr double kShareBelowLibrary = 0.25;
// Below a usual function, the search needs a smaller share to follow an unusual callee than a usual one.
inline constexpr double kShareOfUnusualCallee = 0.3;
inline constexpr double kShareOfUsualCallee = 0.5;
// An unusual function is already the answer, unless one callee has nearly all of its excess.
inline constexpr double kShareBelowUnusual = 0.8;
// Each wait under a usual function is a cause of its own, down to this share.
inline constexpr double kShareOfASeparateWait = 0.05;
// But several callees that are each called this often are parts of one loop, unless one has this share.
inline constexpr double kCallsOfALoop = 4;
inline constexpr double kShareInALoop = 0.7;
// This is three times kMaxCauses, since subtrees that blame the same function are merged afterwards.
inline constexpr int kMaxSubtrees = 30;

// Whether a shared function is slow for its other callers too.

// Another caller's request is slow there if it takes this share of the time in question. If that time is
// only the tail's, it needs this share of the excess, on top of its own median.
inline constexpr double kSlowLikeAlways = 0.5;
inline constexpr double kSlowLikeTail = 0.33;
// That must happen at least this often, compared with the caller in question.
inline constexpr double kRateOfSlowToo = 0.25;
// A caller is cleared only if it should have had this many slow requests.
inline constexpr double kLeastExpectedSlow = 3;
// Calls that take less are alike because all are fast, and the caller's name says more.
inline constexpr double kLeastSharedSlowness = 25 * kMillisecond;
inline constexpr double kLeastSharedTail = 5 * kMillisecond;

// A function is blamed for pauses or for waits for a CPU if it brought about this share of them. Threads that
// block are seen only while they are sampled, and are never healthy, so they need less.
inline constexpr double kShareOfACulprit = 0.5;
inline constexpr double kShareOfABlocker = 0.2;

// When a queue belongs to the cause that left it behind.

// The queue's excess, as a multiple of the cause's, must lie between these. A cause much smaller than the
// queue did not create it, and a queue much smaller than the cause is an ordinary wait.
inline constexpr double kLargestBacklog = 2;
inline constexpr double kSmallestBacklog = 0.1;
// This share of the queue's time must fall in the requests that the cause held up.
inline constexpr double kLeastTogether = 0.75;

// A pool's queue has no such limits, since a job that keeps most of the connections leaves the requests to
// wait for each other. The job needs this share of the waiting, and must hold this many times as long.
inline constexpr double kLeastShareOfAPool = 0.15;
inline constexpr double kTimesAsLongAHold = 4;

// Preemption inside a long computation belongs to it, up to this many times the computation's own excess.
// Past that, the host is the larger fault.
inline constexpr double kMostStretching = 3;

// In a short trace, most stops may come before a quota's rhythm shows. Up to this many times the throttling,
// they count as throttling too.
inline constexpr double kMostUnexplainedStops = 4;

// How a cause is told.

// A second sort of wait is named beside the first if it has this share of the cause.
inline constexpr double kShareOfASecondWait = 0.15;
// A computation is said to allocate heavily if collections that it sets off make up this share of the cause.
inline constexpr double kShareOfCollections = 0.03;
// With this many calls per request, their number is the point, if it explains half of the cause.
inline constexpr double kManyCalls = 5;

// Which causes are listed.

// Further causes, or those with a smaller share of the excess, are noise that distracts from the first.
inline constexpr std::size_t kMaxCauses = 10;
inline constexpr double kLeastShare = 0.02;
// A cause with this share of the excess is already visible, so it is not repeated as the next cause. A next
// cause must itself be at least this share of the endpoint's excess.
inline constexpr double kShareOfAShownCause = 0.1;

// When the first cause is a finding.

// The cause must be large enough, and recur often enough, to be worth acting on. It needs this much time,
// this share of the median, this share of the endpoint's excess, and this many slow requests.
inline constexpr Nanos kLeastExcess = kMillisecond;
inline constexpr double kLeastOfMedian = 0.2;
inline constexpr double kLeastClearShare = 0.25;
inline constexpr std::uint64_t kLeastTailRequests = 3;
// Work is everyday if a typical request also spends this share of the median duration on it.
inline constexpr double kEverydayShare = 0.01;
// The operating system sometimes delays a thread by a time slice, wherever the thread happens to be. To be
// told from such jitter, a cause under kJitter must cost this share of the median, and be in named code that
// is not everyday. It cannot be a wait for a CPU.
inline constexpr Nanos kJitter = 5 * kMillisecond;
inline constexpr double kLeastOfMedianWithinJitter = 0.5;
// Healthy services have a smooth spread of durations, whose slow end just does more of the everyday work. So
// such work is a finding only if its excess reaches this many spreads (p75 - p50) or this many medians. The
// slowest 2% of a uniform, normal or exponential distribution lie 2 to 5.5 spreads above the median.
inline constexpr double kSpreadsOfASmoothTail = 6;
inline constexpr double kMediansOfASmoothTail = 2.5;
// Tracing that takes this share of a service's time or throughput can itself make requests queue for a
// thread: in .NET each await walks the stack three times, which can double the CPU use of a service with deep
// awaits. Such a wait is then not a finding, unless one job is seen to hold the threads.
inline constexpr double kNoticeableTracingCost = 0.05;

// What the finding is about.

// A tail is trifling if another endpoint's typical request takes this many times its excess. A tail of the
// size that a busy host adds by itself gives way sooner.
inline constexpr Nanos kTimesATriflingTail = 10;
inline constexpr Nanos kHostNoise = 25 * kMillisecond;
inline constexpr Nanos kTimesANoisyTail = 3;
// A part of a typical request is worth a remark of its own from this size, once this many requests show it.
inline constexpr Nanos kLeastCostlyPart = 10 * kMillisecond;
inline constexpr std::uint64_t kFewestForACostlyPart = 5;
// A second part with this share of the first one's size is as much the answer.
inline constexpr double kShareOfARival = 0.6;
// With fewer requests, an endpoint is called the slowest only if none has more.
inline constexpr std::uint64_t kFewestForATypicalOne = 10;

// When unfinished requests are stuck.

// One must have been open for half of the trace, within these bounds.
inline constexpr Nanos kYoungestStuck = 300 * kMillisecond;
inline constexpr Nanos kOldEnoughToBeStuck = kSecond;
// It must also be older than its endpoint's finished requests get: twice their p99, or failing that, both
// their longest and ten times their median.
inline constexpr Nanos kP99sOfAStuckRequest = 2;
inline constexpr Nanos kMediansOfAStuckRequest = 10;
// Fewer than this many may just be long ones. They need twice the longest that finished. If none did, and
// they wait for no holder, they need this long or nearly the whole trace.
inline constexpr std::uint64_t kFewStuck = 3;
inline constexpr Nanos kLoneStuck = 5 * kSecond;
// Healthy long polls wait for events too. Such waits are stuck if this many of the endpoint's other requests
// were quick, or if this many have come throughout the trace, and twice as many as have left.
inline constexpr std::uint64_t kQuickPeers = 10;
inline constexpr std::uint64_t kPileOfWaiters = 10;
// An endpoint whose time goes to waiting for events is a long poll if its p90 is this long and its name says
// so. With another name it may be one from twice that.
inline constexpr Nanos kShortestLongPoll = 500 * kMillisecond;

// When a service is overloaded.

// The number of requests in flight must grow for this long and this share of the trace, by this many and by
// this share of those that arrive.
inline constexpr Nanos kShortestOverload = kSecond;
inline constexpr double kShareOfTraceOverloaded = 0.3;
inline constexpr double kLeastGrowth = 20;
inline constexpr double kLeastShareLeftOver = 0.05;
// Each half of that time must have this share of the growth, unlike after one burst.
inline constexpr double kShareOfGrowthInAHalf = 0.15;
// Those that finish must have taken this share of the time that the queue would cost them. Otherwise they
// pass it by, and the others are stuck.
inline constexpr double kShareOfQueueTime = 0.25;

// When a handler whose requests are rarely named is compared with the unnamed requests.

// The handler must have this share of the slowest 1% of both together. Otherwise the unnamed requests' tail
// would be reported under its name.
inline constexpr double kLeastShareOfPooledTail = 0.25;
// The unnamed requests must outnumber the handler's by this factor. Otherwise it has enough of its own.
inline constexpr std::uint64_t kUnnamedPerNamed = 3;
// If one in this many of its requests was named only by a sample or a preemption, most of its fast
// requests went unnamed.
inline constexpr std::uint64_t kNamedPerNamedByChance = 5;
// A handler may also block only when it is slow, which puts its median above the unnamed requests' p90. If it
// has kEnoughRequests, it must also have no tail of its own (p99 under this many medians), and the unnamed
// requests must outnumber it by kUnnamedPerSlowOnly.
inline constexpr Nanos kMediansOfAnOwnTail = 3;
inline constexpr std::uint64_t kUnnamedPerSlowOnly = 9;

// Across a call into another service.

// A holder's call is followed if those who wait lose this many times what the holder usually takes.
inline constexpr double kTimesAUsualCall = 3;
// A cause also gets the calls that could not be followed, if it has this much of the excess in those that
// were.
inline constexpr double kShareOfFollowedCalls = 0.75;
// With less of the excess in followed calls, they are too few to stand for the others.
inline constexpr double kLeastFollowedShare = 0.15;

}  // namespace longpole
