// A library that shows that it was loaded.
#include <unistd.h>

[[gnu::constructor]] static void greet() {
  if (write(STDOUT_FILENO, "greeter loaded\n", 15) < 0) _exit(1);
}
