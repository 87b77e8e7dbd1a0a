/* One YAML value that is a string, in any of the ways that YAML can spell it. */
#ifndef ROSTER_YAML_H
#define ROSTER_YAML_H

/*
 * `lines` is what follows a key's colon, with each line trimmed. Returns a new string on one line,
 * as a name should be. A null is empty.
 */
char *yaml_string(const char *lines);

#endif
