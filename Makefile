# make         build ./mdriver
# make run     score mm.c on the default traces
# make test    run the tests; T=word runs those whose name holds the word
# make bench   measure the speed, memory and repeatability targets
# make lint    check format and lint, and compile strictly
#
# mm.c is not built here: mdriver compiles it on every run in which it has changed.

CFLAGS  ?= -O2 -g
BUILD   ?= build
DRIVER  ?= mdriver

LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -Isrc -DBUILD_CC='"$(CC)"'
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
LIBS     = -pthread -lm

# src/worker is left out: mdriver compiles it along with each allocator.
SOURCES = $(filter-out src/worker/%,$(wildcard src/*/*.c))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
UNITS   = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c) memlib.c)

$(DRIVER): $(BUILD)/mdriver.o $(OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/unit: $(UNITS) $(OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

run: $(DRIVER)
	./$(DRIVER)

test: $(DRIVER) $(BUILD)/unit
	@CC='$(CC)' sh tests/run.sh $(DRIVER) $(BUILD)/unit '$(T)'

bench: $(DRIVER)
	@CC='$(CC)' sh bench/run.sh $(T)

lint:
	@sh .ci/lint

clean:
	rm -rf $(BUILD) $(DRIVER)

.PHONY: run test bench lint clean

-include $(patsubst %.o,%.d,$(BUILD)/mdriver.o $(OBJECTS) $(UNITS))
