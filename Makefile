# make               build ./mdriver
# make run           score mm.c on the default traces
# make test          run the tests; ALL=1 adds the slow ones; T=word runs those with that name
# make test-browser  work the page of `mdriver view` in Chromium and Firefox; T=word
# make bench         measure the targets; T=word, BASE=commit, TRACES='folder ...', ALLOCATORS=a,b
# make fuzz          fuzz each parser for SECONDS, with clang's libFuzzer
# make lint          check format and lint, and compile strictly
# make install       under PREFIX, below DESTDIR; and make uninstall
# make dist          write the source as a .tar.gz

include src/driver.mk

PREFIX  ?= /usr/local
SECONDS ?= 600

UNITS   = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c) tests/fuzz/targets.c memlib.c \
    src/worker/space.c)
FUZZERS = fuzz-trace fuzz-import fuzz-course fuzz-names

$(BUILD)/%.o: %.c src/driver.mk
	@mkdir -p $(@D)
	@$(COMPILE) $<

$(BUILD)/unit: $(UNITS) $(OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

test: $(DRIVER) $(BUILD)/unit
	@CC='$(CC)' sh tests/run.sh $(DRIVER) $(BUILD)/unit '$(T)'

test-browser: $(DRIVER)
	@node tests/browser/run.js $(DRIVER) '$(T)'

bench: $(DRIVER)
	@CC='$(CC)' BASE='$(BASE)' TRACES='$(TRACES)' ALLOCATORS='$(ALLOCATORS)' sh bench/run.sh '$(T)'

fuzz:
	@$(MAKE) $(FUZZERS) CC=clang BUILD=build/fuzz \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

$(FUZZERS): fuzz-%: $(OBJECTS) $(BUILD)/tests/fuzz/targets.o
	@$(CC) $(LANGUAGE) $(CFLAGS) -fsanitize=fuzzer -DTARGET=fuzz_$* -o $(BUILD)/$@ \
	    tests/fuzz/entry.c $^ $(LIBS)
	@mkdir -p $(BUILD)/corpus-$*
	$(BUILD)/$@ -max_total_time=$(SECONDS) -timeout=5 -close_fd_mask=2 -verbosity=0 \
	    -print_funcs=0 -print_final_stats=1 -artifact_prefix=$(BUILD)/$*- \
	    $(BUILD)/corpus-$* tests/fuzz/cases/$*

lint:
	@sh .ci/lint

install: $(DRIVER)
install uninstall dist:
	@sh install/install.sh $@ '$(DRIVER)' '$(DESTDIR)$(PREFIX)'

.PHONY: test test-browser bench fuzz $(FUZZERS) lint install uninstall dist

-include $(UNITS:.o=.d)
