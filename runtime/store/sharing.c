/* The ranks of a host must share one file in memory. A name in /dev/shm would outlast a job that is killed in Init, so
 * they meet at an abstract socket, which goes with its process: the first to come makes the file and hands it out. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "store/store.h"

enum { TRIES = 500, PAUSE_MICROSECONDS = 2000, PATIENCE_SECONDS = 30 };

static int listener = -1;

typedef struct {
  struct msghdr message;
  struct iovec data;
  char byte;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} parcel;

static struct msghdr *wrap(parcel *empty) {
  empty->data = (struct iovec){&empty->byte, 1};
  empty->message = (struct msghdr){
      .msg_iov = &empty->data, .msg_iovlen = 1, .msg_control = empty->control, .msg_controllen = sizeof empty->control};
  return &empty->message;
}

/* Anybody can reach an abstract socket, so both ends check who is at the other. */
static bool is_own_user(int connection) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) && peer.uid == geteuid();
}

static void hand_over(int connection, int file) {
  struct msghdr *message = wrap(&(parcel){0});
  struct cmsghdr *control = CMSG_FIRSTHDR(message);
  *control = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(control), &file, sizeof file);
  sendmsg(connection, message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int receive(int connection) {
  int file = -1;
  ssize_t received;
  struct msghdr *message = wrap(&(parcel){0});
  while ((received = recvmsg(connection, message, MSG_CMSG_CLOEXEC)) < 0 && errno == EINTR) continue;
  if (received > 0 && CMSG_FIRSTHDR(message)) memcpy(&file, CMSG_DATA(CMSG_FIRSTHDR(message)), sizeof file);
  return file;
}

int rs_meet(uint64_t key) {
  struct sockaddr_un place = {.sun_family = AF_UNIX};
  snprintf(place.sun_path + 1, sizeof place.sun_path - 1, "rankscope-%u-%016llx", (unsigned)geteuid(),
           (unsigned long long)key);
  const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
  uint64_t deadline = rs_nanoseconds(CLOCK_MONOTONIC) + PATIENCE_SECONDS * RS_SECOND;
  for (int tries = 0; tries < TRIES && rs_nanoseconds(CLOCK_MONOTONIC) < deadline; tries++) {
    int end = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (end < 0) break;
    setsockopt(end, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(end, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (!bind(end, (struct sockaddr *)&place, sizeof place) && !listen(end, SOMAXCONN)) {
      listener = end;
      break;
    }
    bool connected = !connect(end, (struct sockaddr *)&place, sizeof place), stranger = connected && !is_own_user(end);
    int file = connected && !stranger ? receive(end) : -1;
    close(end);
    if (file >= 0) return file;
    if (stranger) break;
    /* The first is not listening yet, or has just gone. */
    usleep(PAUSE_MICROSECONDS);
  }
  return memfd_create("rankscope", MFD_CLOEXEC);
}

void rs_attend_meeting(int milliseconds) {
  struct pollfd waiting = {.fd = listener, .events = POLLIN};
  if (poll(&waiting, 1, milliseconds) <= 0) return;
  int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
  if (connection < 0) return rs_end_meeting();
  int file = rs_store_file();
  if (file >= 0 && is_own_user(connection)) hand_over(connection, file);
  close(connection);
}

void rs_end_meeting(void) {
  if (listener >= 0) close(listener);
  listener = -1;
}
