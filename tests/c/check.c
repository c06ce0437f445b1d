#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_TESTS = 256, PATIENCE_SECONDS = 300 };

static struct {
    const char *name;
    void (*body)(void);
} tests[MAX_TESTS];
static int count;

void register_test(const char *name, void (*body)(void)) {
    CHECK(count < MAX_TESTS);
    tests[count].name = name;
    tests[count++].body = body;
}

void fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", file, line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    // Not `exit`, which would bury the message under the leaks of an unfinished test.
    _exit(1);
}

int main(int argc, char **argv) {
    // A deadlock ends as a failure.
    alarm(PATIENCE_SECONDS);
    for (int i = 0; i < count; i++) {
        if (argc == 1) {
            puts(tests[i].name);
        } else if (strcmp(argv[1], tests[i].name) == 0) {
            tests[i].body();
            return 0;
        }
    }
    if (argc > 1) FAIL("no test is named %s", argv[1]);
}
