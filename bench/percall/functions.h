/* The functions that the patterns call: name, parameters and arguments. */
#define MESSAGE int n, MPI_Datatype t, int peer, int tag, MPI_Comm c
#define FUNCTIONS(X)                                                                                              \
  X(Send, (const void *b, MESSAGE), (b, n, t, peer, tag, c))                                                      \
  X(Recv, (void *b, MESSAGE, MPI_Status *s), (b, n, t, peer, tag, c, s))                                          \
  X(Isend, (const void *b, MESSAGE, MPI_Request *r), (b, n, t, peer, tag, c, r))                                  \
  X(Irecv, (void *b, MESSAGE, MPI_Request *r), (b, n, t, peer, tag, c, r))                                        \
  X(Iprobe, (int peer, int tag, MPI_Comm c, int *found, MPI_Status *s), (peer, tag, c, found, s))                 \
  X(Wait, (MPI_Request * r, MPI_Status * s), (r, s))                                                              \
  X(Waitany, (int n, MPI_Request *r, int *index, MPI_Status *s), (n, r, index, s))                                \
  X(Waitall, (int n, MPI_Request *r, MPI_Status *s), (n, r, s))                                                   \
  X(Allreduce, (const void *a, void *b, int n, MPI_Datatype t, MPI_Op op, MPI_Comm c), (a, b, n, t, op, c))       \
  X(Alltoallv,                                                                                                    \
    (const void *a, const int *an, const int *ap, MPI_Datatype at, void *b, const int *bn, const int *bp,         \
     MPI_Datatype bt, MPI_Comm c),                                                                                \
    (a, an, ap, at, b, bn, bp, bt, c))                                                                            \
  X(Put, (const void *a, int an, MPI_Datatype at, int peer, MPI_Aint place, int bn, MPI_Datatype bt, MPI_Win w), \
    (a, an, at, peer, place, bn, bt, w))                                                                          \
  X(Sendrecv, (const void *a, int an, MPI_Datatype at, int to, int out, void *b, MESSAGE, MPI_Status *s),         \
    (a, an, at, to, out, b, n, t, peer, tag, c, s))                                                               \
  X(Startall, (int n, MPI_Request *r), (n, r))                                                                    \
  X(Comm_dup, (MPI_Comm c, MPI_Comm *made), (c, made))                                                            \
  X(Comm_free, (MPI_Comm * c), (c))                                                                               \
  X(Win_flush, (int peer, MPI_Win w), (peer, w))
