# How mdriver is built, for the lab's Makefile and a handout's.
# mm.c is not built here: mdriver compiles it on every run in which it has changed.

CFLAGS  ?= -O2 -g
BUILD   ?= build
DRIVER  ?= mdriver

LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -Isrc -DBUILD_CC='"$(CC)"'
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
LIBS     = -pthread -lm

# mdriver compiles src/worker and src/preload itself, when it needs them.
SOURCES = $(filter-out src/worker/% src/preload/%,$(wildcard src/*/*.c))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)

$(DRIVER): $(BUILD)/mdriver.o $(OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/%.o: %.c src/driver.mk
	@mkdir -p $(@D)
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

run: $(DRIVER)
	./$(DRIVER)

clean:
	rm -rf $(BUILD) $(DRIVER)

.PHONY: run clean

-include $(patsubst %.o,%.d,$(BUILD)/mdriver.o $(OBJECTS))
