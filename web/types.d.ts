// The data that src/output/page writes into the page. Durations are in nanoseconds.

// What `latency --json` and `memory --json` print, as far as the page reads it.

interface Warning {
  code: string;
  message: string;
}

interface Percentiles {
  requests: number;
  p50_ns: number;
  p90_ns: number;
  p99_ns: number;
  max_ns: number;
}

interface Cause {
  kind: string;
  function: string;
  excess_ns: number;
  share: number;
  tail_requests: number;
  p99_without_ns: number;
  example: string;
}

interface SlowRequest {
  id: string;
  start_ns: number;
  duration_ns: number;
  parts: { duration_ns: number }[];
}

interface Endpoint extends Percentiles {
  name: string;
  verdict: "cause_found" | "no_clear_cause" | "too_few_requests";
  excess_ns: number;
  tail_size: number;
  causes: Cause[];
  unfinished?: { count: number; oldest_ns: number; queued: boolean; causes: Cause[] };
  next_cause?: { excess_ns: number };
  typical: { mean_ns: number; share: number }[];
  slowest: SlowRequest[];
}

interface Finding {
  basis: "unfinished" | "overload" | "tail" | "typical";
  text: string;
  next: string;
}

interface Latency {
  finding: Finding;
  recorded_ns: number;
  partial_requests: number;
  tracing?: { throughout: boolean; windows: { start_ns: number; duration_ns: number }[] };
  endpoints: Endpoint[];
  warnings: Warning[];
}

interface HeapStep {
  start_ns: number;
  duration_ns: number;
  collections: number;
  min_bytes: number;
  max_bytes: number;
  heap_bytes: number;
}

interface BytesRow {
  function: string;
  bytes: number;
  share: number;
  samples: number;
  types: string[];
}

interface TriggerRow {
  function: string;
  reason: string;
  count: number;
  share: number;
  pause_ns: number;
}

interface ProcessMemory {
  rss_bytes?: number;
  runtime_bytes?: number;
  limit_bytes?: number;
  parts: { name: string; bytes: number; growth_bytes_per_s: number }[];
}

interface HolderRow {
  name: string;
  bytes: number;
  share: number;
  objects: number;
  growth_bytes?: number;
  types: string[];
  path: string[];
}

interface MemoryReport {
  finding: { basis: string; text: string; next: string };
  process?: ProcessMemory;
  goroutines?: { count: number; gained: number; wait_on: string; created_by: string }[];
  holders?: HolderRow[];
  heap_graph?: { bytes: number; partial: boolean };
  start?: string;
  since_ns: number;
  duration_ns: number;
  collections: number;
  pause_ns: number;
  longest_pause_ns: number;
  allocated_bytes: number;
  allocated_is_lower_bound: boolean;
  heap_growth_bytes_per_s: number;
  heap: HeapStep[];
  heap_jump?: {
    since_ns: number;
    until_ns: number;
    bytes: number;
    suspects: { bytes: number; share: number; sampled: boolean }[];
  };
  gc_triggers: TriggerRow[];
  allocations: BytesRow[];
  retained: BytesRow[];
  profile_window_ns?: number;
  retained_is_growth?: boolean;
  in_use_bytes?: number;
  in_use?: BytesRow[];
  warnings: Warning[];
}

// What the page adds. A stack is the number of its innermost frame, and zero is none.

/** The owner rises from 0, the runtime, through the standard library and a dependency to 3, the user. */
type FunctionEntry = [name: string, shortName: string, owner: number];
type FrameEntry = [caller: number, func: number, file: number, line: number];

interface Blame {
  headline: string;
  location: string;
  /** The user's frames from the handler down, on one line. */
  path?: string;
}

interface Chain extends Blame {
  kind: string;
  /** The kind in words. Unlike `kind`, it tells a WaitGroup from a lock. */
  state: string;
  blamed: number;
  /** The index of the link whose stack explains the chain. */
  site: number;
  links: [sentence: string, stack: number][];
}

type FunctionFigures = [func: number, flat: number, cum: number];

interface Flame {
  type: string;
  unit: string;
  total: number;
  /** For a profile: the sum of its absolute values, since the total of a change can be near zero. */
  magnitude?: number;
  least_share: number;
  /** Callers come before their callees. */
  nodes: [depth: number, func: number, value: number][];
  /** Set if frames are left out: the heaviest functions' exact figures, and the largest of any other. */
  functions?: FunctionFigures[];
  largest_unlisted?: number;
  top?: FunctionFigures[];
  /** Whether its figures are those of the `memory` command, and not of `profile`. */
  is_of_memory?: boolean;
  /** Functions by the stacks blamed on them, which includes their runtime and library calls. */
  blamed?: FunctionFigures[];
  warnings?: Warning[];
}

