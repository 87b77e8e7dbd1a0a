/* Draws ranges of the heap as rows of characters. */
#include "judge/picture.h"

#include "judge/describe.h"

enum { COLUMNS = 48, LABEL_WIDTH = 15 };

typedef struct {
    char **text;
    int64_t start, scale; /* the offset of column 0, and the bytes in a column */
} canvas_t;

/* A column is inked if any of its bytes is in the range. An end that is out of view is an arrow. */
static void draw_range(const canvas_t *canvas, const char *label, int64_t from, int64_t to,
                       char ink)
{
    char row[COLUMNS + 1] = {0};
    int length = 0;

    for (int column = 0; column < COLUMNS; column++) {
        int64_t low = canvas->start + column * canvas->scale;
        bool inked = low < to && low + canvas->scale > from;

        row[column] = ' ';
        if (inked) {
            row[column] = ink;
            length = column + 1;
        }
    }
    if (from < canvas->start)
        row[0] = '<';
    if (to > canvas->start + COLUMNS * canvas->scale) {
        row[COLUMNS - 1] = '>';
        length = COLUMNS;
    }
    text_append(canvas->text, "  %-*s%.*s\n", LABEL_WIDTH, label, length, row);
}

static void draw_ruler(const canvas_t *canvas, uint64_t align)
{
    char row[COLUMNS + 1] = {0};

    for (int column = 0; column < COLUMNS; column++)
        row[column] = (uint64_t)(canvas->start + column) % align ? '.' : '|';
    text_append(canvas->text, "  %-*s%s\n", LABEL_WIDTH, "aligned", row);
}

void picture_draw(char **text, const worker_t *worker, uint64_t heap_size, const uint32_t *blocks,
                  size_t count, int64_t start, int64_t end, bool ruler)
{
    canvas_t canvas = {text, start, ruler ? 1 : (end - start) / COLUMNS + 1};
    uint64_t heap = worker->status.heap_start;

    text_append(text, "  %-*s%-*s%*s\n", LABEL_WIDTH, "", COLUMNS / 2,
                describe_address(worker, heap + (uint64_t)start).text, COLUMNS / 2,
                describe_address(worker, heap + (uint64_t)(start + COLUMNS * canvas.scale)).text);
    if (ruler)
        draw_ruler(&canvas, worker->plan.machine->align);
    else
        draw_range(&canvas, "the heap", 0, (int64_t)heap_size, '-');
    for (size_t i = 0; i < count; i++) {
        char *label =
            text_format("block %u", (unsigned)worker->plan.job.trace->origins[blocks[i]].id);
        int64_t offset = (int64_t)(worker->shared.addresses[blocks[i]] - heap);

        draw_range(&canvas, label, offset,
                   offset + (int64_t)worker->plan.job.trace->ops[blocks[i]].size, i ? '=' : '#');
    }
}
