/* Patterns whose arguments, callers and order never settle. Part of patterns.c.
 *
 * Both ranks draw the same random numbers, and so do both batches of a pair. */
static uint64_t seed;

static unsigned draw(unsigned choices) {
  seed = seed * 6364136223846793005ull + 1442695040888963407ull;
  return (seed >> 32) * choices >> 32;
}

/* A new size in each message. */
static void sizes(void) { loop_back(1 + draw(100), MPI_DOUBLE, MPI_COMM_WORLD); }

static void types(void) {
  MPI_Datatype choices[] = {MPI_CHAR, MPI_INT, MPI_DOUBLE, MPI_SHORT};
  loop_back(1 + draw(23), choices[draw(4)], MPI_COMM_WORLD);
}

/* Each step has another set of neighbours. With two ranks, communicators have to stand in for some of them. */
static void neighbours(void) {
  int posted = 0;
  for (int i = 0; i < 6; i++) {
    int peer = draw(2) ? me : other, count = 1 + draw(30);
    MPI_Comm comm = copies[draw(4)];
    use.Irecv(target + 32 * i, 32, MPI_DOUBLE, peer, i, comm, &requests[posted++]);
    use.Isend(source, count, MPI_DOUBLE, peer, i, comm, &requests[posted++]);
  }
  use.Waitall(posted, requests, MPI_STATUSES_IGNORE);
}

static void shuffled(void) {
  post(8, me);
  for (int left = 16; left > 0; left--) {
    MPI_Request *chosen = &requests[draw(left)];
    use.Wait(chosen, MPI_STATUS_IGNORE);
    *chosen = requests[left - 1];
  }
}

/* Eight receives are always pending, and a message comes for any of them. */
static void server(void) {
  static MPI_Request pending[8];
  int index;
  for (int i = 0; i < 8; i++) use.Irecv(target + 32 * i, 32, MPI_DOUBLE, me, i, MPI_COMM_WORLD, &pending[i]);
  for (int served = 0; served < 32; served++) {
    use.Send(source, 1 + draw(30), MPI_DOUBLE, me, served < 24 ? draw(8) : served - 24, MPI_COMM_WORLD);
    use.Waitany(8, pending, &index, MPI_STATUS_IGNORE);
    if (served < 24) use.Irecv(target + 32 * index, 32, MPI_DOUBLE, me, index, MPI_COMM_WORLD, &pending[index]);
  }
}

/* One helper with 30 callers. */
APART static void exchanging(unsigned digits) {
  self();
  __asm__ volatile("" ::"r"(digits) : "memory");
}
LEVEL(library, exchanging)
LEVEL(solver, library)
static void callers(void) { solver(draw(30)); }

static void wildcards(void) {
  use.Irecv(target, 32, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests);
  use.Send(source, 1 + draw(30), MPI_DOUBLE, me, draw(1000), MPI_COMM_WORLD);
  use.Wait(requests, MPI_STATUS_IGNORE);
}

/* The receiver asks for the size of each message first. */
static void probing(void) {
  MPI_Status status;
  int found, count = 1 + draw(30);
  use.Isend(source, count, MPI_DOUBLE, me, draw(1000), MPI_COMM_WORLD, requests);
  use.Iprobe(me, MPI_ANY_TAG, MPI_COMM_WORLD, &found, &status);
  use.Recv(target, count, MPI_DOUBLE, me, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  use.Wait(requests, MPI_STATUS_IGNORE);
}

static void reductions(void) { use.Allreduce(source, target, 1 + draw(30), MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF); }

static void subsets(void) { loop_back(1, MPI_DOUBLE, copies[draw(100)]); }

static const pattern irregular[] = {PATTERN(sizes, 3, 1500),
                                    PATTERN(types, 3, 1500),
                                    PATTERN(neighbours, 13, 300),
                                    PATTERN(shuffled, 32, 150),
                                    PATTERN(server, 96, 50),
                                    PATTERN(callers, 3, 1500),
                                    PATTERN(wildcards, 3, 1500),
                                    PATTERN(probing, 4, 1000),
                                    PATTERN(reductions, 1, 4000),
                                    PATTERN(subsets, 3, 1500),
                                    {0}};
