/* Each target reads any bytes with one of our parsers, and aborts if what comes out is unsound. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "trace/trace.h"

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

void fuzz_course(const char *text, size_t size);
void fuzz_import(const char *text, size_t size);
void fuzz_names(const char *text, size_t size);
void fuzz_trace(const char *text, size_t size);
