/** Every term that the pages use, with its explanation. */
export const terms = {
  Rank: "One process of the job, by its number in MPI_COMM_WORLD.",
  "Wall time":
    "From the return of MPI_Init to the start of MPI_Finalize, or to the last moment the rank was seen running.",
  Computing:
    "Time outside MPI. If the run was sampled, bars show separately the time that was blocked, queued for a CPU or taken by the profiler.",
  Blocked: "Time outside MPI in which a thread slept in a system call: for a file, a lock or a timer.",
  Idle: "Time in which a thread waited in OpenMP or another threading runtime for work, or for other threads.",
  Queued: "Time in which a thread was ready to run, but other threads or processes had the CPUs.",
  "Waiting for the GPU": "Time inside a GPU driver's library. This has not been tested on a device.",
  "Profiler overhead": "Time that the profiler's own code took inside the program.",
  Hotspot:
    "Where time is spent: a function of the program, including any unnamed code it calls, or a library function called from one line.",
  "Sampled time": "Time estimated from samples: summed over a rank's threads, then averaged over the ranks.",
  "Share of threads":
    "The share of the available time, which is the wall time of all working threads of all ranks together.",
  "Sampling error": "The standard error of the share. With 95% confidence, the true share is within twice this.",
  Total: "Time in a function and in all that it calls.",
  "In MPI": "Time in which any thread of the rank was in an MPI call: moving data and waiting.",
  "Moving data": "Time in MPI other than waiting: copying, sending and the library's own work.",
  Waiting: "The part of an MPI call spent waiting for another rank to reach its matching call.",
  "Waiting in a pair": "The time that one of two ranks waited for the other, over their messages in both directions.",
  "File I/O": "Time in MPI-IO calls.",
  Paused: "Time in which MPI_Pcontrol had switched recording off.",
  Estimated:
    "Waiting is estimated as the time beyond what similar calls usually take. Use --probe-waits or --trace to measure it.",
  Probed: "Waiting was measured by checking, before each call, whether the other rank was ready.",
  Traced: "Waiting is exact, from matching every message and collective in the trace.",
  "Parallel efficiency": "The share of all ranks' time spent computing: load balance times communication.",
  "Load balance": "The mean computing time of the ranks, divided by that of the busiest rank.",
  "Between hosts": "Load balance among the hosts. It is low when some hosts have more work than others.",
  "Within hosts": "Load balance among the ranks of a host. It is low when some of them have more work than others.",
  Communication:
    "The busiest rank's computing time, divided by the wall time. It is low when even that rank spends long in MPI.",
  Serialisation:
    "Communication efficiency on an infinitely fast network. It is low when ranks take turns waiting for each other.",
  Transfer:
    "The run time on an infinitely fast network, divided by the real one. It is low when a faster network would help.",
  "Thread efficiency": "The share of all threads' time outside MPI in which they had work to do.",
  "At stake": "The wall time that following the advice would save.",
  Outlier: "A rank whose computing time is far from that of most ranks.",
  "MPI share": "The share of the recorded time that a rank spent in MPI. Pauses do not count.",
  "Call site": "An MPI function at one line of the program.",
  "Call path": "The chain of functions that led to an MPI call.",
  Self: "Time in a function itself, without the functions that it called.",
  Focus: "Keeps only one function and what it calls, in every view and in the findings.",
  Hide: "Counts the time of a function or library as that of its callers.",
  Calls: "Calls that returned, summed over ranks.",
  "Time per rank": "Time in these calls, averaged over the ranks.",
  Share:
    "The share of the recorded time of all ranks together. When several threads are in MPI at once, that time is split among their calls.",
  Spread: "From the rank with the least time to the rank with the most; the dot is the mean.",
  Sent: "Bytes given to MPI in messages, summed over ranks.",
  Received: "Bytes that arrived in messages, summed over ranks.",
  Region: "A phase that the program names with rankscope_begin and rankscope_end.",
  Exclusive: "Time in a region but in none of the regions inside it.",
  Counter: "A total that the program keeps with rankscope_add, or one of the MPI library's own.",
  "Peak memory": "The most memory that the rank's process held.",
  "Message size": "Each bar holds the sizes above those of the bar before it, up to its label.",
  Communicator: "A group of ranks that communicate; those with the same members and origin count as one.",
  "Critical path": "The chain of work that sets the run time: only speeding this up shortens the run.",
  "Root cause": "The code whose lateness started a chain of waiting.",
  Culprit: "A rank that keeps the others from going on.",
  "Wait-for graph": "An arrow runs from ranks that cannot go on to the ranks that must act first.",
  "Speed-up": "Work done per second, relative to the run with the fewest ranks.",
  "Scaling efficiency": "The measured speed-up, divided by the ideal speed-up.",
  Excess: "How much longer this takes in the run with the most ranks than it would with perfect scaling.",
  Growth: "How this time changes with the number of ranks, as the power law that fits best.",
  "?": "A value that the profile does not hold.",
} as const;

export type TermName = keyof typeof terms;
