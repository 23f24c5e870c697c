# make            build/whystw
# make install    honours PREFIX and DESTDIR
# make unit       the unit tests, under ASan and UBSan; they need no root

VERSION := 0.2.0
BUILD ?= build
PREFIX ?= /usr/local
ARCH ?= $(shell uname -m)

CFLAGS ?= -O2 -g
# Reading a file calls many small functions across sources, and copies many small structs, for which
# GCC on x86 would choose a slow `rep` instruction. `make TUNING=` links sooner.
TUNING := -flto=auto \
	$(shell $(CC) -mstringop-strategy=libcall -E - </dev/null >/dev/null 2>&1 && echo -mstringop-strategy=libcall)
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes
INCLUDES := -D_GNU_SOURCE -DWHYSTW_VERSION='"$(VERSION)"' -Iuser -I. -isystem $(BUILD)/generated
COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MD -MP
LIBS := -lbpf -lelf -levent_extra -levent_core -llzma -lz -lm -pthread

SOURCES := $(sort $(shell find user -name '*.c'))
# For unit tests and fuzzers: all that needs no BPF program.
TESTED_SOURCES := $(filter-out user/main.c user/capture/%,$(SOURCES)) \
	$(wildcard user/capture/decode/*.c) user/capture/kernel/ring.c user/capture/candidates.c
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
# Files under $(BUILD)/generated that sources include. Each part in mk/ adds its own.
GENERATED :=

.PHONY: all clean generated
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/whystw

include $(wildcard mk/*.mk)

generated: $(GENERATED)

$(BUILD)/whystw: $(OBJECTS)
	$(CC) $(CFLAGS) $(TUNING) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/obj/%.o: %.c | generated
	@mkdir -p $(@D)
	$(COMPILE) $(TUNING) -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -type f -name '*.d' 2>/dev/null)
