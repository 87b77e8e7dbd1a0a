/* Tells the guard what a command is about to write, before the command reads anything. */
#ifndef COMMANDS_OUTPUTS_H
#define COMMANDS_OUTPUTS_H

#include "commands/commands.h"

/* Fails if an output would destroy something, as far as the command line shows. */
bool outputs_are_safe(const command_t *command, const request_t *request);

#endif
