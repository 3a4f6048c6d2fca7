/* Irregular patterns that were written after the probe had been tuned. Keep it so: do not tune to these. */

/* Pieces of a random size, whose requests end in pairs from the back. */
static void pairs(void) {
  for (int i = 0; i < 4; i++) {
    use.Isend(source, 1 + draw(60), MPI_FLOAT, me, i, MPI_COMM_WORLD, &requests[2 * i]);
    use.Irecv(target + 64 * i, 64, MPI_FLOAT, me, i, MPI_COMM_WORLD, &requests[2 * i + 1]);
  }
  for (int i = 3; i >= 0; i--) use.Waitall(2, requests + 2 * i, MPI_STATUSES_IGNORE);
}

static void shifts(void) {
  use.Sendrecv(source, draw(40), MPI_INT, other, 0, target, 40, MPI_INT, other, 0, copies[draw(8)], MPI_STATUS_IGNORE);
}

/* The edge of a grid has no neighbour. */
static void edges(void) {
  int peer = draw(4) ? me : MPI_PROC_NULL;
  use.Irecv(target, 16, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, requests);
  use.Send(source, 1 + draw(16), MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
  use.Wait(requests, MPI_STATUS_IGNORE);
}

static void recursion(void) { descend(draw(12)); }

/* Five polls find nothing, at any point among the messages. */
static void sparse(void) {
  int before = draw(6);
  for (int i = 0; i < before; i++) poll();
  sizes();
  for (int i = before; i < 5; i++) poll();
}

static void scattered(void) {
  int count = 1 + draw(8), peer = draw(2);
  use.Put(source, count, MPI_DOUBLE, peer, 0, count, MPI_DOUBLE, window);
  use.Win_flush(peer, window);
}

static void collectives(void) {
  int count = 1 + draw(8), counts[] = {count, count}, places[] = {0, 8};
  if (draw(2)) use.Allreduce(source, target, count, MPI_DOUBLE, MPI_MAX, copies[draw(3)]);
  else use.Alltoallv(source, counts, places, MPI_DOUBLE, target, counts, places, MPI_DOUBLE, copies[draw(3)]);
}

/* A queue of up to 16 messages, which are taken from any source in the order of their arrival. */
static void mailbox(void) {
  int first = 1 + draw(15), lengths[] = {first, 16 - first};
  for (int part = 0; part < 2; part++) {
    for (int i = 0; i < lengths[part]; i++) use.Isend(source, draw(25), MPI_LONG, me, i, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < lengths[part]; i++)
      use.Recv(target, 25, MPI_LONG, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    use.Waitall(lengths[part], requests, MPI_STATUSES_IGNORE);
  }
}

static const pattern untuned[] = {PATTERN(pairs, 12, 300),      PATTERN(shifts, 1, 1500),      PATTERN(edges, 3, 1500),
                                  PATTERN(recursion, 3, 1500),  PATTERN(sparse, 8, 500),       PATTERN(scattered, 2, 2000),
                                  PATTERN(collectives, 1, 1500), PATTERN(mailbox, 34, 150), {0}};
