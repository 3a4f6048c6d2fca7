/* Gives all ranks of a host the same staged file.
 *
 * A name in /dev/shm would outlast a job that is killed, so the file has none. The ranks find it through an abstract
 * socket, which goes away with its process. The first rank to bind that socket makes the file and starts the copier,
 * which from then on hands the file out. Each rank keeps its connection open, so the copier notices when it dies. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "store/store.h"

enum { TRIES = 500, PAUSE_MICROSECONDS = 2000, PATIENCE_SECONDS = 30 };
/* MFD_CLOEXEC | MFD_ALLOW_SEALING, which older C libraries do not define. */
enum { MEMFD_FLAGS = 3 };

static struct sockaddr_un address = {.sun_family = AF_UNIX};
static int listener = -1;

/* A message of one byte that carries one descriptor. */
typedef struct {
  struct msghdr message;
  struct iovec data;
  char byte;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} descriptor_message;

static struct msghdr *prepare(descriptor_message *empty) {
  empty->data = (struct iovec){&empty->byte, 1};
  empty->message = (struct msghdr){
      .msg_iov = &empty->data, .msg_iovlen = 1, .msg_control = empty->control, .msg_controllen = sizeof empty->control};
  return &empty->message;
}

/* Anybody can reach an abstract socket, so both ends check who is at the other. */
static bool is_own_user(int connection) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  return !syscall(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
         peer.uid == (uid_t)syscall(SYS_geteuid);
}

int rs_hand_out_staged_file(int listening, int file) {
  static descriptor_message outgoing;
  int connection = syscall(SYS_accept4, listening, NULL, NULL, 0);
  if (connection < 0) return -1;
  struct msghdr *message = prepare(&outgoing);
  struct cmsghdr *control = CMSG_FIRSTHDR(message);
  *control = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  __builtin_memcpy(CMSG_DATA(control), &file, sizeof file);
  if (is_own_user(connection) && syscall(SYS_sendmsg, connection, message, MSG_NOSIGNAL | MSG_DONTWAIT) > 0)
    return connection;
  syscall(SYS_close, connection);
  return -1;
}

static int receive_descriptor(int connection) {
  int file = -1;
  ssize_t received;
  struct msghdr *message = prepare(&(descriptor_message){0});
  while ((received = recvmsg(connection, message, MSG_CMSG_CLOEXEC)) < 0 && errno == EINTR) continue;
  if (received > 0 && CMSG_FIRSTHDR(message)) memcpy(&file, CMSG_DATA(CMSG_FIRSTHDR(message)), sizeof file);
  return file;
}

int rs_ask_for_staged_file(void) {
  const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
  int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connection < 0) return -1;
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  bool connected = !connect(connection, (struct sockaddr *)&address, sizeof address) && is_own_user(connection);
  int file = connected ? receive_descriptor(connection) : -1;
  if (file >= 0) return rs_keep_descriptor(RS_KEPT_COPIER, connection), file;
  close(connection);
  return errno = EBADF, -1;
}

int rs_find_staged_file(const char *folder, bool *is_new) {
  uint64_t key = rs_hash(rs_hash(0, folder, strlen(folder)), rs_host_name(), strlen(rs_host_name()));
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "rankscope-%u-%016llx", (unsigned)geteuid(),
           (unsigned long long)key);
  uint64_t deadline = rs_nanoseconds(CLOCK_MONOTONIC) + PATIENCE_SECONDS * RS_SECOND;
  for (int tries = 0; tries < TRIES && rs_nanoseconds(CLOCK_MONOTONIC) < deadline; tries++) {
    listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0) break;
    if (!bind(listener, (struct sockaddr *)&address, sizeof address) && !listen(listener, SOMAXCONN)) break;
    close(listener);
    listener = -1;
    int file = rs_ask_for_staged_file();
    if (file >= 0) return *is_new = false, file;
    /* The first rank is not listening yet, or has just gone. */
    usleep(PAUSE_MICROSECONDS);
  }
  *is_new = true;
  return syscall(SYS_memfd_create, "rankscope", MEMFD_FLAGS);
}

void rs_share_staged_file(int file) {
  if (listener < 0) return;
  int error = errno;
  bool started = file >= 0 && rs_start_copier(listener, file);
  close(listener);
  /* This rank has the file already, but must be connected like the others. */
  int again = started ? rs_ask_for_staged_file() : -1;
  if (again >= 0) close(again), rs_header->has_copier = 1;
  errno = error;
}
