/** Runs before each test file, so that its results depend neither on chance nor on who started it, and where. */
import fc from "fast-check";

fc.configureGlobal({ seed: 20270102, numRuns: 60 });

const ofTerminals = /^(CI|COLUMNS|LINES|FORCE_COLOR|NO_COLOR|LANGUAGE|PS1|ENV|TMUX|(WAYLAND_)?DISPLAY|SSH_CONNECTION)$/;
const ofJobs = /^(LD_PRELOAD|PYTHONPATH|MPI_LOCALNRANKS|(SLURM|PBS|LSB|FLUX|PMI|PMIX|OMPI|PRTE|HYDRA|UCX|CRAY)_.*)$/;
const ourSettings = /^RANKSCOPE_(?!TEST_|CACHE$|FUZZ_RUNS$|SAMPLES$)/;

for (const name of Object.keys(process.env)) {
  if ([ofTerminals, ofJobs, ourSettings].some((pattern) => pattern.test(name))) delete process.env[name];
}