/** One per endpoint of `latency`. An endpoint that there was no room for has only the first three fields. */
type CauseWords = Blame & { backlog: string; chain?: number };

interface EndpointExtras {
  short_name: string;
  verdict: string;
  brief: string;
  baseline?: string;
  replicas?: string[];
  two_speeds?: Blame & { lead: string };
  next_cause?: Blame;
  typical_parts?: Blame[];
  causes?: CauseWords[];
  unfinished?: { words: string; causes: CauseWords[] };
  slowest?: Blame[][];
  histogram?: [from: number, until: number, count: number][];
  dots?: [start: number, duration: number][];
  /** Mean time per request, indexed by kind. */
  typical?: number[];
  slow?: number[];
  examples?: (string | null)[];
  typical_request?: string | null;
  flames?: Flame[];
}

interface Actor {
  part: "request" | "child" | "outsider" | "others" | "callee";
  /** For a callee: its service, and for its request, the endpoint. */
  service?: string;
  endpoint?: string;
  goroutine?: string;
  parent: number;
  name: number;
  intervals: [
    start: number,
    duration: number,
    kind: number,
    stack: number,
    awaitsOther: number,
    state?: string,
  ][];
}

/** The times in its lists count from the request's start. */
interface Timeline {
  id: string;
  endpoint: number;
  start_ns: number;
  duration_ns: number;
  /** Where its recording begins, when several are laid end to end. */
  shift_ns: number;
  featured: boolean;
  unfinished: boolean;
  simplified: boolean;
  actors_left_out: number;
  parts: [chain: number, start: number, time: number, typical: number][];
  path: [start: number, duration: number, chain: number, actor: number][];
  actors: Actor[];
  arrows: [time: number, from: number, to: number, isWakeUp: number][];
  pauses: [start: number, duration: number, reason: string, stack: number, kind: string][];
  annotations: [
    start: number,
    duration: number,
    type: string,
    goroutine: string,
    name: string,
    message: string,
  ][];
}

interface Site {
  stack: number;
  blamed: number;
  surroundings: string;
}

/** Each list of sites goes with the report's list of the same name. */
interface Memory {
  report: MemoryReport;
  gc_triggers: Site[];
  allocations: Site[];
  retained: Site[];
  jump_suspects: Site[];
  in_use?: Site[];
  goroutines: Site[];
  /** The user's frames of the finding's stack, on one line. */
  calls: string;
  /** For each of the process's parts. */
  part_words: string[];
  rows_left_out: number;
  followed_objects: boolean;
  is_growing: boolean;
  has_many_heaps: boolean;
  replicas: string[];
  types: [name: string, bytes: number][];
  triggers_by_step: [
    stack: number,
    blamed: number,
    reason: string,
    count: number,
    pause: number,
    rise: number,
  ][][];
}

interface Snapshot {
  file: string;
  host: string;
  target: string;
  time: string;
  trigger: string;
  reason: string;
  answer: string;
  request?: { endpoint: string; id?: string; duration_ns: number; still_running: boolean };
  heap_growth: [func: string, bytes: number][];
  warnings: Warning[];
}

interface PageData {
  source: string;
  description: string;
  runtime?: string;
  /** The source and flags for a follow-up command. `arguments` is empty if the recording was not kept. */
  arguments: string;
  flags: string;
  runtimes: RuntimeWords[];
  kinds: [name: string, words: string][];
  snapshots: Snapshot[];
  latency?: Latency;
  no_latency?: [cause: string, nextStep: string];
  can_explain?: boolean;
  /** The index of the endpoint that the finding is about. */
  finding_endpoint?: number;
  /** What cannot be seen of requests that began before the trace, if anything. */
  earlier_requests?: string;
  tracing?: string;
  machine?: string;
  downstream?: string;
  downstream_flags?: string;
  endpoints?: EndpointExtras[];
  requests?: Timeline[];
  recordings?: number[];
  collections?: [start: number, duration: number, pause: number][];
  memory?: Memory;
  heap_profile?: Memory;
  profiles: Flame[];
  files: string[];
  functions: FunctionEntry[];
  frames: FrameEntry[];
  chains: Chain[];
  warnings: Warning[];
}

// Types that only the page's script uses.

type Child = Node | string | false | null | undefined | Child[];

interface Address {
  view: string;
  subject: string;
  settings: URLSearchParams;
}

interface View {
  title: string;
  content: Child;
  /** What the view shows, as Markdown for a ticket. */
  markdown: () => string;
}

/** A runtime's own words, from its RuntimeTraits. */
interface RuntimeWords {
  name: string;
  label: string;
  target: string;
  timeline_row: string;
  async_wait: string;
  leaks_file: string;
  has_allocation_samples: boolean;
}
