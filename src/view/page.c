/* Joins the files of page/ and the data into one. */
#include "view/page.h"

#include "base/files.h"
#include "view/data.h"

enum { MAX_ASSET_BYTES = 1 << 20 };

static char *read_asset(const char *name)
{
    char *path = text_format("%s/src/view/page/%s", path_home(), name);

    return file_read(path, MAX_ASSET_BYTES, NULL);
}

/* A line of page.html that reads {{name}} stands for that file, or for the data. */
bool page_write(const subject_t *subjects, size_t count, window_t window, FILE *stream)
{
    char *page = read_asset("page.html");

    if (!page)
        return false;
    for (const char *at = page; *at;) {
        char *line = text_next_line(&at);
        char name[32];

        if (sscanf(line, " {{%31[a-z.]}}", name) != 1) {
            fprintf(stream, "%s\n", line);
        } else if (text_equal(name, "data")) {
            data_write(subjects, count, window, stream);
        } else {
            char *asset = read_asset(name);

            if (!asset)
                return false;
            fprintf(stream, "%s\n", asset);
        }
    }
    return true;
}
