/* Prints what it finds of the terminal on stdin, and changes that. */
#include "check.h"

#include <sys/ioctl.h>
#include <termios.h>

int main(void)
{
    struct termios mode;
    struct winsize size;
    if (tcgetattr(0, &mode) != 0 || ioctl(0, TIOCGWINSZ, &size) != 0)
        return 1;
    printf("%dx%d eof=%d echo=%d iexten=%d tostop=%d\n", size.ws_row, size.ws_col, mode.c_cc[VEOF],
           !!(mode.c_lflag & ECHO), !!(mode.c_lflag & IEXTEN), !!(mode.c_lflag & TOSTOP));
    mode.c_lflag = (mode.c_lflag & ~(ICANON | IEXTEN)) | TOSTOP;
    mode.c_cc[VMIN] = 7;
    CHECK(cfsetospeed(&mode, B115200) == 0);
    size.ws_col = 300;
    CHECK(tcsetattr(0, TCSAFLUSH, &mode) == 0 && ioctl(0, TIOCSWINSZ, &size) == 0);
    CHECK(tcgetattr(0, &mode) == 0 && cfgetospeed(&mode) == B115200);
    CHECK(!isatty(1) && errno == ENOTTY);
    return finish();
}
