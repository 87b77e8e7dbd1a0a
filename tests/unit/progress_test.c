/* The progress bar, by a clock that the test sets, so that a busy machine changes nothing. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/base.h"
#include "unit.h"

static long milliseconds = -1; /* until a test sets it, the clock is the real one */

/* Takes the place of the C library's, for all the unit tests. */
int clock_gettime(clockid_t clock, struct timespec *now) /* NOLINT: libc's names are reserved */
{
    if (milliseconds < 0)
        return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000};
    return 0;
}

static void step_at(long time)
{
    milliseconds = time;
    progress_step("grading");
}

/* What has come through stderr since the last look. A terminal may take a moment to pass it on. */
static char *shown_on(int reader)
{
    char *text = text_copy(""), byte;

    fputc('$', stderr);
    while (read(reader, &byte, 1) == 1 && byte != '$')
        text_append(&text, "%c", byte);
    return text;
}

TEST(progress_gives_a_log_a_line_every_15_seconds)
{
    int ends[2];

    CHECK(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    milliseconds = 0;
    progress_begin("grading", 9);
    progress_running("ann", true);
    progress_running("bo\033", true);
    step_at(14999);
    CHECK_TEXT(shown_on(ends[0]), "");
    step_at(15000);
    CHECK_TEXT(shown_on(ends[0]), "grading: 2 of 9, now ann, bo?\n");
    progress_running("ann", false);
    step_at(29999);
    CHECK_TEXT(shown_on(ends[0]), "");
    milliseconds = 30000;
    progress_step("checking"); /* a part of one student's grading, which is no step of the bar's */
    progress_end();
    CHECK_TEXT(shown_on(ends[0]), "grading: 3 of 9, now bo?\n");
}

TEST(progress_gives_a_terminal_a_bar_after_a_moment_and_erases_it)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);

    CHECK(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    CHECK(dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY), STDERR_FILENO) >= 0);
    milliseconds = 0;
    progress_begin("grading", 5);
    step_at(299);
    CHECK_TEXT(shown_on(terminal), "");
    step_at(301);

    char *bar = shown_on(terminal);

    CHECK(text_starts(bar, "\rgrading [##########               ] 2/5"));
    progress_end();

    char *blanks = shown_on(terminal);

    CHECK(blanks[0] == '\r' && text_ends(blanks, "\r"));
    CHECK(1 + strspn(blanks + 1, " ") >= strlen(bar));
}
