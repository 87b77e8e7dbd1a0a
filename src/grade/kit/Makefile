# make       build ./mdriver, and see that mm.c compiles
# make run   score mm.c

BUILD  ?= .build
CFLAGS ?= $(LEVEL)
MAIN    = src/mdriver.c

all: mdriver
	@./mdriver --compile

.PHONY: all

include src/driver.mk
