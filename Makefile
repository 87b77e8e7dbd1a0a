# make         build ./mdriver
# make run     score mm.c on the default traces
# make test    run the tests; T=word runs those whose name holds the word
# make test-browser   work the page of `mdriver view` in Chromium
# make bench   measure the speed, memory and repeatability targets
# make lint    check format and lint, and compile strictly

include src/driver.mk

UNITS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c) memlib.c)

$(BUILD)/unit: $(UNITS) $(OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

test: $(DRIVER) $(BUILD)/unit
	@CC='$(CC)' sh tests/run.sh $(DRIVER) $(BUILD)/unit '$(T)'

test-browser: $(DRIVER)
	@node tests/browser/view_test.js $(DRIVER)

bench: $(DRIVER)
	@CC='$(CC)' TRACES='$(TRACES)' ALLOCATORS='$(ALLOCATORS)' sh bench/run.sh $(T)

lint:
	@sh .ci/lint

.PHONY: test test-browser bench lint

-include $(UNITS:.o=.d)
