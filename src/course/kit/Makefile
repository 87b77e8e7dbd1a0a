# make       build ./mdriver
# make run   score mm.c

include src/driver.mk
