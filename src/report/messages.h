/* Sorts a compiler's messages by how much they matter. */
#ifndef REPORT_MESSAGES_H
#define REPORT_MESSAGES_H

/* Both give a new string. */
char *messages_worst_first(const char *messages);
char *messages_about_returns(const char *messages); /* the warnings of a missing or bad return */

#endif
