// A program lists its tests when it has no argument, and runs the one that its argument names.

#ifndef CHECK_H
#define CHECK_H

#ifdef __cplusplus
extern "C" {
#endif

void register_test(const char *name, void (*body)(void));
__attribute__((noreturn, format(printf, 3, 4))) void fail(const char *file, int line, const char *format,
                                                          ...);

#ifdef __cplusplus
}
#endif

#define TEST(name)                                                                                           \
    static void name(void);                                                                                  \
    __attribute__((constructor)) static void register_##name(void) { register_test(#name, name); }           \
    static void name(void)

#define FAIL(...) fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(...) ((__VA_ARGS__) ? (void)0 : FAIL("%s", #__VA_ARGS__))

#endif
