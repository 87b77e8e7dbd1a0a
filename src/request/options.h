/* The command line, read and explained from the table of settings. */
#ifndef REQUEST_OPTIONS_H
#define REQUEST_OPTIONS_H

#include "request/request.h"

/* argv[0] is the last word of the command's name. */
bool options_read(const command_t *command, int argc, char **argv, request_t *request);

void options_print_help(const command_t *command);

#endif
