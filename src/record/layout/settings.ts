/** The environment variables by which a launch tells the probe what to do. The probe reads no others of ours. */
export const probeVariables = {
  /** Absolute path of the run folder. Without it or `site` the probe steps aside. */
  output: "RANKSCOPE_OUTPUT",
  /** Absolute path of the folder in which a site keeps a run folder for each user. `output` overrides it. */
  site: "RANKSCOPE_SITE",
  /** Any value keeps a job out of the site's folder. */
  optOut: "RANKSCOPE_OPT_OUT",
  /** The probe itself sets this in Hydra's mpiexec, to tell the ranks of one launch from those of another. */
  launch: "RANKSCOPE_LAUNCH",
  /** `always` or `never`. By default counters are staged in host memory where the folder cannot safely be mapped. */
  stage: "RANKSCOPE_STAGE",
  /** Names of functions, as in C, joined by commas. A name stands for its large-count form too. */
  exclude: "RANKSCOPE_EXCLUDE",
  /** Replaces the limits on call paths, counters and communicators. */
  limit: "RANKSCOPE_LIMIT",
  /** These three are on when set to 1. */
  probeWaits: "RANKSCOPE_PROBE_WAITS",
  paused: "RANKSCOPE_PAUSED",
  trace: "RANKSCOPE_TRACE",
  /** 0 turns sampling off. */
  sampling: "RANKSCOPE_SAMPLING",
  /** Samples of a thread in each second of its CPU time. */
  samplingRate: "RANKSCOPE_SAMPLING_RATE",
  /** With 0, the probe offers no tool to Kokkos and NVTX. */
  annotations: "RANKSCOPE_ANNOTATIONS",
  /** `monotonic` uses the system's clock even where the cycle counter is trusted. */
  clock: "RANKSCOPE_CLOCK",
  /** Bytes of trace for each rank. */
  traceLimit: "RANKSCOPE_TRACE_LIMIT",
  /** Names of MPI_T performance variables, joined by commas. */
  pvars: "RANKSCOPE_PVARS",
} as const;
