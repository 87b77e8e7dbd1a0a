/* Tests of what the driver prints and writes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "report/report.h"
#include "unit.h"

/* The expected values are the examples in FIPS 180. */
TEST(digest_is_sha256)
{
    const char *two_blocks = "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
    digest_t digest = digest_start();

    digest_add(&digest, "abc", 3);
    CHECK_TEXT(digest_finish(digest).hex,
               "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    digest = digest_start();
    digest_add(&digest, two_blocks, strlen(two_blocks));
    CHECK_TEXT(digest_finish(digest).hex,
               "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
}

TEST(json_escapes_quotes_controls_and_bad_bytes)
{
    char *text = NULL;
    json_t json = {.stream = text_stream(&text)};

    json_open(&json, NULL, '[');
    json_text(&json, NULL, "\"\\\033\xff\xc3\xa9");
    json_number(&json, NULL, strtod("inf", NULL));
    json_close(&json, ']');
    fclose(json.stream);
    CHECK_TEXT(text, "[\n  \"\\\"\\\\\\u001b\\ufffd\xc3\xa9\",\n  null\n]\n");
}

static char *printed(void (*print)(const table_t *, FILE *))
{
    char *text;
    FILE *stream = text_stream(&text);
    table_t table = {0};

    table_headings(&table, "name|>n");
    table_end_row(&table);
    table_text(&table, PLAIN, "=a,\"\xc3\xa9\"");
    table_number(&table, -1.5, 1, "");
    table_text(&table, PLAIN, "b");
    table_end_row(&table);
    print(&table, stream);
    fclose(stream);
    return text;
}

TEST(tables_align_by_characters)
{
    char *text = printed(table_print);

    CHECK_TEXT(text, "name       n\n=a,\"\xc3\xa9\"  -1.5\nb\n");
}

TEST(csv_text_never_becomes_a_formula)
{
    char *text = printed(table_print_csv);

    CHECK_TEXT(text, "name,n\n\"'=a,\"\"\xc3\xa9\"\"\",-1.5\nb,\n");
}

TEST(labels_of_crowded_points_do_not_collide)
{
    label_t labels[12];

    for (size_t i = 0; i < 12; i++)
        labels[i] = (label_t){.x = 500 + 3 * (double)i, .y = 200 + (double)(i % 3), .width = 150};
    labels_place(labels, 12, 1000, 400);
    for (size_t i = 0; i < 12; i++) {
        CHECK(labels[i].placed);
        for (size_t k = 0; k < i; k++)
            CHECK(fabs(labels[i].left - labels[k].left) >= 150 ||
                  fabs(labels[i].middle - labels[k].middle) >= LABEL_HEIGHT);
    }
}
