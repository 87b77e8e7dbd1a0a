# How mdriver is built, for the lab's Makefile and a handout's.
# mm.c is not built here: mdriver compiles it on every run in which it has changed.

CFLAGS ?= $(LEVEL) -g
BUILD  ?= build
DRIVER ?= mdriver
MAIN   ?= mdriver.c

LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -Isrc -DBUILD_CC='"$(CC)"'
WARNINGS = -Wall -Wextra -Wconversion -Wredundant-decls -Wstrict-prototypes -Wmissing-prototypes
LIBS     = -pthread -lm

# -O1 is a third quicker to compile, and as quick to run but for the search for a cause.
LEVEL = -O1
$(BUILD)/src/heap.o $(BUILD)/src/diagnose.o: LEVEL = -O2

# `make -s` says nothing.
SAY := $(if $(findstring s,$(firstword -$(MAKEFLAGS))),:,echo)

# Up to four compilers at once. But goals such as `clean run` must go in turn, and a make that
# another one started has its share of that one's jobs.
JOBS ?= $(firstword $(filter 1 2 3,$(shell nproc 2>/dev/null || echo 1)) 4)
ifeq ($(MAKELEVEL)$(word 2,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(JOBS)
endif

# mdriver compiles src/worker and src/preload itself.
FOLDERS = $(filter-out src/worker/ src/preload/,$(sort $(dir $(wildcard src/*/*.c))))
OBJECTS = $(FOLDERS:%/=$(BUILD)/%.o)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@

# The new driver then builds what any run needs, in .prebuilt: see src/compile/cache.c. If it cannot,
# the first run will try again, and say why.
$(DRIVER): $(BUILD)/mdriver.o $(OBJECTS) memlib.c $(wildcard src/worker/* src/preload/*)
	@$(SAY) 'Linking $@, and compiling src/worker'
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBS)
	@cd $(@D) && rm -rf .prebuilt && \
	    XDG_CACHE_HOME="$$PWD/.prebuilt" ./$(@F) --compile --mm libc --meter time >/dev/null 2>&1 || :

$(BUILD)/mdriver.o: $(MAIN) src/driver.mk
	@mkdir -p $(@D)
	@$(COMPILE) $<

# A folder is compiled as one unit, so that its headers are read once. Its files therefore share
# their static names.
unit = $(addprefix -include ,$(filter-out $(lastword $1),$1)) $(lastword $1)
.SECONDEXPANSION:
$(FOLDERS:%/=$(BUILD)/%.o): $(BUILD)/%.o: $$(wildcard %/*.c) src/driver.mk
	@$(SAY) 'Compiling $*'
	@mkdir -p $(@D)
	@$(COMPILE) $(call unit,$(sort $(wildcard $*/*.c)))

run: $(DRIVER)
	./$(DRIVER)

clean:
	rm -rf $(BUILD) $(DRIVER) .prebuilt

.PHONY: run clean

-include $(patsubst %.o,%.d,$(BUILD)/mdriver.o $(OBJECTS))
