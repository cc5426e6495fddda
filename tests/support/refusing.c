// Preloaded, it refuses what some file systems do. The variable REFUSE says what.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refuses(const char *what) { return strcmp(getenv("REFUSE"), what) == 0; }

static int fail(int cause) {
  errno = cause;
  return -1;
}

int flock(int file, int how) {
  struct stat about;
  fstat(file, &about);
  int is_odd = S_ISDIR(about.st_mode) || syscall(SYS_fcntl, file, F_GETFL) & O_APPEND;
  if (refuses("locks") || (refuses("odd-locks") && is_odd)) return fail(ENOSYS);
  return syscall(SYS_flock, file, how);
}

int fcntl(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  int is_lock = command == F_GETLK || command == F_SETLK || command == F_SETLKW;
  return refuses("locks") && is_lock ? fail(ENOSYS) : syscall(SYS_fcntl, file, command, argument);
}

int fcntl64(int file, int command, ...) __attribute__((alias("fcntl")));

int fsync(int file) { return refuses("sync") ? fail(ENOTSUP) : syscall(SYS_fsync, file); }
