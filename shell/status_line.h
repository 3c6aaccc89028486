/* A line of passing text on the terminal of stderr. It lies below the cursor, which stays where it
 * was, so that it harms neither an unfinished line nor what the user types ahead. */
#pragma once

/* Does nothing in a job in the background. A signal that stops or kills qsim erases it first. */
void status_line_show(const char *text);
/* Call it before writing to the terminal. It is safe in a signal handler. */
void status_line_erase(void);
