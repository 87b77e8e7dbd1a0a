/* What `mdriver checker` found, as text or as JSON. */
#include "report/report_private.h"

#include <math.h>

static const char *const REACTIONS[] = {[REACTION_MISSED] = "missed",
                                        [REACTION_CAUGHT] = "caught",
                                        [REACTION_CRASHED] = "crashed",
                                        [REACTION_HUNG] = "hung"};

static void print_advice(const checker_test_t *test, FILE *stream)
{
    bool has_crashed = false;

    for (size_t i = 0; i < test->count; i++)
        if (test->planted[i].reaction >= REACTION_CRASHED)
            has_crashed = true;
    if (has_crashed)
        fputs("A crash or a hang is no catch. Before it follows a size or a link, a checker must "
              "see\nthat it stays in the heap, and leads onward.\n",
              stream);
    if (test->prints && test->caught < test->count)
        fputs("It prints about sound heaps too, so printing is no catch. Have it return false, or "
              "assert.\n",
              stream);
}

void report_checker(const checker_test_t *test, const result_t *result, FILE *stream)
{
    report_line(stream, PLAIN, "%s: %s\n", result->allocator->name,
                describe_layout(&test->format, &test->links));
    if (test->remark)
        report_line(stream, PLAIN, "The checker is called as -D calls it, and -D would say: %s\n",
                    test->remark);
    if (test->on_sound_heap != REACTION_MISSED)
        fprintf(stream,
                "The checker %s on a heap that was not damaged, so nothing that it says can "
                "count.\n`mdriver -D` shows where.\n\n",
                test->on_sound_heap == REACTION_CAUGHT ? "complained"
                                                       : REACTIONS[test->on_sound_heap]);
    for (const planted_t *it = test->planted;
         it < test->planted + test->count && test->on_sound_heap == REACTION_MISSED; it++)
        report_line(stream, it->reaction == REACTION_CAUGHT ? PLAIN : BAD, "  %-8s %s%s",
                    REACTIONS[it->reaction], it->description,
                    it + 1 == test->planted + test->count ? "\n" : "");
    print_advice(test, stream);
    if (isnan(test->share))
        fputs("No damage could be planted that is known to break a rule of its own, so there is no "
              "share.\n",
              stream);
    else
        report_line(stream, BOLD, "It caught %zu of %zu.", test->caught, test->count);
}

void report_json_checker(const checker_test_t *test, json_t *json)
{
    json_open(json, "damage", '[');
    for (const planted_t *it = test->planted; it < test->planted + test->count; it++) {
        json_open(json, NULL, '{');
        json_text(json, "kind", it->kind);
        json_bool(json, "caught", it->reaction == REACTION_CAUGHT);
        json_text(json, "reaction", REACTIONS[it->reaction]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_number(json, "share", test->share);
}
