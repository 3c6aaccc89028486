/* Does work that depends on everything that --hermetic hides. */
#include "check.h"

#include <limits.h>
#include <sys/auxv.h>

int main(int argc, char **argv)
{
    char text[PATH_MAX] = "";
    struct stat status;
    for (ssize_t size; (size = read(0, text, 10)) > 0;)
        printf("read %.*s\n", (int)size, text);
    for (int fd = 0; fd < 2; fd++) {
        CHECK(fstat(fd, &status) == 0);
        printf("%o %d %ld\n", status.st_mode, isatty(fd), (long)lseek(fd, 0, SEEK_CUR));
    }
    printf("%d %s %s uid=%d\n", argc, argv[0], (char *)getauxval(AT_EXECFN), getuid());
    CHECK(realpath("/proc/self/exe", text) && access(text, R_OK) == 0);
    puts(text);
    CHECK(realpath("../beside", text) && holds(text, "beside"));
    puts(getcwd(text, sizeof text));
    return finish();
}
