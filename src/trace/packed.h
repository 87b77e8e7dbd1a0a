/* Recognizes compressed files, which the driver does not read but must not overlook. */
#ifndef TRACE_PACKED_H
#define TRACE_PACKED_H

/* Each gives the program that unpacks the file, or NULL if it is not compressed. */
const char *unpacker_of_bytes(const char *start);
const char *unpacker_of_file(const char *path); /* by its first bytes, or else by its name */

#endif
