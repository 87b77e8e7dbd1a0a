/* Runs the steps of a build, and records whose fault it is when one fails. */
#include "compile/recipe.h"

#include <stdlib.h>

bool recipe_reject(recipe_t *recipe, const char *message)
{
    char *output = text_copy(message);

    recipe->output = output;
    recipe->rejected = true;
    return false;
}

/*
 * A failure counts only if it repeats, since one of the compiler's own programs may have been
 * killed, or have found no process to spare.
 */
bool recipe_run(recipe_t *recipe, strings_t command)
{
    enum { TRIES = 2 };
    const sandbox_t *sandbox = recipe->confined ? &recipe->sandbox : NULL;
    outcome_t outcome = {0};
    bool ran = true;

    for (int i = 0; i < TRIES && ran && !outcome.succeeded; i++) {
        ran = tool_run(&command, recipe->folder, sandbox, &outcome);
        recipe->output = outcome.output;
    }
    recipe->rejected = ran && !outcome.succeeded;
    return ran && outcome.succeeded;
}
