// A module with an object that only running code can construct and destroy.
#define DEVICE __attribute__((device))

DEVICE int seed = 20;

struct Logger {
  DEVICE Logger() : value(2 * *static_cast<volatile int*>(&seed) + 2) {}
  int value;
};

DEVICE Logger logger;  // NOLINT(bugprone-throwing-static-initialization)
DEVICE int* farewell;

DEVICE __attribute__((destructor)) void say_farewell() { *farewell = logger.value + 1; }
