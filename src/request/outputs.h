/* Tells the guard what a command is about to write, before the command reads anything. */
#ifndef REQUEST_OUTPUTS_H
#define REQUEST_OUTPUTS_H

#include "request/request.h"

/* Fails if an output would destroy something, as far as the command line shows. */
bool outputs_are_safe(const command_t *command, const request_t *request);

#endif
