// Child processes, and what this process consumes.
#pragma once

#include <dirent.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

// Runs `body` in a forked child that exits with its result. Gives that status, or minus the signal that killed it.
template <class Body>
int in_child(Body body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    // A failed requirement must not send the child on through the parent's test.
    try {
      std::exit(body());
    } catch (...) {
      std::exit(99);
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

// A zeroed value that lasts as long as the process, and that later children write for their parent to read.
template <class T>
T& shared_with_children() {
  return *static_cast<T*>(mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
}

inline long resident_bytes() {
  long pages = 0;
  if (std::FILE* file = std::fopen("/proc/self/statm", "r")) {
    if (std::fscanf(file, "%*d %ld", &pages) != 1) pages = 0;
    std::fclose(file);
  }
  return pages * sysconf(_SC_PAGESIZE);
}

inline int folder_entries(const char* path) {
  int count = 0;
  if (DIR* folder = opendir(path)) {
    while (const dirent* entry = readdir(folder)) count += entry->d_name[0] != '.';
    closedir(folder);
  }
  return count;
}
inline int open_descriptors() { return folder_entries("/proc/self/fd"); }
inline int memory_mappings() {
  int count = 0;
  if (std::FILE* file = std::fopen("/proc/self/maps", "r")) {
    for (int next = 0; (next = std::fgetc(file)) != EOF;) count += next == '\n';
    std::fclose(file);
  }
  return count;
}
inline int live_threads() { return folder_entries("/proc/self/task"); }

// Processor time used so far, by the whole process or, with CLOCK_THREAD_CPUTIME_ID, by this thread.
inline double processor_seconds(clockid_t clock = CLOCK_PROCESS_CPUTIME_ID) {
  timespec time = {};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}
