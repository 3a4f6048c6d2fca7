/* At a site, every user has one run folder in a folder that all can write to.
 *
 * The site's folder is sticky, so nobody can move another's entry. It also hands its group, the operators, down to each
 * folder that is made in it. A user's folder is named after their id, and lets only them and that group in.
 *
 * Anybody could take that name first, in order to get the user's jobs or to keep them from being recorded. So a folder
 * is used only if it is the user's own, and the next names to try depend on the job: 1000, then 1000-5f2a90c1, ... */
#include <sys/stat.h>
#include <unistd.h>

#include "store/store.h"

enum { MOST_NAMES = 16 };

/* Opens the folder to its group only if that is the operators. Otherwise it may be a group that holds all users. */
static bool restrict_access(const char *path, const struct stat *folder, const struct stat *site) {
  mode_t wanted = site->st_mode & S_ISGID && folder->st_gid == site->st_gid ? 0750 : 0700;
  return (folder->st_mode & 0777) == wanted || !chmod(path, wanted);
}

const char *rs_find_user_folder(char *path, const char *site, uint64_t job_name) {
  struct stat outer, folder;
  if (stat(site, &outer) || (outer.st_mode & S_IWOTH && !(outer.st_mode & S_ISVTX))) return NULL;
  unsigned user = geteuid();
  for (unsigned tries = 0; tries < MOST_NAMES; tries++) {
    if (tries) rs_format_path(path, "%s/%u-%08x", site, user, (unsigned)(rs_mix(job_name, tries) >> 32));
    else rs_format_path(path, "%s/%u", site, user);
    bool made = !mkdir(path, 0700);
    if (lstat(path, &folder)) return NULL;
    if (S_ISDIR(folder.st_mode) && folder.st_uid == user) return restrict_access(path, &folder, &outer) ? path : NULL;
    /* The file system gives this user's files to somebody else, as NFS does with root's. */
    if (made) return rmdir(path), NULL;
  }
  return NULL;
}
